VERSION := 0.1.0
SONAME := libgpuops.so.1
BUILD ?= build
PREFIX ?= /usr/local
JOBS ?= 2
CFLAGS ?= -O2 -g
WARNINGS := -Wall -Wextra -Wshadow -Wstrict-prototypes -Wmissing-prototypes -Wvla $(WERROR)
PROJECT_FLAGS := -std=c11 -D_GNU_SOURCE -I. -Iplugin/include -fPIC -fvisibility=hidden \
    -ffp-contract=off -fopenmp-simd -fno-math-errno -fno-trapping-math -pthread $(WARNINGS) \
    -DGPUOPS_VERSION='"$(VERSION)"'

# Only the toolkit's headers are needed: the library opens the driver and NVRTC when it runs.
CUDA_HOME ?= $(patsubst %/include/nvrtc.h,%,$(firstword \
    $(wildcard /usr/local/cuda/include/nvrtc.h /opt/cuda/include/nvrtc.h /usr/include/nvrtc.h)))
ifneq ($(wildcard $(CUDA_HOME)/include/nvrtc.h),)
HAVE_CUDA := 1
CUDA_LIBRARIES ?= $(CUDA_HOME)/lib64
PROJECT_FLAGS += -idirafter $(CUDA_HOME)/include -DCUDA_LIBRARY_DIRECTORY='"$(CUDA_LIBRARIES)"'
else
HAVE_CUDA := 0
NEEDS_CUDA := plugin/backend/cuda_% tests/fake_cuda%
endif
PROJECT_FLAGS += -DHAVE_CUDA=$(HAVE_CUDA)

MANIFESTS := $(sort $(wildcard manifests/*.json))
DEVICE_SOURCES := $(sort $(wildcard ops/*/*.cl))
LIBRARY_SOURCES := $(filter-out $(NEEDS_CUDA), \
    $(wildcard plugin/*.c plugin/*/*.c schedule/*.c schedule/*/*.c ops/*/*.c))
LIBRARY_OBJECTS := $(LIBRARY_SOURCES:%.c=$(BUILD)/%.o) $(BUILD)/builtin.o
LIBRARY_LIBS := -lcjson -lm -ldl
SIM_OBJECTS := $(patsubst %.c,$(BUILD)/%.o,$(wildcard host-sim/*.c))

all: $(BUILD)/libgpuops.so $(BUILD)/gpuops-sim

# Everything is built again when the version changes, or the CUDA Toolkit comes or goes.
CONFIGURATION := $(BUILD)/configured-$(VERSION)-cuda$(HAVE_CUDA)
$(CONFIGURATION):
	@mkdir -p $(@D) && rm -f $(@D)/configured-* && touch $@

$(BUILD)/%.o: %.c $(CONFIGURATION)
	@mkdir -p $(@D)
	$(CC) $(PROJECT_FLAGS) $(CFLAGS) -MMD -MP -c $< -o $@

$(BUILD)/builtin.o: plugin/embed.sh $(MANIFESTS) $(DEVICE_SOURCES)
	@mkdir -p $(@D)
	plugin/embed.sh $(MANIFESTS) $(DEVICE_SOURCES) > $(BUILD)/builtin.c
	$(CC) $(PROJECT_FLAGS) $(CFLAGS) -c $(BUILD)/builtin.c -o $@

LINK_LIBRARY = $(CC) $(CFLAGS) $(LDFLAGS) -shared -pthread \
    -Wl,-z,nodelete,-z,defs,-soname,$(SONAME),--version-script=plugin/exports.map \
    $(LIBRARY_OBJECTS) $(LIBRARY_LIBS) -o $@
LINK_SIM = $(CC) $(CFLAGS) $(LDFLAGS) -pthread $(SIM_OBJECTS) -lcjson -lm -ldl -o $@

$(BUILD)/libgpuops.so: $(LIBRARY_OBJECTS) plugin/exports.map
	$(if $(NEEDS_CUDA),@echo 'The CUDA Toolkit was not found (set CUDA_HOME): leaving CUDA out.')
	$(LINK_LIBRARY)
	ln -sf libgpuops.so $(BUILD)/$(SONAME)

$(BUILD)/gpuops-sim: $(SIM_OBJECTS)
	$(LINK_SIM)

$(BUILD)/examples/host: $(BUILD)/examples/host.o
	$(CC) $(CFLAGS) $(LDFLAGS) -pthread $< \
	    $(if $(NEEDS_CUDA),,-L$(CUDA_HOME)/lib64 -lcudart_static -lrt) -ldl -o $@

demo:
	@scripts/install-missing.sh build
	@$(MAKE) -s -j$(JOBS) run-demo

ROOT := $(DESTDIR)$(PREFIX)
install: all
	install -D -m 755 $(BUILD)/gpuops-sim -t '$(ROOT)/bin'
	install -D -m 755 $(BUILD)/libgpuops.so '$(ROOT)/lib/libgpuops.so.$(VERSION)'
	ln -sf libgpuops.so.$(VERSION) '$(ROOT)/lib/$(SONAME)'
	ln -sf $(SONAME) '$(ROOT)/lib/libgpuops.so'
	install -D -m 644 plugin/include/*.h -t '$(ROOT)/include/gpuops'
	install -D -m 644 ops/device/*.cl -t '$(ROOT)/include/gpuops/device'
	install -D -m 644 LICENSE -t '$(ROOT)/share/doc/gpuops'
	{ echo 'prefix=$(PREFIX)'; sed 's/@VERSION@/$(VERSION)/' plugin/gpuops.pc.in; } | \
	    install -D -m 644 /dev/stdin '$(ROOT)/lib/pkgconfig/gpuops.pc'

clean:
	rm -rf '$(BUILD)'

.PHONY: all demo install clean
.DELETE_ON_ERROR:

include tests/needs.mk tests/bench/bench.mk examples/examples.mk tests/tests.mk scripts/lint.mk
include plugin/hosts/hosts.mk tests/hosts/hosts.mk
-include $(wildcard $(BUILD)/*/*.d $(BUILD)/*/*/*.d $(BUILD)/plugin/hosts/*/*.d)
