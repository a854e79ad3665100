#!/usr/bin/env bash
# make-env.sh VERSION FOLDER: an environment with that series of the bpy wheel and the dev tools.
set -euo pipefail
version=$1 folder=$2

uv=$(command -v uv || echo .venv/uv/bin/uv)
if [ ! -x "$uv" ]; then
  python3 -m venv .venv/uv
  .venv/uv/bin/pip install --quiet uv
fi

case $version in
  4.*) python=3.11 numpy="numpy<2" ;;
  5.0) python=3.11 numpy=numpy ;;
  *) python=3.13 numpy=numpy ;;
esac
# uv downloads a Python if it finds none, but it does not look at pyenv's inactive ones.
for found in "${PYENV_ROOT:-$HOME/.pyenv}/versions/$python".*/bin/python; do
  if [ -x "$found" ]; then python=$found; fi
done

"$uv" venv --quiet --clear --python "$python" "$folder"
"$uv" pip install --quiet --python "$folder/bin/python" --group dev "bpy==$version.*" "$numpy" uv
