PYTHON ?= python3
FUZZ_SECONDS ?= 600
BIN := .venv/bin

.PHONY: run test slow-test parity setup lint generated benchmark fuzz slurm-example conda-example

run: setup  ## Render the example and score it
	$(BIN)/worldgauge run

test: setup
	$(BIN)/python -m compileall -q src/worldgauge # or each of a thousand jobs may compile it again
	$(BIN)/pytest -n 2 --dist loadfile -m "not slow"

slow-test: setup  ## Tests that take half a minute or more each
	$(BIN)/pytest -n 2 --dist loadfile -m slow

parity: setup  ## The backbones against their makers' values, and the memory group on real clips; skips where the sample data is absent
	$(BIN)/pytest tests/parity

setup: .venv/installed

.venv/installed: pyproject.toml requirements.lock
	@$(PYTHON) -c 'import sys; sys.exit("worldgauge needs Python 3.11 or newer: make PYTHON=python3.11" if sys.version_info < (3, 11) else 0)'
	$(PYTHON) -m venv .venv
	$(BIN)/python -m pip install --quiet --constraint requirements.lock --editable '.[dev]'
	touch $@

lint: setup
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports --no-cache
	$(BIN)/snakefmt --check Snakefile rules
	$(BIN)/snakemake --lint

generated: setup  ## Rewrite the default config with its schema and reference, the envs, and the rule graph
	$(BIN)/python tools/config_reference.py
	$(BIN)/python tools/pin_envs.py
	$(BIN)/python tools/rule_graph.py

benchmark: setup  ## Every ratio in docs/performance.md; CONFIG=my.yaml measures on your own MemoBench clips
	$(BIN)/python -m perf $(if $(CONFIG),--configfile '$(CONFIG)')

fuzz: setup  ## Ten minutes on each reader of others' text; FUZZ_SECONDS=60 for less. What breaks one is left in .fuzz/
	$(BIN)/python -m pip install --quiet --constraint requirements.lock --editable '.[fuzz]'
	$(BIN)/python -m fuzz.replies .fuzz/replies -max_total_time=$(FUZZ_SECONDS)
	$(BIN)/python -m fuzz.tables .fuzz/tables -max_total_time=$(FUZZ_SECONDS)

slurm-example: setup
	tools/slurm_example.sh

conda-example: setup
	tools/conda_example.sh
