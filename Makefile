# Each target makes what it needs under .venv/. BPY picks the Blender: make test BPY=5.3
BPY ?= 4.5
ENV := .venv/bpy-$(BPY)
PYTHON := $(ENV)/bin/python
ARGS ?=
THREE := runtimes/web/three.bundle.js

.PHONY: demo test test-all test-blender acceptance build wheel lint bench env engines clean

env: $(ENV)/ready

$(ENV)/ready: pyproject.toml tools/make-env.sh
	tools/make-env.sh $(BPY) $(ENV)
	touch $@

tests/runtime/node_modules: tests/runtime/package.json
	if command -v npm >/dev/null; then npm install --silent --no-package-lock --ignore-scripts --prefix tests/runtime && touch $@; fi

# With it, the viewer works offline. Without npm it is left out, and the viewer fetches three.js.
$(THREE): tests/runtime/node_modules tools/bundle-three.sh
	if [ -d $< ]; then tools/bundle-three.sh $@; fi

# Godot from Debian, and .NET from conda-forge, for the runtimes' tests. GODOT and DOTNET name others.
engines:
	[ -n "$$GODOT" ] || command -v godot >/dev/null || tools/get-godot.sh /var/tmp/digifit-godot
	[ -n "$$DOTNET" ] || command -v dotnet >/dev/null || tools/get-dotnet.sh /var/tmp/digifit-dotnet

.venv/pytest-blender: | env
	$(ENV)/bin/uv pip install --quiet --python $(PYTHON) --target $@ pytest pytest-blender

demo: env
	$(PYTHON) -m digifit_addon.demo out

# Every core runs tests, so idle BLAS threads and memory handed back to the system only cost time.
QUICK := OPENBLAS_NUM_THREADS=1 MALLOC_TRIM_THRESHOLD_=2000000000 MALLOC_MMAP_THRESHOLD_=1000000000

# TESTS is a pytest marker expression: make test TESTS=slow
TESTS ?= not slow
test: env tests/runtime/node_modules
	$(QUICK) $(PYTHON) -m pytest -n auto --maxprocesses 4 --dist worksteal -m "$(TESTS)" $(ARGS)

test-all: engines
	for version in 4.2 4.5 5.2 5.3; do $(MAKE) test BPY=$$version TESTS= || exit; done
	$(MAKE) test-blender

acceptance: env engines
	$(QUICK) $(PYTHON) -m tools.acceptance $(ARGS)

# BLENDER names the executable. Without it, one is looked for on PATH, then made with debootstrap.
test-blender: build .venv/pytest-blender
	PYTHON=$(PYTHON) tools/test-blender.sh $(ARGS)

build: env $(THREE)
	$(PYTHON) tools/build_extension.py dist

wheel: env $(THREE)
	$(ENV)/bin/uv build --quiet --wheel --python $(PYTHON) --out-dir dist

.venv/stubs: tools/blender_stubs.py | env
	$(PYTHON) $< $@
	touch $@

lint: env .venv/stubs
	$(ENV)/bin/ruff check .
	$(ENV)/bin/ruff format --check .
	$(ENV)/bin/mypy

bench: env tests/runtime/node_modules
	$(PYTHON) -m benchmarks $(ARGS)

clean:
	rm -rf .venv build dist out *.egg-info $(THREE) tests/runtime/node_modules
