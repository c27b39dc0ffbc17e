PYTHON ?= python3
VENV := .venv
export PATH := $(CURDIR)/$(VENV)/bin:$(PATH)

PYTEST := $(VENV)/bin/pytest -q --dist worksteal
CORES := $(shell getconf _NPROCESSORS_ONLN)

.PHONY: demo test quick walk lint reference benchmark

demo: $(VENV)/installed
	@$(VENV)/bin/git-ork demo

# More workers than cores, since many slow tests wait for a retry or a lock.
test: $(VENV)/installed-test
	$(PYTEST) -n $$(($(CORES) + 2))

quick: $(VENV)/installed-test
	$(PYTEST) -n $(CORES) -m 'not slow'

SEEDS ?= $(shell seq 20)
STEPS ?= 200

walk: $(VENV)/installed-test
	ORK_TEST_WALK_SEEDS='$(SEEDS)' ORK_TEST_WALK_STEPS=$(STEPS) $(PYTEST) -n $(CORES) tests/test_team_walk.py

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
