#!/usr/bin/env bash
# get-dotnet.sh FOLDER: the .NET SDK from conda-forge, as FOLDER/lib/dotnet/dotnet, and .NET Standard 2.1.
set -euo pipefail
packs=lib/dotnet/packs standard=NETStandard.Library.Ref
[ -d "$1/$packs/$standard" ] && exit
if ! command -v micromamba >/dev/null; then
  echo "No micromamba, so no .NET: the tests of the C# runtime will be skipped." >&2
  exit
fi
[ -x "$1/lib/dotnet/dotnet" ] || micromamba create --yes --quiet --prefix "$1" --channel conda-forge dotnet-sdk
# It is all that Unity has, and only older SDKs still carry it.
micromamba create --yes --quiet --no-deps --prefix "$1/older" --channel conda-forge dotnet-sdk=6
cp -rL "$1/older/$packs/$standard" "$1/$packs/"
rm -rf "$1/older"
