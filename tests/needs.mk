# What the suites need built besides the library and the simulator.

TEST_NEEDS += $(BUILD)/tests/libsmall.so
$(BUILD)/tests/libsmall.so: $(BUILD)/tests/small_module.o
	$(CC) $(CFLAGS) -shared $^ -o $@

TEST_NEEDS += $(BUILD)/tests/libfaulty.so
$(BUILD)/tests/libfaulty.so: $(BUILD)/tests/faulty_plugin.o
	$(CC) $(CFLAGS) -shared $^ -ldl -o $@

TEST_NEEDS += $(BUILD)/tests/whole/libmirror.so
$(BUILD)/tests/whole/libmirror.so: $(BUILD)/tests/whole_module.o tests/whole_module.json
	@mkdir -p $(@D)
	cp tests/whole_module.json $(@D)/mirror.json
	$(CC) $(CFLAGS) -shared $< -o $@

TEST_NEEDS += $(BUILD)/examples/host $(if $(NEEDS_CUDA),,$(BUILD)/tests/libfake_cuda.so)
$(BUILD)/tests/libfake_cuda.so: $(BUILD)/tests/fake_cuda.o $(BUILD)/tests/fake_cuda_rest.o
	$(CC) $(CFLAGS) -shared -Wl,-soname,libcuda.so.1 $^ -o $@

TEST_NEEDS += $(BUILD)/examples/opencl_host
$(BUILD)/tests/test_host_queue: LIBRARY_LIBS += -l:libOpenCL.so.1
$(BUILD)/examples/opencl_host: $(BUILD)/examples/opencl_host.o $(BUILD)/libgpuops.so
	$(CC) $(CFLAGS) $(LDFLAGS) $^ -Wl,-rpath,'$$ORIGIN/..' -l:libOpenCL.so.1 -o $@
