# Every target sets up what it needs in $(VENV), from the locked versions in requirements/.
PYTHON ?= python3
VENV ?= .venv
BIN := $(VENV)/bin
PIP := $(BIN)/python -m pip --disable-pip-version-check
INSTALL_LOCKED := $(PIP) install --quiet --require-hashes --only-binary :all:
LOCK := $(BIN)/uv pip compile --quiet --system-certs --universal --python-version 3.11 --fork-strategy fewest \
	--generate-hashes --no-header --no-annotate $(LOCK_OPTIONS)

.PHONY: help install demo test lint lint-style lint-types lint-layers lock messages kit

help:
	@echo "make demo     set up, then audit three releases of simulated patients"
	@echo "make install  set up only; the command is then $(BIN)/auditbox"
	@echo "make test     run the tests (AUDITBOX_CORPUS=FOLDER adds the corpus checks)"
	@echo "make lint     ruff, mypy and import-linter"
	@echo "make lock     lock pyproject.toml's dependencies again (LOCK_OPTIONS=--upgrade for newer versions)"
	@echo "make messages bring the German and French catalogues into step with the source"
	@echo "make kit      build the offline kit in dist/"

install: $(VENV)/.installed

demo: $(VENV)/.installed
	$(BIN)/auditbox demo

# The kernels are compiled first, so that the test processes do not write numba's cache at the same time.
test: $(VENV)/.developing
	$(BIN)/python -c "from auditbox.warm_up import warm_up; warm_up()"
	$(BIN)/python -m pytest --numprocesses auto --maxprocesses 4 --dist loadfile $(PYTEST_OPTIONS)

lint: lint-style lint-types lint-layers

lint-style: $(VENV)/.developing
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .

lint-types: $(VENV)/.developing
	$(BIN)/mypy

lint-layers: $(VENV)/.developing
	$(BIN)/lint-imports --no-logo

messages: $(VENV)/.developing
	$(BIN)/python -m tests.words.catalogues

lock: | $(BIN)/python
	$(PIP) install --quiet "uv>=0.14"
	$(LOCK) requirements/build.in --output-file requirements/build.txt
	$(LOCK) pyproject.toml --output-file requirements/runtime.txt
	$(LOCK) pyproject.toml --extra dev --constraints requirements/runtime.txt --constraints requirements/build.txt --output-file requirements/dev.txt
	$(filter-out --universal,$(LOCK)) benchmarks/speed/peers.in --output-file benchmarks/speed/peers.txt

kit: $(VENV)/.installed
	$(BIN)/python deploy/build_kit.py $(KIT_OPTIONS)

$(BIN)/python:
	@$(PYTHON) -c 'import sys; sys.exit(sys.version_info < (3, 11) and "auditbox needs Python 3.11 or later: make PYTHON=/path/to/python3")'
	$(PYTHON) -m venv $(VENV) || { rm -f $@; exit 1; }

$(VENV)/.installed: pyproject.toml requirements/build.txt requirements/runtime.txt | $(BIN)/python
	$(INSTALL_LOCKED) -r requirements/build.txt -r requirements/runtime.txt
	PYTHONWARNINGS="ignore:Editable installation" $(PIP) install --quiet --no-deps --no-build-isolation --editable .
	$(BIN)/python -m compileall -q auditbox
	@$(PIP) check || { echo "requirements/ is behind pyproject.toml: run 'make lock'"; exit 1; }
	@touch $@

$(VENV)/.developing: requirements/dev.txt $(VENV)/.installed
	$(INSTALL_LOCKED) -r requirements/dev.txt
	@touch $@
