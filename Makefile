VERSION := 0.1.0
SONAME := libgpuops.so.1
BUILD ?= build
CFLAGS ?= -O2 -g
WARNINGS := -Wall -Wextra -Wshadow -Wstrict-prototypes -Wmissing-prototypes -Wvla
PROJECT_FLAGS := -std=c11 -D_GNU_SOURCE -I. -Iplugin/include -fPIC -fvisibility=hidden \
    -ffp-contract=off -fopenmp-simd -fno-math-errno -fno-trapping-math -pthread $(WARNINGS) \
    -DGPUOPS_VERSION='"$(VERSION)"'

# Only the toolkit's headers are needed: the library opens the driver and NVRTC when it runs.
CUDA_HOME ?= $(patsubst %/include/nvrtc.h,%,$(firstword \
    $(wildcard /usr/local/cuda/include/nvrtc.h /opt/cuda/include/nvrtc.h /usr/include/nvrtc.h)))
ifneq ($(wildcard $(CUDA_HOME)/include/nvrtc.h),)
PROJECT_FLAGS += -DHAVE_CUDA=1 -idirafter $(CUDA_HOME)/include \
    -DCUDA_LIBRARY_DIRECTORY='"$(CUDA_HOME)/lib64"'
else
PROJECT_FLAGS += -DHAVE_CUDA=0
NEEDS_CUDA := plugin/backend/cuda_%
endif

MANIFESTS := $(sort $(wildcard manifests/*.json))
DEVICE_SOURCES := $(sort $(wildcard ops/*/*.cl))
LIBRARY_SOURCES := $(filter-out $(NEEDS_CUDA), \
    $(wildcard plugin/*.c plugin/*/*.c schedule/*.c schedule/*/*.c ops/*/*.c))
LIBRARY_OBJECTS := $(LIBRARY_SOURCES:%.c=$(BUILD)/%.o) $(BUILD)/builtin.o
LIBRARY_LIBS := -lcjson -lm -ldl
SIM_OBJECTS := $(patsubst %.c,$(BUILD)/%.o,$(wildcard host-sim/*.c))
SUPPORT_OBJECTS := $(patsubst %.c,$(BUILD)/%.o,$(wildcard tests/support/*.c))
TESTS := $(patsubst %.c,$(BUILD)/%,$(wildcard tests/test_*.c))
LONG_TESTS := $(patsubst %.c,$(BUILD)/%,$(wildcard tests/long_*.c))

all: $(BUILD)/libgpuops.so $(BUILD)/gpuops-sim

$(BUILD)/%.o: %.c
	@mkdir -p $(@D)
	$(CC) $(PROJECT_FLAGS) $(CFLAGS) -MMD -MP -c $< -o $@

$(BUILD)/builtin.o: plugin/embed.sh $(MANIFESTS) $(DEVICE_SOURCES)
	@mkdir -p $(@D)
	plugin/embed.sh $(MANIFESTS) $(DEVICE_SOURCES) > $(BUILD)/builtin.c
	$(CC) $(PROJECT_FLAGS) $(CFLAGS) -c $(BUILD)/builtin.c -o $@

$(BUILD)/libgpuops.so: $(LIBRARY_OBJECTS) plugin/exports.map
	$(if $(NEEDS_CUDA),@echo 'The CUDA Toolkit was not found (set CUDA_HOME): leaving CUDA out.')
	$(CC) $(CFLAGS) $(LDFLAGS) -shared -pthread -Wl,-z,nodelete,-z,defs,-soname,$(SONAME) \
	    -Wl,--version-script=plugin/exports.map $(LIBRARY_OBJECTS) $(LIBRARY_LIBS) -o $@
	ln -sf libgpuops.so $(BUILD)/$(SONAME)

$(BUILD)/gpuops-sim: $(SIM_OBJECTS)
	$(CC) $(CFLAGS) -pthread $^ -lcjson -lm -ldl -o $@

# Suites link the library's objects, so that they can test its modules as well as its API.
$(BUILD)/tests/objects.a: $(LIBRARY_OBJECTS) $(SUPPORT_OBJECTS)
	@rm -f $@
	@$(AR) qcsT $@ $^

$(BUILD)/tests/%.o: PROJECT_FLAGS += -Wno-missing-field-initializers -DBUILD_DIRECTORY='"$(BUILD)"'
$(TESTS) $(LONG_TESTS): %: %.o $(BUILD)/tests/objects.a
	$(CC) $(CFLAGS) -pthread $^ -lcmocka $(LIBRARY_LIBS) -o $@

-include tests/needs.mk
-include tests/bench/bench.mk
-include examples/examples.mk
-include $(wildcard $(BUILD)/*/*.d $(BUILD)/*/*/*.d)
