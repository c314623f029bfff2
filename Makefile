PYTHON ?= python$(shell cat .python-version)
BIN := .venv/bin
TYPED := build/typed
PAGES := build/pages

.PHONY: run test results gpu install lint types docs lock

run: install
	$(BIN)/choicebench run quick

test: lint types docs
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

# mypy and the reference cannot follow an editable install, so they get the folders under their import names.
$(TYPED):
	mkdir -p $(TYPED)/choicebench
	ln -sfn $(addprefix ../../../,configs datasets harness learners) $(TYPED)/choicebench/

types: install $(TYPED)
	MYPYPATH=$(TYPED) $(BIN)/mypy -p choicebench

# A broken link fails the build.
docs: install $(TYPED)
	rm -rf $(PAGES) && mkdir $(PAGES)
	cp -r --parents *.md LICENSE docs deploy examples results harness/report/published $(PAGES)
	$(BIN)/zensical build --clean --strict

lock:
	$(BIN)/pip freeze --exclude-editable | sed 's/+cpu$$//' > requirements.lock
