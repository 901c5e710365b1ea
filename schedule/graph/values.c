/* Values, and the casts and broadcasts that the library adds between nodes. */
#include "schedule/graph/inference.h"

static const char *const helper_inputs[] = {"x"};
static const char *const helper_outputs[] = {"y"};
static const gpuops_op no_code = {.size = sizeof no_code, .input_count = 1, .output_count = 1};
static const struct op cast_op = {"cast", &no_code, NULL, helper_inputs, helper_outputs, NULL};
static const struct op view_op = {"view", &no_code, NULL, helper_inputs, helper_outputs, NULL};

bool can_be_weak(gpuops_dtype dtype)
{
    return dtype == GPUOPS_BOOL || dtype_info(dtype_info(dtype)->real_type)->bytes == 8;
}

struct value *add_value(struct typed_graph *graph, struct value value)
{
    value.id = graph->values.count;
    struct value *added = arena_copy(graph->arena, &value, 1, sizeof value);
    APPEND(graph->arena, graph->values, added);
    return added;
}

static gpuops_port port_of(const struct value *value)
{
    return (gpuops_port){.bound = true,
                         .weak = value->weak,
                         .dtype = value->dtype,
                         .shape = value->shape,
                         .given = !value->producer};
}

void set_inputs(struct node *node, struct value **inputs, int count)
{
    node->inputs = arena_copy(node->graph->arena, inputs, count, sizeof(struct value *));
    node->seen.input_count = count;
    node->seen.inputs = NEW_ARRAY(node->graph->arena, gpuops_port, count);
    for (int port = 0; port < count; port++)
        if (inputs[port])
            node->seen.inputs[port] = port_of(inputs[port]);
}

void add_outputs(struct node *node, const char *const *names)
{
    node->outputs = NEW_ARRAY(node->graph->arena, struct value *, node->seen.output_count);
    for (int port = 0; port < node->seen.output_count; port++) {
        const gpuops_port *output = &node->seen.outputs[port];
        if (names[port])
            node->outputs[port] = add_value(node->graph, (struct value){.name = names[port],
                                                                        .dtype = output->dtype,
                                                                        .weak = output->weak,
                                                                        .shape = output->shape,
                                                                        .producer = node,
                                                                        .port = port});
    }
}

/* A node that reads `value` alone and gives `result`. */
static struct node *new_helper(const struct node *reader, const struct op *op, struct value *value,
                               const gpuops_port *result)
{
    struct arena *const arena = reader->graph->arena;
    struct node *node = NEW(arena, struct node);
    *node = (struct node){
        .seen = {.size = sizeof node->seen,
                 .services = &node_services,
                 .op = op->name,
                 .output_count = 1,
                 .outputs = arena_copy(arena, result, 1, sizeof *result)},
        .op = op,
        .graph = reader->graph,
        .origin = reader->origin,
        .place = reader->place,
        .label = reader->label,
    };
    set_inputs(node, &value, 1);
    const char *name = arena_format(arena, "%s.%s", value->name,
                                    op == &cast_op ? dtype_info(result->dtype)->name : op->name);
    add_outputs(node, &name);
    return node;
}

struct value *cast_value(const struct node *reader, struct value *value, gpuops_dtype dtype,
                         bool weak)
{
    gpuops_port result = port_of(value);
    result.dtype = dtype;
    result.weak = weak && can_be_weak(dtype);
    if (dtype == value->dtype && result.weak == value->weak)
        return value;
    struct node *node = new_helper(reader, &cast_op, value, &result);
    node->kind = NODE_ELEMENT;
    node->expression = expression_cast(reader->graph->arena, value->dtype, dtype);
    return share_node(node)[0];
}

struct value *copy_value(const struct node *reader, struct value *value)
{
    struct typed_graph *graph = reader->graph;
    const gpuops_port result = port_of(value);
    struct node *node = new_helper(reader, &cast_op, value, &result);
    node->kind = NODE_ELEMENT;
    node->expression = expression_cast(graph->arena, value->dtype, value->dtype);
    append_node(node);
    return node->outputs[0];
}

gpuops_status view_value(const struct node *reader, const gpuops_shape *shape,
                         const gpuops_view_source *source, struct value **value)
{
    gpuops_port result = port_of(*value);
    result.shape = *shape;
    struct node *node = new_helper(reader, &view_op, *value, &result);
    node->kind = NODE_VIEW;
    node->view = (gpuops_view){.size = sizeof node->view,
                               .reshape = !source,
                               .split_axis = -1,
                               .source_count = source != NULL,
                               .sources = source};
    TRY(finish_view(
        &(struct scope){.graph = node->graph, .node = node, .input_names = helper_inputs}));
    *value = share_node(node)[0];
    return GPUOPS_OK;
}

static gpuops_status broadcast_value(const struct node *reader, const gpuops_shape *shape,
                                     struct value **value)
{
    const gpuops_shape *from = &(*value)->shape;
    gpuops_view_source *source = NEW(reader->graph->arena, gpuops_view_source);
    for (int axis = 0; axis < from->rank; axis++)
        source->step[axis][shape->rank - from->rank + axis] = from->extents[axis] != 1;
    return view_value(reader, shape, source, value);
}

gpuops_status port_value(const struct scope *scope, int port, struct value **value)
{
    const struct node *node = scope->node;
    const gpuops_port *wanted = &node->seen.inputs[port];
    TRY(check_input(scope, port));
    *value = cast_value(node, node->inputs[port], wanted->dtype, node->inputs[port]->weak);
    return shapes_equal(&(*value)->shape, &wanted->shape)
               ? GPUOPS_OK
               : broadcast_value(node, &wanted->shape, value);
}
