/* From the host's bindings to the graph's terminals. */
#include "schedule/graph/inference.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

/* The elements that a tensor's strides may reach across, so that byte offsets never overflow. */
#define MAX_SPAN (INT64_C(1) << 56)

/* Where the binding of a name goes. A name that is both takes the input's first. */
struct slots {
    const gpuops_binding **input, **output;
};

static gpuops_status match_bindings(struct site site, const struct graph *declared,
                                    const gpuops_plan_options *options,
                                    const gpuops_binding **inputs, const gpuops_binding **outputs)
{
    struct table by_name = {0};
    struct names names = {0};
    for (int i = 0; i < declared->inputs.count + declared->outputs.count; i++) {
        const int output = i - declared->inputs.count;
        const char *name =
            output < 0 ? declared->inputs.items[i].name : declared->outputs.items[output];
        struct slots *slots = table_find_name(&by_name, name);
        if (!slots) {
            slots = NEW(site.arena, struct slots);
            table_put_name(site.arena, &by_name, name, slots);
            APPEND(site.arena, names, name);
        }
        *slots = output < 0 ? (struct slots){&inputs[i], NULL}
                            : (struct slots){slots->input, &outputs[output]};
    }
    for (size_t i = 0; i < options->binding_count; i++) {
        if (!options->bindings || !options->bindings[i].name)
            return REFUSE_AT(site, "bindings[%zu] of the options has no name", i);
        const gpuops_binding *binding = &options->bindings[i];
        const struct slots *slots = table_find_name(&by_name, binding->name);
        if (!slots)
            return REFUSE_UNKNOWN(site, "input or output", binding->name, "the graph has", names);
        const gpuops_binding **slot = slots->input && !*slots->input ? slots->input : slots->output;
        if (!slot || *slot)
            return REFUSE_AT(site, "%s is bound twice", json_quote(site.arena, binding->name));
        *slot = binding;
    }
    return GPUOPS_OK;
}

static gpuops_status read_tensor(struct site site, const gpuops_tensor *tensor, struct value *value)
{
    value->dtype = dtype_of_element(tensor->dtype);
    if (!value->dtype)
        return REFUSE_AT(site, "no type has code %d, %d bits and %d lanes", tensor->dtype.code,
                         tensor->dtype.bits, tensor->dtype.lanes);
    if (tensor->ndim < 0 || tensor->ndim > GPUOPS_MAX_RANK)
        return REFUSE_AT(site, "the tensor has %d axes; the limit is %d", tensor->ndim,
                         GPUOPS_MAX_RANK);
    if (tensor->ndim && !tensor->shape)
        return REFUSE_AT(site, "the tensor has %d axes, but its shape is NULL", tensor->ndim);
    value->shape.rank = tensor->ndim;
    for (int axis = 0; axis < tensor->ndim; axis++)
        value->shape.extents[axis] = tensor->shape[axis];
    return check_shape(site, "the tensor", &value->shape);
}

static const char *strides_text(struct arena *arena, const struct terminal *terminal)
{
    gpuops_shape strides = {.rank = terminal->value->shape.rank};
    memcpy(strides.extents, terminal->strides, sizeof strides.extents);
    return shape_text(arena, &strides);
}

/* `binding` may be NULL. */
static gpuops_status place_terminal(struct site site, const gpuops_binding *binding,
                                    gpuops_memory memory, struct terminal *terminal)
{
    const gpuops_shape *shape = &terminal->value->shape;
    terminal->memory = binding ? binding->tensor.device : memory;
    shape_row_major_strides(shape, terminal->strides);
    if (!binding || !binding->tensor.strides)
        return GPUOPS_OK;
    memcpy(terminal->strides, binding->tensor.strides, shape->rank * sizeof *terminal->strides);
    double span = 0;
    for (int axis = 0; axis < shape->rank; axis++) {
        const double stride = (double)terminal->strides[axis];
        span += (stride < 0 ? -stride : stride) * (double)greatest(shape->extents[axis] - 1, 1);
    }
    if (span > (double)MAX_SPAN)
        return REFUSE_AT(site, "the strides %s reach further than any memory; they count elements",
                         strides_text(site.arena, terminal));
    return GPUOPS_OK;
}

static gpuops_status check_bare_number(struct site site, const struct declared_input *input,
                                       const gpuops_binding *binding, const struct value *value)
{
    if (value->shape.rank || binding->tensor.device.type != GPUOPS_MEMORY_HOST ||
        (value->dtype != GPUOPS_I64 && value->dtype != GPUOPS_F64 && value->dtype != GPUOPS_C128))
        return REFUSE_AT(site, "a weak binding is a host i64, f64 or c128 of rank 0");
    const gpuops_kind kind = dtype_info(value->dtype)->kind;
    if (input->dtype && kind > greatest(dtype_info(input->dtype)->kind, GPUOPS_KIND_INTEGER))
        return REFUSE_AT(site, "the graph declares %s, which cannot hold a %s number",
                         dtype_info(input->dtype)->name,
                         kind == GPUOPS_KIND_REAL ? "real" : "complex");
    return GPUOPS_OK;
}

