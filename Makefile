PYTHON ?= python3
BIN := .venv/bin
# pip skips compiling, which takes minutes, so Python must be free to keep what it compiles on first use.
unexport PYTHONDONTWRITEBYTECODE
# Some tests import ONNX Runtime before the package, which would turn its reports off.
export ORT_DISABLE_TELEMETRY := 1

.PHONY: demo test quick-tests test-slow test-installs lint setup browser

demo: setup
	$(BIN)/conceptx serve

# Side by side, since the linters use only one core.
test: setup
	$(MAKE) --jobs 2 --keep-going lint quick-tests

quick-tests: setup browser
	OMP_NUM_THREADS=1 $(BIN)/pytest --numprocesses 2 --dist loadfile

test-slow: setup browser
	OMP_NUM_THREADS=1 $(BIN)/pytest --numprocesses 2 --dist loadfile -m slow

test-installs: setup
	$(BIN)/pytest -m install

lint: setup
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/lint-imports
	$(BIN)/mypy

setup: .venv/installed

.venv/installed: pyproject.toml constraints.txt
	@$(PYTHON) -c 'import sys; sys.exit(sys.version_info < (3, 11) and "Python 3.11 or later is needed: make PYTHON=python3.12")'
	$(PYTHON) -m venv .venv
	$(BIN)/pip install --no-compile --quiet --upgrade pip
	$(BIN)/pip install --no-compile --constraint constraints.txt --editable '.[bulk,dev]'
	sh scripts/install_tagger.sh $(BIN)/python
	touch $@

browser:
	sh scripts/install_browser.sh

include recipes/models.mk
