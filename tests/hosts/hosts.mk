# `make test-hosts` installs the runtimes and a wheel of gpuops in $(HOSTS_ENV), and tests that.
# HOST_TESTS='-k jax' passes options to pytest.

HOSTS_ENV ?= $(BUILD)/hosts-env
HOSTS_PYTHON := $(abspath $(HOSTS_ENV))/bin/python
CONDA ?= micromamba
HOSTS_CODE := plugin/hosts/python tests/hosts examples setup.py

# PyPI has neither a PyTorch without CUDA nor the headers of ONNX Runtime; conda-forge has both.
$(HOSTS_ENV)/ready: tests/hosts/conda.txt tests/hosts/requirements.txt
	$(CONDA) create --yes --quiet --prefix '$(abspath $(HOSTS_ENV))' --override-channels \
	    --channel conda-forge --file tests/hosts/conda.txt
	'$(HOSTS_PYTHON)' -m pip install --quiet --root-user-action=ignore -r tests/hosts/requirements.txt
	touch $@

install-hosts: $(HOSTS_ENV)/ready
	@scripts/install-missing.sh test
	MAKEFLAGS= BUILD='$(BUILD)' '$(HOSTS_PYTHON)' -m pip wheel --quiet --no-deps \
	    --no-build-isolation --wheel-dir $(BUILD)/wheel .
	'$(HOSTS_PYTHON)' -m pip install --quiet --root-user-action=ignore --no-deps --force-reinstall \
	    $(BUILD)/wheel/gpuops-$(VERSION)-*.whl

test-hosts: install-hosts
	MAKEFLAGS= GPUOPS_CACHE_DIR= POCL_CACHE_DIR='$(abspath $(BUILD))/pocl-cache' \
	    '$(HOSTS_PYTHON)' -m pytest tests/hosts $(HOST_TESTS)

lint-hosts: install-hosts
	@'$(HOSTS_PYTHON)' -m ruff check --quiet $(HOSTS_CODE)
	@'$(HOSTS_PYTHON)' -m ruff format --quiet --check $(HOSTS_CODE)
	@$(MAKE) -s python-package tidy-hosts PYTHON='$(HOSTS_PYTHON)'
	@MYPYPATH=$(dir $(PACKAGE)) '$(HOSTS_PYTHON)' -m mypy $(PACKAGE) plugin/hosts/python/*.py setup.py \
	    $(wildcard examples/*.py)

tidy-hosts:
	@clang-tidy --quiet $(wildcard plugin/hosts/*/*.c) -- $(PROJECT_FLAGS) -fno-caret-diagnostics \
	    -isystem '$(PYTHON_INCLUDE)' -isystem '$(XLA_INCLUDE)' -isystem '$(ONNXRUNTIME_INCLUDE)'

.PHONY: install-hosts test-hosts lint-hosts tidy-hosts
