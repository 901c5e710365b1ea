# The demo and the op reference.

run-demo: all
	@examples/demo.sh $(BUILD)/gpuops-sim

OP_REFERENCE := GPUOPS_OP_PATH= $(BUILD)/gpuops-sim ops --markdown

docs: all
	$(OP_REFERENCE) > $(BUILD)/ops.md
	cp $(BUILD)/ops.md docs/ops.md

check-docs: all
	@$(OP_REFERENCE) | diff -u docs/ops.md - || { echo 'docs/ops.md is stale: run make docs'; false; }

.PHONY: run-demo docs check-docs
