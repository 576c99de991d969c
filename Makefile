# Every target sets itself up: a virtual environment here, and the EDA tools in the user's cache.
PYTHON ?= python3
SIM ?= verilator
DESIGN ?= matrix
BIN := .venv/bin
STOCHLOC := $(BIN)/python -m stochloc

# Paths reach the shell as variables, not as text, so any name is safe.
$(foreach name,WAV ROOM SPEECH DATA FRAMES LINE,$(eval override export $(name) := $$(value $(name))))
INPUTS = --design $(DESIGN) $${ROOM:+--room "$$ROOM"} $${WAV:+-- "$$WAV"}
WATCH = $${FRAMES:+--wave-frames "$$FRAMES"} $${LINE:+--wave-line "$$LINE"}
CORPUS = $${SPEECH:+--speech "$$SPEECH"} $${DATA:+--data "$$DATA"}

.PHONY: sim synth test lint bench accept replay coverage mutate clean

sim: .venv/.base
	@$(STOCHLOC) locate --on $(SIM) --keep build/sim --plot build/sim/room.png \
		$(if $(filter 1,$(WAVES)),--waves build/sim/trace.fst) $(WATCH) $(INPUTS)

synth: .venv/.base
	@$(STOCHLOC) synth $(INPUTS)

test: .venv/.dev
	OMP_NUM_THREADS=1 OPENBLAS_NUM_THREADS=1 $(BIN)/python -m pytest -n auto

lint: .venv/.dev
	$(BIN)/python -m ruff check .
	$(BIN)/python -m ruff format --check .
	$(BIN)/python -m mypy
	$(BIN)/lint-imports --no-cache

bench: .venv/.dev
	@$(BIN)/python -m bench $(CORPUS) $(if $(ONLY),--only $(ONLY))

accept replay coverage mutate: .venv/.base
	@$(BIN)/python -m stochloc.cli.maintain $@ $(CASE)

clean:
	rm -rf build

.venv/.base: pyproject.toml
	@echo "setting up .venv" >&2
	@test -x $(BIN)/python || $(PYTHON) -m venv .venv
	@$(BIN)/python -m pip install --quiet --editable . >&2
	@touch $@

.venv/.dev: .venv/.base
	@$(BIN)/python -m pip install --quiet --editable '.[dev]' >&2
	@touch $@
