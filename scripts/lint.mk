# `make lint`. Each part is a target too, and `make tidy/plugin/plan.c` checks one file.

CODE_FOLDERS := plugin schedule ops host-sim tests examples
FORMATTED = $(shell find $(CODE_FOLDERS) -name '*.[ch]' -o -name '*.cl' -o -name '*.cu' -o -name '*.cuh')
TIDIED = $(filter-out $(NEEDS_CUDA) plugin/hosts/%,$(filter %.c,$(FORMATTED)))
VENV := $(BUILD)/venv

lint: lint-format lint-shell lint-python check-docs lint-device lint-c

lint-format:
	@clang-format --dry-run --Werror $(FORMATTED)

format:
	@clang-format -i $(FORMATTED)

lint-c:
	@$(MAKE) -s -k $(TIDIED:%=tidy/%)

tidy/tests/%: PROJECT_FLAGS += $(TEST_FLAGS)
tidy/%:
	@clang-tidy --quiet $* -- $(PROJECT_FLAGS) -fno-caret-diagnostics

lint-device: all
	@scripts/lint-device.sh $(BUILD)/gpuops-sim

lint-shell:
	@shellcheck .ci/run $(shell find scripts $(CODE_FOLDERS) -name '*.sh')

$(VENV)/ready: scripts/requirements.txt
	python3 -m venv $(VENV)
	$(VENV)/bin/pip install --quiet --disable-pip-version-check -r $<
	touch $@

lint-python: $(VENV)/ready
	@$(VENV)/bin/ruff check --quiet $(CODE_FOLDERS) scripts
	@$(VENV)/bin/mypy --no-error-summary --config-file tests/bench/pyproject.toml examples/applications examples/pcg
	@$(MAKE) -s bench-lint PYTHON=$(VENV)/bin/python

.PHONY: lint format lint-format lint-c lint-device lint-shell lint-python
