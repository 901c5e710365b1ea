/* Finding and choosing devices, and the cards that can be planned for without being present. */
#ifndef GPUOPS_BACKEND_DEVICES_H
#define GPUOPS_BACKEND_DEVICES_H

#include "plugin/backend/backend.h"

/* CUDA's, then OpenCL's, then `cpu`. */
void devices_list(struct device_list *list);
/* `request` is as in gpuops_context_options. Loads only the drivers that it may need. */
gpuops_status devices_choose(const char *request, struct device_entry *entry, struct error *error);
const char *device_kind(const struct device_entry *entry);

/* "sm_90" */
gpuops_status target_named(const char *name, gpuops_target *target, struct error *error);
gpuops_target cuda_target(int architecture, int multiprocessors, int64_t max_shared_bytes);
/* A device with only `close` and the slots for programs, for a card that need not be present. It is
 * set as by `open`. */
gpuops_status target_open(const gpuops_target *target, struct device **device, struct error *error);

/* A new buffer on the device, and in it `contents`, or else bytes of `value`. Called between
 * `enter` and `leave`; waits. With no bytes it does nothing. */
gpuops_status device_buffer(struct device *device, size_t bytes, const void *contents,
                            uint8_t value, void **buffer, struct error *error);

#endif
