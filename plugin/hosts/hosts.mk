# `make python-package` gathers the Python package in $(PACKAGE), with every library beside it.
# `make onnxruntime` builds the custom-op library alone. Others' headers come from their packages.

PACKAGE ?= $(BUILD)/python/gpuops
ask_python = $(shell '$(PYTHON)' -c 'import importlib.util, sys, sysconfig; print($1)')
PYTHON_INCLUDE ?= $(call ask_python,sysconfig.get_path("include"))
XLA_INCLUDE ?= $(call ask_python, \
    importlib.util.find_spec("jaxlib").submodule_search_locations[0])/include
ONNXRUNTIME_INCLUDE ?= $(dir $(firstword $(wildcard $(addsuffix /onnxruntime_c_api.h, \
    $(foreach prefix,$(call ask_python,sys.prefix) /usr, \
        $(prefix)/include/onnxruntime $(prefix)/include/onnxruntime/core/session)))))

$(BUILD)/plugin/hosts/python/%.o: HEADERS = $(PYTHON_INCLUDE)
$(BUILD)/plugin/hosts/xla/%.o: HEADERS = $(XLA_INCLUDE)
$(BUILD)/plugin/hosts/onnxruntime/%.o: HEADERS = $(or $(ONNXRUNTIME_INCLUDE), \
    $(error Set ONNXRUNTIME_INCLUDE to the folder of onnxruntime_c_api.h))
$(BUILD)/plugin/hosts/%.o: PROJECT_FLAGS += $(if $(HEADERS),-isystem '$(HEADERS)')

adapter = $(patsubst %.c,$(BUILD)/%.o,$(wildcard plugin/hosts/$1/*.c plugin/hosts/common/*.c))
BESIDE := -Wl,-rpath,'$$ORIGIN'
LINK_ADAPTER = $(CC) $(CFLAGS) $(LDFLAGS) -shared -pthread $^ -lcjson $(BESIDE) -o $@
# NVRTC and cuBLAS are in these folders of NVIDIA's wheels, for CUDA 13 and for CUDA 12.
NVIDIA_WHEELS := $(foreach name,cu13 cuda_nvrtc cublas,-Wl,-rpath,'$$ORIGIN/../nvidia/$(name)/lib')

$(PACKAGE)/$(SONAME): $(LIBRARY_OBJECTS) plugin/exports.map | $(PACKAGE)
	$(if $(NEEDS_CUDA),@echo 'The CUDA Toolkit was not found (set CUDA_HOME): leaving CUDA out.')
	$(LINK_LIBRARY) $(BESIDE) $(NVIDIA_WHEELS)

$(PACKAGE)/gpuops-sim: $(SIM_OBJECTS) | $(PACKAGE)
	$(LINK_SIM) $(BESIDE)

$(PACKAGE)/_native.abi3.so: $(call adapter,python) $(PACKAGE)/$(SONAME)
	$(LINK_ADAPTER)

$(PACKAGE)/libgpuops_xla.so: $(call adapter,xla) $(PACKAGE)/$(SONAME)
	$(LINK_ADAPTER)

$(PACKAGE)/libgpuops_onnxruntime.so: $(call adapter,onnxruntime) $(PACKAGE)/$(SONAME)
	$(LINK_ADAPTER)

$(BUILD)/libgpuops_onnxruntime.so: $(call adapter,onnxruntime) $(BUILD)/libgpuops.so
	$(LINK_ADAPTER)

$(PACKAGE):
	mkdir -p $@

onnxruntime: $(BUILD)/libgpuops_onnxruntime.so

python-package: $(addprefix $(PACKAGE)/,gpuops-sim _native.abi3.so libgpuops_xla.so)
	$(if $(ONNXRUNTIME_INCLUDE),@$(MAKE) --no-print-directory $(PACKAGE)/libgpuops_onnxruntime.so, \
	    @echo "ONNX Runtime's headers were not found (set ONNXRUNTIME_INCLUDE): leaving it out.")
	rm -f $(PACKAGE)/*.py $(PACKAGE)/*.pyi
	cp $(wildcard $(addprefix plugin/hosts/python/gpuops/,*.py *.pyi py.typed)) $(PACKAGE)
	'$(PYTHON)' plugin/hosts/python/write_ops.py $(VERSION) $(MANIFESTS) > $(PACKAGE)/ops.py
	install -m 644 "$$($(CC) -print-file-name=libcjson.so.1)" $(PACKAGE)
	$(foreach notice,$(wildcard /usr/share/doc/libcjson1/copyright),cp $(notice) $(PACKAGE)/cJSON.txt)

.PHONY: onnxruntime python-package
