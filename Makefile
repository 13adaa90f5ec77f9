# `make demo` and `make test` need only Python 3.11 or newer. They set up .venv when it is missing or stale.
ifeq ($(OS),Windows_NT)
PYTHON ?= py
VENV_PYTHON := ".venv/Scripts/python"
else
PYTHON ?= python3
VENV_PYTHON := .venv/bin/python
endif
RUN := $(VENV_PYTHON) -m
TOUCH = @$(VENV_PYTHON) -c "import pathlib; pathlib.Path('$@').touch()"

.PHONY: demo test lint

demo: .venv/.product
	$(RUN) samehand demo

test: .venv/.test
	$(RUN) pytest -q -n 2

lint: .venv/.lint
	$(RUN) ruff check .
	$(RUN) ruff format --check .
	$(RUN) mypy

.venv/pyvenv.cfg:
	$(PYTHON) -m venv .venv

.venv/.product: pyproject.toml | .venv/pyvenv.cfg
	$(RUN) pip install -q -e .
	$(TOUCH)

.venv/.test: pyproject.toml | .venv/pyvenv.cfg
	$(RUN) pip install -q -e ".[cluster,plots,test]"
	$(TOUCH)

.venv/.lint: .venv/.test
	$(RUN) pip install -q -e ".[lint]"
	$(TOUCH)
