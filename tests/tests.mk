# `test` and `test-long` install what they need and use a sanitized build of their own. `check` and
# `check-long` run the same suites on the build as it is; SUITES='views cache' picks some.

SUPPORT_OBJECTS := $(patsubst %.c,$(BUILD)/%.o,$(wildcard tests/support/*.c))
TESTS := $(patsubst %.c,$(BUILD)/%,$(wildcard tests/test_*.c))
LONG_TESTS := $(patsubst %.c,$(BUILD)/%,$(wildcard tests/long_*.c))
TEST_FLAGS := -Wno-unused-parameter -Wno-missing-field-initializers -DBUILD_DIRECTORY='"$(BUILD)"'
SANITIZED := BUILD=$(BUILD)/sanitized \
    CFLAGS='-O1 -g -fsanitize=address,undefined -fno-sanitize-recover=all -fno-omit-frame-pointer'

# Suites link the library's objects, so that they can test its modules as well as its API.
$(BUILD)/tests/objects.a: $(LIBRARY_OBJECTS) $(SUPPORT_OBJECTS)
	@rm -f $@
	@$(AR) qcsT $@ $^

$(BUILD)/tests/%.o: PROJECT_FLAGS += $(TEST_FLAGS)
$(TESTS) $(LONG_TESTS): %: %.o $(BUILD)/tests/objects.a
	$(CC) $(CFLAGS) $(LDFLAGS) -pthread $^ -lcmocka $(LIBRARY_LIBS) -o $@

GPUOPS_TEST_DEVICE ?= opencl
CONFORMANCE := gpuops-sim test --jobs 1 --device
CHOSEN := $(if $(SUITES),$(SUITES:%=$(BUILD)/tests/test_%),$(TESTS))

# Drivers keep their own caches in the build folder. protect_shadow_gap=0 lets CUDA start under ASan.
RUN_SUITES := MAKEFLAGS= JOBS=$(JOBS) GPUOPS_TEST_DEVICE=$(GPUOPS_TEST_DEVICE) GPUOPS_CACHE_DIR= \
    POCL_CACHE_DIR='$(abspath $(BUILD))/pocl-cache' \
    ASAN_OPTIONS=protect_shadow_gap=0:allocator_may_return_null=1:malloc_context_size=8:quarantine_size_mb=16 \
    LSAN_OPTIONS='suppressions="$(CURDIR)/tests/leaks.supp":print_suppressions=0' \
    $(if $(NEEDS_CUDA),,GPUOPS_TEST_CUBINS='$(abspath $(BUILD))/cubins') \
    scripts/run-suites.sh $(BUILD)/logs
SAY_IF_NO_NVRTC := $(if $(NEEDS_CUDA),echo 'Skipped: compiling for sm_80 and sm_90 needs NVRTC.')

# These suites, longest first, spend their time in the device compilers, which ASan slows by half.
# So the ordinary build of each runs first, only to leave its kernels in the caches.
KERNEL_SUITES := $(addprefix tests/test_,transform tridiag lu pcg examples repeat expression_values \
    solve scan sparse schedule_groups property views schedule_views indexing reduce sort select)
OTHER_SUITES := $(filter-out $(KERNEL_SUITES),$(TESTS:$(BUILD)/%=%))
warmed = '$(BUILD)/$1 > /dev/null 2>&1; $(BUILD)/sanitized/$1'

test:
	@scripts/install-missing.sh test
	@$(MAKE) -s -j$(JOBS) all $(KERNEL_SUITES:%=$(BUILD)/%)
	@$(MAKE) -s -j$(JOBS) $(SANITIZED) suites
	@$(SAY_IF_NO_NVRTC)
	@$(RUN_SUITES) $(call warmed,$(CONFORMANCE) $(GPUOPS_TEST_DEVICE)) \
	    $(foreach suite,$(KERNEL_SUITES),$(call warmed,$(suite))) \
	    $(OTHER_SUITES:%=$(BUILD)/sanitized/%) '$(BUILD)/sanitized/$(CONFORMANCE) cpu'

test-long:
	@scripts/install-missing.sh test
	@$(MAKE) -s -j$(JOBS) $(SANITIZED) check-long

suites: all $(TEST_NEEDS) $(CHOSEN)

check: suites
	@$(SAY_IF_NO_NVRTC)
	@$(RUN_SUITES) $(CHOSEN) \
	    $(if $(SUITES),,$(foreach device,$(GPUOPS_TEST_DEVICE) cpu,'$(BUILD)/$(CONFORMANCE) $(device)'))

check-long: all $(TEST_NEEDS) $(LONG_TESTS)
	@$(SAY_IF_NO_NVRTC)
	@SUITE_SECONDS=14400 $(RUN_SUITES) $(LONG_TESTS)

OPS = $(shell $(BUILD)/gpuops-sim ops | awk '{ print $$1 }')
test-races: all
	@JOBS=$(JOBS) scripts/run-suites.sh $(BUILD)/race-logs $(foreach op,$(OPS), \
	    'scripts/find-races.sh $(BUILD)/gpuops-sim test $(op) --jobs 1 --device opencl')

.PHONY: test test-long test-races suites check check-long
