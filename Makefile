PYTHON ?= python3
BIN := .venv/bin
EXAMPLES := .cache/examples
PORT ?= 9092

.PHONY: help demo test test-slow faults lint format bench kafka examples grafana constraints

help:  ## List the targets
	@grep -E '^[a-z-]+:.*##' Makefile | sed -E 's/:.*## /\t/' | expand -t 14

demo: .venv/installed  ## Run the whole pipeline; WINDOWS=40 ends by itself
	$(BIN)/driftgauge demo $(if $(WINDOWS),--windows $(WINDOWS))

test: .venv/installed-dev  ## Run the tests
	$(BIN)/pytest

test-slow: .venv/installed-dev  ## Run the tests of scale, memory and accuracy
	$(BIN)/pytest -m slow --ignore tests/faults -s

faults: .venv/installed-dev  ## Run 52 faults against three workers; SEED=1 draws others
	FAULTS_SEED=$(or $(SEED),0) $(BIN)/pytest -m slow tests/faults -s

lint: .venv/installed-dev  ## Check style, types and the direction of imports
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

format: .venv/installed-dev  ## Format the code
	$(BIN)/ruff check --fix .
	$(BIN)/ruff format .

bench: .venv/installed-dev  ## Time driftgauge beside its peers; JSON=FILE saves, ONLY="worker producer" selects
	$(BIN)/python -m benchmarks $(ONLY) $(if $(JSON),--json $(JSON))

kafka:  ## Run Apache Kafka on loopback
	$(PYTHON) -m tools.broker $(PORT)

examples: $(EXAMPLES)/installed  ## Run real text, image and speech models, and a model server, to a drift record
	$(EXAMPLES)/bin/pytest tests/examples -s

grafana: .venv/installed-dev  ## Write the chart's dashboard and Grafana alert rules anew
	$(BIN)/python -m deploy.grafana

constraints:  ## Pin every dependency at its newest version
	$(PYTHON) -m venv --clear .cache/pins
	.cache/pins/bin/pip install -q -e '.[dev]'
	.cache/pins/bin/pip freeze --exclude-editable > constraints.txt

.venv/installed: pyproject.toml constraints.txt
	$(PYTHON) -m venv .venv
	$(BIN)/pip install -q -c constraints.txt -e .
	touch $@

.venv/installed-dev: .venv/installed
	$(BIN)/pip install -q -c constraints.txt -e '.[dev]'
	touch $@

$(EXAMPLES)/installed: pyproject.toml examples/requirements.txt
	$(PYTHON) -m venv $(EXAMPLES)
	$(EXAMPLES)/bin/pip install -q -e '.[files]' -r examples/requirements.txt
	touch $@
