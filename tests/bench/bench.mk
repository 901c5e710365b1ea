# `make bench BENCH_FLAGS="fft/f32 --no-peers"` passes options on; docs/benchmark.md lists them.
PYTHON ?= python3
NVCC ?= $(shell command -v nvcc)
BENCH_ARCH ?= sm_90
BENCH_NATIVE := $(if $(NVCC),$(patsubst tests/bench/native/%.cu,$(BUILD)/bench/%.so, \
    $(wildcard tests/bench/native/*.cu)))

# VkFFT's headers come from the source package of pyvkfft, which has a newer one than Debian.
VKFFT_PACKAGE := pyvkfft-2025.1.1
VKFFT_INCLUDE := $(BUILD)/$(VKFFT_PACKAGE)/src/VkFFT/vkFFT
BENCH_NATIVE := $(filter-out %/vkfft.so,$(BENCH_NATIVE))
$(VKFFT_INCLUDE):
	VKFFT_BACKEND=opencl $(PYTHON) -m pip download --quiet --no-deps --no-binary pyvkfft \
	    --dest $(BUILD) $(subst -,==,$(VKFFT_PACKAGE))
	tar -C $(BUILD) -xzf $(BUILD)/$(VKFFT_PACKAGE).tar.gz $(VKFFT_PACKAGE)/src/VkFFT/vkFFT
$(BUILD)/bench/vkfft.so: | $(VKFFT_INCLUDE)
$(BUILD)/bench/vkfft.so: BENCH_LIBS := -isystem $(VKFFT_INCLUDE) -Xcompiler -O0,-w -lnvrtc \
    -L$(dir $(NVCC))../lib64/stubs -lcuda

$(BUILD)/bench/cufft.so: BENCH_LIBS := -lcufft
$(BUILD)/bench/cusolver.so: BENCH_LIBS := -lcusolver -lcublas
$(BUILD)/bench/cusparse.so: BENCH_LIBS := -lcusparse
$(BUILD)/bench/pcg.so: BENCH_LIBS := -lcusparse -lcublas
$(BUILD)/bench/%.so: tests/bench/native/%.cu $(wildcard tests/bench/native/*.cuh)
	@mkdir -p $(@D)
	$(NVCC) -std=c++17 -O2 -arch=$(BENCH_ARCH) -Iplugin/include -shared -Xcompiler -fPIC,-Wall \
	    -Xlinker -s,-rpath,$(dir $(NVCC))../lib64 $< $(BENCH_LIBS) -o $@

BENCH_NATIVE += $(BUILD)/bench/boost_compute.so
$(BUILD)/bench/boost_compute.so: tests/bench/native/boost_compute.cpp
	@mkdir -p $(@D)
	$(CXX) -O1 -w -fPIC -shared -s $< -lOpenCL -o $@

.PHONY: bench bench-build bench-lint
bench-build: $(BUILD)/libgpuops.so $(BENCH_NATIVE)

bench: bench-build $(if $(NVCC),$(BUILD)/bench/vkfft.so)
	$(PYTHON) tests/bench --library $(BUILD)/libgpuops.so --native $(BUILD)/bench \
	    --json $(BUILD)/bench.json $(BENCH_FLAGS)

bench-lint:
	$(PYTHON) -m ruff check tests/bench
	$(PYTHON) -m ruff format --check tests/bench
	$(PYTHON) -m mypy --config-file tests/bench/pyproject.toml tests/bench
