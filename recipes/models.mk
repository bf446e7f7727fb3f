# `make models DATA=FOLDER` makes every shipped model, figure and card. docs/remaking.md describes it.
# Each step leaves a file or folder in WORK, and is skipped once that is there. To start afresh, delete WORK.
WORK := build/models
SHIPPED := conceptx_hub/toxicity
MODELS := starter small multilingual
TRIALS := $(patsubst recipes/trials/%.toml,$(WORK)/trials/%,$(wildcard recipes/trials/*.toml))
HARDWARE ?= $(shell $(BIN)/python -c 'import os, platform; print(os.cpu_count(), "cores of", platform.machine())')
CONCEPTX = $(BIN)/python -m conceptx_hub
DATA_FOLDER = $(or $(DATA),$(error Name the folder of datasets: make models DATA=FOLDER))
TRAIN = $(CONCEPTX) train --data-folder $(DATA_FOLDER) --output $@ --teacher-rows 10000000
EXPORT_multilingual := --vocabulary 150000 --group 3

.PHONY: models trials
.SECONDARY:

models: setup $(WORK)/cards.done
	$(BIN)/python scripts/write_figures.py

# Train

$(WORK)/parallel: | setup
	$(BIN)/python -m scripts.split_parallel $(DATA_FOLDER)/multilingual/parallel.parquet $@

$(WORK)/teacher_english $(WORK)/teacher_languages: $(WORK)/%: | $(WORK)/parallel
	$(TRAIN) recipes/$*.toml

$(WORK)/starter $(WORK)/small: $(WORK)/%: | $(WORK)/teacher_english
	$(TRAIN) recipes/$*.toml --teacher $(WORK)/teacher_english

$(WORK)/multilingual $(TRIALS): $(WORK)/%: | $(WORK)/teacher_english $(WORK)/teacher_languages
	$(TRAIN) recipes/$*.toml --teacher $(WORK)/teacher_english --teacher $(WORK)/teacher_languages

trials: $(WORK)/multilingual $(TRIALS)
	$(BIN)/python -m benchmarks.trials $(DATA_FOLDER) $^

# Export, and put the models in the package, which has one copy of their licences

$(WORK)/%.export: | $(WORK)/%
	$(CONCEPTX) export --model $(WORK)/$* --output $@ $(EXPORT_$*)

$(WORK)/starter.installed: | $(WORK)/starter
	rm -rf $(SHIPPED)/starter
	cp -R $(WORK)/starter $(SHIPPED)/starter
	rm -f $(SHIPPED)/starter/LICENSE-* $(SHIPPED)/starter/NOTICE
	touch $@

$(WORK)/small.installed $(WORK)/multilingual.installed: $(WORK)/%.installed: | $(WORK)/%.export
	rm -rf $(SHIPPED)/$* $(SHIPPED)/$*_pair
	cp -R $(WORK)/$*.export $(SHIPPED)/$*
	cp -R $(WORK)/$* $(SHIPPED)/$*_pair
	rm -f $(SHIPPED)/$**/LICENSE-* $(SHIPPED)/$**/NOTICE
	touch $@

# Measure, and write the cards. Each step records its figures in the model's folder, and its output is kept.

KEEP = > $@.part && mv $@.part $@

$(WORK)/%.evaluated: $(WORK)/%.installed
	$(CONCEPTX) evaluate $(DATA_FOLDER)/civil_comments --model $(SHIPPED)/$* --record civil_comments > $@.part
	$(CONCEPTX) evaluate $(DATA_FOLDER)/surge/toxicity_en.csv --model $(SHIPPED)/$* --record surge >> $@.part
	$(CONCEPTX) evaluate $(DATA_FOLDER)/toxic_spans/trial.csv --model $(SHIPPED)/$* --record toxic_spans >> $@.part
	$(CONCEPTX) behaviour --hate $(DATA_FOLDER)/hatexplain --model $(SHIPPED)/$* --record behaviour >$(KEEP)

$(WORK)/%.compared: $(WORK)/%.installed
	$(BIN)/python -m benchmarks.quality $(DATA_FOLDER) $* --int8 --record $(KEEP)

$(WORK)/%.snippet: $(WORK)/%.installed
	$(BIN)/python -m benchmarks.snippets $(DATA_FOLDER) $* --record $(KEEP)

$(WORK)/%.removing: $(WORK)/%.installed
	$(BIN)/python -m benchmarks.removal $(DATA_FOLDER) $* --record $(KEEP)

$(WORK)/languages.measured: $(WORK)/multilingual.installed $(WORK)/small.installed
	$(BIN)/python -m benchmarks.languages $(DATA_FOLDER) --record $(KEEP)

$(WORK)/%.scaled: $(WORK)/%.installed
	$(BIN)/python scripts/fit_perspective_scale.py $(DATA_FOLDER)/civil_comments $(DATA_FOLDER)/wikipedia \
		--model $(SHIPPED)/$* --recorded $(DATA_FOLDER)/perspective/scores.parquet $(KEEP)

$(WORK)/starter.timed: $(WORK)/starter.installed
	$(BIN)/python -m benchmarks.toxicity $(DATA_FOLDER)/civil_comments --timed-rows 24 --rows 100 --memory-rows 20 \
		--record "$(HARDWARE)" $(KEEP)

$(WORK)/small.timed $(WORK)/multilingual.timed: $(WORK)/%.timed: $(WORK)/%.installed
	$(BIN)/python -m benchmarks.small $(DATA_FOLDER)/civil_comments --model $* --timed-rows 128 --memory-rows 400 \
		--record "$(HARDWARE)" $(KEEP)

$(WORK)/cards.done: $(foreach step,evaluated compared snippet removing timed,$(MODELS:%=$(WORK)/%.$(step))) \
		$(WORK)/languages.measured $(WORK)/small.scaled $(WORK)/multilingual.scaled
	$(BIN)/python scripts/build_cards.py --only target concept onnx small multilingual
	touch $@
