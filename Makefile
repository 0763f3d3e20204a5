# `make run` starts a card room, and `make test` tests it. Both set up whatever is missing first.

BIN := .venv/bin
BOTS ?= 6
ARGS ?=
JOBS ?= 4
SEED ?=
RUNS ?= 1
FAULTS ?= 66
ONLY ?=
HANDS ?= 2000
GENERATED := riverlog/v1 riverlog/internal
SDK := sdk/typescript

# Without root, Node and the browsers are unpacked into the clone.
export PATH := $(PATH):$(CURDIR)/.tools/bin
# gRPC's handlers can abort a server that a test starts, between fork and exec.
export GRPC_ENABLE_FORK_SUPPORT := 0

.PHONY: help install servers k8s-tools node chromium firefox sdk web run test check check-k8s generate lock differential simulator safeguards chaos bench
.DELETE_ON_ERROR:

help: ## List the targets.
	@sed -n 's/^\([a-z0-9-]*\):.*## /\1	/p' Makefile | expand -t 14

install: .venv/installed servers ## Set up .venv, Postgres and NATS.

run: install ## Start a card room with a few bots. ARGS go to `riverlog up`.
	@exec $(BIN)/riverlog up --bots $(BOTS) $(ARGS)

test: install chromium firefox sdk ## Run the tests. ARGS go to pytest.
	@$(BIN)/python -m compileall -q libs services cli # Tests start hundreds of processes.
	$(BIN)/pytest -n $(JOBS) --dist loadfile --no-loadscope-reorder $(ARGS)

check: .venv/installed sdk ## Check style, types, imports, protos and generated code.
	$(BIN)/ruff check
	$(BIN)/ruff format --check
	$(BIN)/mypy
	$(BIN)/lint-imports --no-logo
	$(BIN)/buf lint
	$(BIN)/buf breaking --against tests/upgrades/kept/1/protos.binpb
	$(BIN)/buf format --diff --exit-code
	scripts/check-generated.sh $(GENERATED)
	$(BIN)/python scripts/reference.py | diff -q - docs/reference.md || ! echo 'Run `make generate`.'
	npm run --silent check
	scripts/check-web.sh

generate: .venv/installed web ## Generate the code and the reference for protos/.
	scripts/generate.sh
	$(BIN)/python scripts/reference.py > docs/reference.md

web: .venv/installed node_modules ## Build the TypeScript SDK, and the web client on it.
	$(BIN)/buf generate --template $(SDK)/buf.gen.yaml
	npm run --silent build

check-k8s: .venv/installed k8s-tools ## Apply every overlay to a real API server; check Compose and the workflow.
	$(BIN)/pytest -q tests/deploy/check_*.py

lock: .venv/locked ## Update requirements.lock from pyproject.toml. ARGS go to uv.
	$(BIN)/uv pip compile pyproject.toml --group dev --universal --generate-hashes \
		--python-version 3.11 --custom-compile-command 'make lock' -o requirements.lock --quiet $(ARGS)

differential: .venv/installed ## Play 250,000 hands against pokerkit.
	RIVERLOG_DIFFERENTIAL_HANDS=200000 $(BIN)/pytest --timeout=0 tests/holdem/test_differential.py

simulator: .venv/installed ## Run the seeds from SEED on, RUNS of them, in the deterministic simulator.
	@$(BIN)/python -m tests.simulator --seed $(or $(SEED),1) --runs $(RUNS) $(ARGS)

safeguards: .venv/installed ## Take safeguards out one by one, and count the seeds until each is missed.
	@$(BIN)/python -m tests.simulator --each-safeguard --seed $(or $(SEED),1) --runs 100 $(ARGS)

chaos: install ## Inject FAULTS faults, drawn from SEED, into at least HANDS hands.
	$(BIN)/python -m tests.chaos --faults $(FAULTS) --hands $(HANDS) $(if $(SEED),--seed $(SEED)) --only "$(ONLY)"

bench: install ## Measure speed and memory beside the peers. ARGS go to `python -m bench`.
	$(BIN)/python -m bench $(ARGS)

servers: .venv/installed
	@scripts/install-servers.sh

k8s-tools:
	@scripts/install-k8s-tools.sh

node chromium firefox: .venv/installed
	@scripts/install-web-tools.sh $@

sdk: node_modules
	@npm run --silent build --workspace $(SDK)

.venv/bin/pip:
	@scripts/make-venv.sh

.venv/locked: requirements.lock | .venv/bin/pip
	@echo "Installing the locked Python packages into .venv"
	@$(BIN)/python -m pip install --quiet --disable-pip-version-check --require-hashes -r requirements.lock
	@touch $@

.venv/installed: pyproject.toml .venv/locked
	@$(BIN)/python -m pip install --quiet --disable-pip-version-check --no-deps --no-build-isolation --editable .
	@touch $@

node_modules: package-lock.json | node
	@echo "Installing the locked npm packages into node_modules"
	@npm ci --silent --ignore-scripts
	@touch $@
