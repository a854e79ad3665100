#!/usr/bin/env bash
# bundle-three.sh FILE: three.js as one script, with which the viewer needs no network.
# It is not minified: the extension platform takes only code that can be read.
set -euo pipefail
out=$(realpath -m "$1")
cd "$(dirname "$0")/../tests/runtime"
node_modules/.bin/esbuild --bundle --format=iife --global-name=digifitThree --log-level=error \
  --legal-comments=none --banner:js="/* three.js: $(cat node_modules/three/LICENSE) */" --outfile="$out" <<'END'
export * from "three";
export { GLTFLoader } from "three/addons/loaders/GLTFLoader.js";
export { OrbitControls } from "three/addons/controls/OrbitControls.js";
export { clone } from "three/addons/utils/SkeletonUtils.js";
END
