PYTHON ?= python3
VENV ?= .venv
TENSORFLOW ?= tensorflow-cpu==2.22.0
BIN := $(VENV)/bin

.PHONY: demo test lint build

demo: build
	$(BIN)/python examples/kernel_context.py

test: build
	$(BIN)/python -m pytest

lint: $(VENV)/installed
	$(BIN)/ruff check
	$(BIN)/ruff format --check
	$(BIN)/mypy

build: $(VENV)/installed
	$(BIN)/tfraw build

$(VENV)/installed: pyproject.toml
	$(PYTHON) -m venv $(VENV)
	$(BIN)/python -m pip install --quiet --editable '.[dev]' '$(TENSORFLOW)'
	touch $@
