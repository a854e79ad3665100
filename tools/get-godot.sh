#!/usr/bin/env bash
# get-godot.sh FOLDER: unpack Godot 4 from Debian's testing suite, with its libraries, as FOLDER/godot.
# Nothing is installed: it runs on its own loader, and draws with this system's Mesa.
set -euo pipefail
folder=$(realpath -m "$1")
[ -x "$folder/godot" ] && exit

mirror=$(apt-get indextargets --format '$(REPO_URI)' 'Label: Debian' | sed -n 1p)
state=$folder/apt
mkdir -p "$state"/{lists/partial,archives/partial,none}
: >"$state/status"
echo "deb [signed-by=/usr/share/keyrings/debian-archive-keyring.gpg] $mirror forky main" >"$state/sources.list"
apt=(apt-get -qq -o "Dir::State=$state" -o "Dir::State::status=$state/status" -o "Dir::Cache=$state"
  -o "Dir::Etc::SourceList=$state/sources.list" -o "Dir::Etc::SourceParts=$state/none"
  -o Acquire::Languages=none -o "APT::Sandbox::User=$(id -un)")
"${apt[@]}" update
"${apt[@]}" install -y --download-only --no-install-recommends godot
for archive in "$state"/archives/*.deb; do dpkg-deb -x "$archive" "$folder"; done
rm -r "$state"

libraries=$(echo "$folder"/usr/lib/*-linux-gnu)
printf '#!/bin/sh\nexec "%s" --library-path "%s" "%s" "$@"\n' \
  "$(echo "$libraries"/ld-linux*)" "$libraries:$libraries/pulseaudio" "$folder/usr/bin/godot" >"$folder/godot"
chmod +x "$folder/godot"
