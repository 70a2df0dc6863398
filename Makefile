PYTHON ?= python3
BIN := .venv/bin
INSTALL := $(BIN)/pip install --quiet --constraint constraints.txt
RECIPE ?= fast

.PHONY: run test install lint notebooks docs-check bench bench-peers bench-baselines gpu-check \
	fuzz model paper figures validation

run: .venv/.base ## Train a surrogate from nothing, search paper-3 with it, and score the layout
	$(BIN)/heatvae train train.budget=0.35 data.test=500 --out outputs/run/model
	$(BIN)/heatvae optimize paper-3 --model outputs/run/model --out outputs/run/layout

test: .venv/.dev
	OMP_NUM_THREADS=1 $(BIN)/pytest -n 2 --dist worksteal -m "not notebooks and not docs"

install: .venv/.base

lint: .venv/.dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

notebooks: .venv/.dev
	$(BIN)/pytest -m notebooks

docs-check: .venv/.dev
	OMP_NUM_THREADS=1 $(BIN)/pytest -n 2 -m docs

fuzz: .venv/.dev ## Over 10,000 damaged files, within 4 GB
	ulimit -v 4000000; HEATVAE_FUZZ_EXAMPLES=1500 OMP_NUM_THREADS=1 $(BIN)/pytest tests/case/test_fuzz.py

bench: .venv/.dev ## ONLY=solving runs one group
	$(BIN)/python -m experiments.bench $(ONLY)

bench-peers: .venv/.bench
	$(BIN)/python -m experiments.bench.peers

bench-baselines: .venv/.bench
	$(BIN)/python -m experiments.bench.baselines

gpu-check: .venv/.base
	$(BIN)/python -m experiments.gpu_check

model: .venv/.base ## Train the model in the package again
	$(BIN)/heatvae train recipe=shipped --out outputs/model/main
	$(BIN)/heatvae train recipe=finish train.init=outputs/model/main/surrogate.safetensors \
		--out outputs/model/finish
	cp outputs/model/finish/surrogate.safetensors heatvae/surrogate/paper.safetensors

paper: .venv/.base ## RECIPE=paper runs it at full size
	$(BIN)/python -m experiments.paper.run --recipe $(RECIPE)

figures: .venv/.base ## FIG=13 draws one
	$(BIN)/python -m experiments.paper.figures $(if $(FIG),--only $(FIG))

validation: .venv/.dev
	$(BIN)/python -m tests.physics.validation > docs/validation.md.new
	mv docs/validation.md.new docs/validation.md

$(BIN)/pip:
	$(PYTHON) -m venv .venv

.venv/.base: pyproject.toml constraints.txt | $(BIN)/pip
	$(INSTALL) --editable .
	touch $@

.venv/.dev .venv/.bench: .venv/.%: .venv/.base
	$(INSTALL) --editable ".[$*]"
	touch $@
