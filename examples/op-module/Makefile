# Builds an op module against an installed gpuops; copy this folder anywhere.
# The module ends up in $(MODULE), which is what --ops and GPUOPS_OP_PATH take.
MODULE ?= module
CFLAGS ?= -O2 -g -Wall -Wextra
PKG_CONFIG ?= pkg-config
SIM ?= gpuops-sim

all: $(MODULE)/libsoftmax.so $(MODULE)/softmax.json

# A module calls the library through the services that it is handed, so it does not link it.
$(MODULE)/libsoftmax.so: softmax.c softmax.cl
	@$(PKG_CONFIG) --print-errors --exists gpuops
	@mkdir -p $(@D)
	$(CC) -std=c11 $(CFLAGS) $$($(PKG_CONFIG) --cflags gpuops) -fPIC -fvisibility=hidden -shared \
	    $< -lm -o $@

$(MODULE)/softmax.json: softmax.json
	@mkdir -p $(@D)
	cp $< $@

test: all
	$(SIM) test softmax --ops $(MODULE)

clean:
	rm -f $(MODULE)/libsoftmax.so $(MODULE)/softmax.json

.PHONY: all test clean
