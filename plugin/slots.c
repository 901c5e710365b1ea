/* What a plan expects of its tensors, and the checks of each run. */
#include "plugin/plan.h"

#include "plugin/base/types.h"

#include <inttypes.h>
#include <string.h>

static gpuops_status describe(gpuops_plan *plan, int index, struct error *error)
{
    struct signature *signature = &plan->signature;
    const gpuops_binding *binding = &signature->seen.inputs[index];
    const gpuops_tensor *tensor = &binding->tensor;
    const bool is_input = index < plan->input_count, on_cpu = !signature->target.size;
    struct slot *slot = &plan->slots[index];
    slot->name = binding->name;
    slot->place = arena_format(&signature->arena, "%s: %s \"%s\"", signature->typed->name,
                               is_input ? "input" : "output", binding->name);
    slot->tensor = tensor;
    TRY(tensor_measure(tensor, slot->place, &slot->footprint, error));

    char name[MEMORY_NAME_BYTES];
    if (!signature->options.target && !tensor_on_host(tensor) &&
        !same_memory(tensor->device, signature->memory))
        return REFUSE(error, slot->place, "it is on %s, and the plan is for %s",
                      memory_name(tensor->device, name), plan->device_name);

    slot->constant = binding->flags & GPUOPS_PORT_CONSTANT;
    slot->scalar = is_input && passed_by_value(&signature->typed->inputs.items[index]);
    slot->staged =
        !on_cpu && tensor_on_host(tensor) && !slot->scalar && slot->footprint.packed_bytes;
    slot->alignment = tensor_on_host(tensor) ? 1 : tensor->dtype.bits / 8;
    return GPUOPS_OK;
}

gpuops_status slots_describe(gpuops_plan *plan, struct error *error)
{
    const gpuops_signature *seen = &plan->signature.seen;
    plan->input_count = (int)seen->input_count;
    plan->slot_count = (int)(seen->input_count + seen->output_count);
    plan->slots = NEW_ARRAY(&plan->signature.arena, struct slot, plan->slot_count);
    for (int i = 0; i < plan->slot_count; i++)
        TRY(describe(plan, i, error));
    return GPUOPS_OK;
}

#define PLAN_AGAIN "; make another plan for it"

static gpuops_status check_axes(const struct slot *slot, const gpuops_tensor *tensor,
                                struct error *error)
{
    const gpuops_tensor *planned = slot->tensor;
    if (tensor->ndim != planned->ndim || (tensor->ndim && !tensor->shape))
        return REFUSE(error, slot->place, "it has %d axes, and the plan is for %d" PLAN_AGAIN,
                      tensor->shape ? tensor->ndim : 0, planned->ndim);
    for (int axis = 0; axis < tensor->ndim; axis++)
        if (tensor->shape[axis] != planned->shape[axis])
            return REFUSE(error, slot->place,
                          "axis %d has size %" PRId64 ", and the plan is for %" PRId64 PLAN_AGAIN,
                          axis, tensor->shape[axis], planned->shape[axis]);
    if (!tensor->strides && !slot->footprint.row_major)
        return REFUSE(error, slot->place, "it is row-major, and the plan's is not" PLAN_AGAIN);
    for (int axis = 0; tensor->strides && slot->footprint.packed_bytes && axis < tensor->ndim;
         axis++)
        if (tensor->strides[axis] != planned->strides[axis] && tensor->shape[axis] > 1)
            return REFUSE(error, slot->place,
                          "axis %d has stride %" PRId64 ", and the plan is for %" PRId64 PLAN_AGAIN,
                          axis, tensor->strides[axis], planned->strides[axis]);
    return GPUOPS_OK;
}

/* Where element 0 is. OpenCL has no addresses: there it counts from the start of the buffer. */
static uint64_t position_of(const gpuops_tensor *tensor)
{
    const bool in_buffer = tensor->device.type == GPUOPS_MEMORY_OPENCL;
    return (in_buffer ? 0 : (uintptr_t)tensor->data) + tensor->byte_offset;
}

static gpuops_status check_tensor(const gpuops_plan *plan, const struct slot *slot,
                                  const gpuops_tensor *tensor, struct error *error)
{
    const gpuops_tensor *planned = slot->tensor;
    char name[MEMORY_NAME_BYTES], planned_name[MEMORY_NAME_BYTES];
    if (!same_memory(tensor->device, planned->device))
        return REFUSE(error, slot->place, "it is on %s, and the plan is for one on %s" PLAN_AGAIN,
                      memory_name(tensor->device, name),
                      memory_name(planned->device, planned_name));
    if (memcmp(&tensor->dtype, &planned->dtype, sizeof tensor->dtype) != 0)
        return REFUSE(error, slot->place, "its type is %s, and the plan is for %s" PLAN_AGAIN,
                      dtype_info(dtype_of_element(tensor->dtype))->name,
                      dtype_info(dtype_of_element(planned->dtype))->name);
    TRY(check_axes(slot, tensor, error));
    TRY(tensor_check_data(tensor, &slot->footprint, plan->device, slot->place, error));
    if (slot->footprint.packed_bytes && (position_of(tensor) & (slot->alignment - 1)))
        return REFUSE(error, slot->place, "its elements are not aligned to %" PRIu64 " bytes",
                      slot->alignment);
    return GPUOPS_OK;
}

static bool overlap(const gpuops_tensor *a, const struct footprint *of_a, const gpuops_tensor *b,
                    const struct footprint *of_b)
{
    if (a->device.type != b->device.type || !of_a->packed_bytes || !of_b->packed_bytes ||
        (a->device.type == GPUOPS_MEMORY_OPENCL && a->data != b->data))
        return false;
    return position_of(a) + of_a->low < position_of(b) + of_b->high &&
           position_of(b) + of_b->low < position_of(a) + of_a->high;
}

gpuops_status slots_check(const gpuops_plan *plan, const gpuops_tensor *inputs,
                          const gpuops_tensor *outputs, struct error *error)
{
    const int input_count = plan->input_count;
    for (int i = 0; i < input_count; i++)
        if (outputs || plan->slots[i].constant)
            TRY(check_tensor(plan, &plan->slots[i], &inputs[i], error));
    for (int i = input_count; outputs && i < plan->slot_count; i++) {
        const struct slot *slot = &plan->slots[i];
        const gpuops_tensor *output = &outputs[i - input_count];
        TRY(check_tensor(plan, slot, output, error));
        for (int other = 0; other < i; other++)
            if (overlap(output, &slot->footprint,
                        other < input_count ? &inputs[other] : &outputs[other - input_count],
                        &plan->slots[other].footprint))
                return REFUSE(error, slot->place, "it overlaps \"%s\"; give it memory of its own",
                              plan->slots[other].name);
    }
    return GPUOPS_OK;
}
