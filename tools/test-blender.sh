#!/usr/bin/env bash
# Runs the tests inside a Blender executable through pytest-blender, then the click-through under Xvfb.
# Uses $BLENDER or the blender on PATH. With neither, root on Debian gets Debian 13's in a chroot.
set -euo pipefail
cd "$(dirname "$0")/.."

blender=${BLENDER:-$(command -v blender || true)}
if [ -z "$blender" ]; then
  root=${DIGIFIT_CHROOT:-/var/tmp/digifit-trixie}
  if [ "$(id -u)" != 0 ] || ! command -v debootstrap >/dev/null; then
    echo "No Blender found. Set BLENDER to a 4.2 or later executable, or run as root with debootstrap installed." >&2
    exit 2
  fi
  if [ ! -e "$root/ready" ]; then
    [ -x "$root/usr/bin/apt-get" ] || debootstrap --variant=minbase trixie "$root" >/dev/null
    chroot "$root" sh -ec 'export DEBIAN_FRONTEND=noninteractive; apt-get update -qq; apt-get install -y -qq \
      blender python3-numpy python3-pytest python3-requests xvfb xauth xdotool x11-apps \
      libgl1-mesa-dri libegl1 libegl-mesa0 libglx-mesa0 >/dev/null'
    touch "$root/ready"
  fi
  work=$(mktemp -d "$root/tmp/digifit.XXXXXX")
  trap 'mkdir -p out; cp -r "$work/out/window" out/ 2>/dev/null; rm -rf "$work"' EXIT
  tar -c --exclude=node_modules --exclude=__pycache__ digifit_addon runtimes tests tools dist .venv/pytest-blender \
    blender_manifest.toml pyproject.toml README.md LICENSE | tar -x -C "$work"
  chroot "$root" env -i HOME=/root LANG=C.UTF-8 PATH=/usr/bin:/bin "${work#"$root"}/tools/test-blender.sh" "$@"
  exit
fi

# pytest and its plug-in are pure Python, so one copy serves both this Python and Blender's.
export PYTHONPATH=$PWD/.venv/pytest-blender
python=$(command -v "${PYTHON:-python3}")
# Given a path, the outer pytest reads our settings too, under which the plug-in's own warning would be an error.
"$python" -m pytest --blender-executable "$blender" -W "ignore:config.inicfg is deprecated" "$@" -- --python-use-system-env
xvfb-run -a -s "-screen 0 900x1000x24" "$python" tests/window/click_through.py "$blender" out/window
