PYTHON ?= python3
VENV := .venv
export PATH := $(CURDIR)/$(VENV)/bin:$(PATH)

# More workers than cores, since many tests wait for a retry or a lock.
PYTEST := $(VENV)/bin/pytest -q -n $(shell expr $$(getconf _NPROCESSORS_ONLN) + 2) --dist worksteal

.PHONY: demo test quick lint reference benchmark

demo: $(VENV)/installed
	@$(VENV)/bin/git-ork demo

test: $(VENV)/installed-test
	$(PYTEST)

quick: $(VENV)/installed-test
	$(PYTEST) -m 'not slow'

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