static gpuops_status read_bound_input(struct site site, const struct declared_input *input,
                                      const gpuops_binding *binding, struct value *value)
{
    TRY(read_tensor(site, &binding->tensor, value));
    value->weak = binding->flags & GPUOPS_PORT_WEAK;
    if (value->weak)
        return check_bare_number(site, input, binding, value);
    if (input->dtype && input->dtype != value->dtype)
        return REFUSE_AT(
            site, "the tensor is %s, but the graph declares %s; convert it, or leave \"dtype\" out",
            dtype_info(value->dtype)->name, dtype_info(input->dtype)->name);
    return GPUOPS_OK;
}

static gpuops_status read_unbound_input(struct site site, const struct inference *inference,
                                        const struct declared_input *input, struct value *value)
{
    if (input->matrix)
        return REFUSE_AT(site, "its length is not known; bind the sparse matrix %s",
                         json_quote(site.arena, input->matrix));
    if (!input->json_shape)
        return REFUSE_AT(site, "its shape is not known; bind a tensor, or declare a \"shape\"");
    value->dtype = input->dtype ? input->dtype : GPUOPS_F32;
    TRY(evaluate_terms(site, inference, &input->shape, &value->shape));
    return check_shape(site, "the tensor", &value->shape);
}

gpuops_status bind_inputs(struct typed_graph *graph, const gpuops_plan_options *options,
                          gpuops_memory memory, const gpuops_binding ***outputs)
{
    struct arena *const arena = graph->arena;
    const struct graph *declared = graph->inference->declared;
    struct site site = {arena, graph->name, graph->error};
    const gpuops_binding **bindings =
        NEW_ARRAY(arena, const gpuops_binding *, declared->inputs.count);
    *outputs = NEW_ARRAY(arena, const gpuops_binding *, declared->outputs.count);
    TRY(match_bindings(site, declared, options, bindings, *outputs));

    struct sizing sizing = {graph, NEW_ARRAY(arena, const char *, declared->dimensions.count)};
    TRY(size_from_options(&sizing, options));
    for (int i = 0; i < declared->inputs.count; i++) {
        const struct declared_input *input = &declared->inputs.items[i];
        struct value *value = add_value(graph, (struct value){.name = input->name, .port = i});
        APPEND(
            arena, graph->inputs,
            ((struct terminal){.name = input->name, .value = value, .constant = input->constant}));
        if (!bindings[i])
            continue;
        site.place = input->place;
        TRY(read_bound_input(site, input, bindings[i], value));
        TRY(size_from_shape(&sizing, input, &value->shape));
    }
    TRY(size_from_dims(&sizing));
    for (int i = 0; i < declared->inputs.count; i++) {
        struct terminal *terminal = &graph->inputs.items[i];
        site.place = declared->inputs.items[i].place;
        if (!bindings[i])
            TRY(read_unbound_input(site, graph->inference, &declared->inputs.items[i],
                                   terminal->value));
        TRY(place_terminal(site, bindings[i], memory, terminal));
    }
    return GPUOPS_OK;
}

/* Whether each axis steps over all that the axes with shorter strides reach. */
static bool strides_nest(const gpuops_shape *shape, const int64_t *strides)
{
    for (int axis = 0; axis < shape->rank; axis++) {
        int64_t reach = 0;
        for (int inner = 0; inner < shape->rank; inner++)
            if (inner != axis && llabs(strides[inner]) <= llabs(strides[axis]))
                reach += llabs(strides[inner]) * (shape->extents[inner] - 1);
        if (shape->extents[axis] > 1 && llabs(strides[axis]) <= reach)
            return false;
    }
    return true;
}

gpuops_status bind_output(struct typed_graph *graph, const gpuops_binding *binding,
                          gpuops_memory memory, struct terminal *output)
{
    const struct site site = site_within((struct site){graph->arena, graph->name, graph->error},
                                         "outputs.%s", output->name);
    const struct value *value = output->value;
    struct value bound = *value;
    if (binding)
        TRY(read_tensor(site, &binding->tensor, &bound));
    if (bound.dtype != value->dtype || !shapes_equal(&bound.shape, &value->shape))
        return REFUSE_AT(site, "the tensor is %s %s, but the graph gives %s %s",
                         dtype_info(bound.dtype)->name, shape_text(site.arena, &bound.shape),
                         dtype_info(value->dtype)->name, shape_text(site.arena, &value->shape));
    TRY(place_terminal(site, binding, memory, output));
    if (shape_elements(&value->shape) && !strides_nest(&value->shape, output->strides))
        return REFUSE_AT(
            site, "with shape %s, the strides %s overlap; an output needs a place for each element",
            shape_text(site.arena, &value->shape), strides_text(site.arena, output));
    return GPUOPS_OK;
}
