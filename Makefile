BUILD ?= build
CFLAGS ?= -O2 -g
WARNINGS := -Wall -Wextra -Wshadow -Wstrict-prototypes -Wmissing-prototypes -Wvla
PROJECT_FLAGS := -std=c11 -D_GNU_SOURCE -I. -Iplugin/include -fPIC -fvisibility=hidden \
    -ffp-contract=off -pthread $(WARNINGS)

MANIFESTS := $(sort $(wildcard manifests/*.json))
DEVICE_SOURCES := $(sort $(wildcard ops/*/*.cl))
LIBRARY_SOURCES := $(wildcard plugin/*.c plugin/*/*.c schedule/*.c schedule/*/*.c ops/*/*.c)
LIBRARY_OBJECTS := $(LIBRARY_SOURCES:%.c=$(BUILD)/%.o) $(BUILD)/builtin.o

all: $(BUILD)/libgpuops.so

$(BUILD)/%.o: %.c
	@mkdir -p $(@D)
	$(CC) $(PROJECT_FLAGS) $(CFLAGS) -MMD -MP -c $< -o $@

$(BUILD)/builtin.o: plugin/embed.sh $(MANIFESTS) $(DEVICE_SOURCES)
	@mkdir -p $(@D)
	plugin/embed.sh $(MANIFESTS) $(DEVICE_SOURCES) > $(BUILD)/builtin.c
	$(CC) $(PROJECT_FLAGS) $(CFLAGS) -c $(BUILD)/builtin.c -o $@

$(BUILD)/libgpuops.so: $(LIBRARY_OBJECTS)
	$(CC) $(CFLAGS) -shared -pthread -Wl,-z,nodelete $^ -lcjson -lm -ldl -o $@

-include $(LIBRARY_OBJECTS:.o=.d)
