PYTHON ?= python3
BIN := .venv/bin
TYPED := build/typed

.PHONY: run test results gpu install lint types lock

run: install
	$(BIN)/choicebench run quick

test: lint types
	$(BIN)/pytest -n 2

install: .venv/installed

.venv/installed: pyproject.toml requirements.lock
	$(PYTHON) -m venv .venv
	$(BIN)/pip install --quiet --constraint requirements.lock --editable '.[dev]'
	touch $@

results: install
	for cells in results/*/cells.parquet; do $(BIN)/choicebench report $${cells%/*} || exit; done

gpu: install
	$(BIN)/pytest -m gpu
	$(BIN)/python benchmarks/gpu.py

lint: install
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .

# mypy cannot follow an editable install, so it gets the folders linked under their import names.
types: install
	mkdir -p $(TYPED)/choicebench
	ln -sfn $(addprefix ../../../,configs datasets harness learners) $(TYPED)/choicebench/
	MYPYPATH=$(TYPED) $(BIN)/mypy -p choicebench

lock:
	$(BIN)/pip freeze --exclude-editable | sed 's/+cpu$$//' > requirements.lock
