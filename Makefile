# Each target makes what it needs under .venv/. BPY picks the Blender: make test BPY=5.3
BPY ?= 4.5
ENV := .venv/bpy-$(BPY)
PYTHON := $(ENV)/bin/python
ARGS ?=

.PHONY: demo test test-blender build wheel lint bench env clean

env: $(ENV)/ready

$(ENV)/ready: pyproject.toml tools/make-env.sh
	tools/make-env.sh $(BPY) $(ENV)
	touch $@

tests/runtime/node_modules: tests/runtime/package.json
	if command -v npm >/dev/null; then npm install --silent --no-package-lock --prefix tests/runtime && touch $@; fi

.venv/pytest-blender: | env
	$(ENV)/bin/uv pip install --quiet --python $(PYTHON) --target $@ pytest pytest-blender

demo: env
	$(PYTHON) -m digifit_addon.demo out

test: env tests/runtime/node_modules
	$(PYTHON) -m pytest $(ARGS)

# BLENDER names the executable. Without it, one is looked for on PATH, then made with debootstrap.
test-blender: build .venv/pytest-blender
	PYTHON=$(PYTHON) tools/test-blender.sh $(ARGS)

build: env
	$(PYTHON) tools/build_extension.py dist

wheel: env
	$(ENV)/bin/uv build --quiet --wheel --python $(PYTHON) --out-dir dist

.venv/stubs: tools/blender_stubs.py | env
	$(PYTHON) $< $@
	touch $@

lint: env .venv/stubs
	$(ENV)/bin/ruff check .
	$(ENV)/bin/ruff format --check .
	$(ENV)/bin/mypy

bench: env
	$(PYTHON) -m benchmarks $(ARGS)

clean:
	rm -rf .venv build dist out *.egg-info tests/runtime/node_modules
