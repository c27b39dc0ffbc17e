PYTHON ?= python3
VENV := .venv
export PATH := $(CURDIR)/$(VENV)/bin:$(PATH)

.PHONY: demo test lint reference benchmark

demo: $(VENV)/installed
	@$(VENV)/bin/git-ork demo

test: $(VENV)/installed-test
	$(VENV)/bin/pytest -q -n auto

reference: $(VENV)/installed
	$(VENV)/bin/python docs/generate.py

benchmark: $(VENV)/installed-test
	$(VENV)/bin/python benchmarks/run.py

lint: $(VENV)/installed-lint
	$(VENV)/bin/ruff check .
	$(VENV)/bin/ruff format --check .
	$(VENV)/bin/mypy --strict src
	$(VENV)/bin/lint-imports

$(VENV)/bin/python:
	$(PYTHON) -m venv $(VENV)

$(VENV)/installed: pyproject.toml | $(VENV)/bin/python
	$(VENV)/bin/python -m pip install --quiet --editable .
	@touch $@

$(VENV)/installed-%: pyproject.toml | $(VENV)/bin/python
	$(VENV)/bin/python -m pip install --quiet --editable '.[$*]'
	@touch $@
