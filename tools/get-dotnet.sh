#!/usr/bin/env bash
# get-dotnet.sh FOLDER: the .NET SDK from conda-forge, as FOLDER/lib/dotnet/dotnet.
set -euo pipefail
[ -x "$1/lib/dotnet/dotnet" ] && exit
if ! command -v micromamba >/dev/null; then
  echo "No micromamba, so no .NET: the tests of the C# runtime will be skipped." >&2
  exit
fi
micromamba create --yes --quiet --prefix "$1" --channel conda-forge dotnet-sdk
