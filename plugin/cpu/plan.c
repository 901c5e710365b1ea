/* Orders the nodes, constants first, and gives each value a place. */
#include "plugin/cpu/plan.h"

struct builder {
    struct planner planner; /* First, so that `new_place` can cast back. */
    struct typed_graph *graph;
    bool *constant;    /* For each value. */
    int *first_output; /* For each value, 1 + the first of the graph's outputs that it is, or 0. */
    int *next_output;  /* For each output, the same for the next with its value. */
    LIST(struct buffer *) buffers;
    int time;           /* The nodes added so far. */
    int first_run_time; /* 0 until the work on constants has been added. */
};

void add_work(struct planner *planner, const struct work *work)
{
    const struct cpu_step step = {planner->node, work, NULL};
    if (work)
        APPEND(planner->arena, planner->plan->steps, step);
}

void add_copy(struct planner *planner, const struct value *value, struct place to)
{
    const struct sweep_request request = {
        value->shape, expression_cast(planner->arena, value->dtype, value->dtype),
        &planner->places[value->id], .result = to};
    add_work(planner, plan_sweep(planner->arena, &request));
}

static struct place terminal_place(const struct builder *builder, enum area area, int number)
{
    const struct terminal *terminal = area == AREA_INPUT ? &builder->graph->inputs.items[number]
                                                         : &builder->graph->outputs.items[number];
    struct place place = {NEW(builder->planner.arena, struct buffer),
                          .bytes = dtype_info(terminal->value->dtype)->bytes};
    *place.buffer = (struct buffer){area, .terminal = number};
    for (int axis = 0; axis < terminal->value->shape.rank; axis++)
        place.strides[axis] =
            terminal->value->shape.extents[axis] > 1 ? terminal->strides[axis] : 0;
    return place;
}

struct place new_place(struct planner *planner, const struct value *value)
{
    struct builder *builder = (struct builder *)planner;
    struct place place = {NEW(builder->planner.arena, struct buffer),
                          .bytes = dtype_info(value->dtype)->bytes};
    place.buffer->area = AREA_WORKSPACE;
    place.buffer->item = (struct packed_item){shape_elements(&value->shape) * place.bytes,
                                              builder->time, builder->time, 0};
    shape_row_major_strides(&value->shape, place.strides);
    APPEND(builder->planner.arena, builder->buffers, place.buffer);
    return place;
}

/* A result goes straight to an output of the graph when it can. */
static struct place result_place(struct builder *builder, const struct value *value)
{
    const int output = builder->first_output[value->id] - 1;
    if (output < 0 || builder->constant[value->id])
        return new_place(&builder->planner, value);
    const struct place place = terminal_place(builder, AREA_OUTPUT, output);
    const bool reshapes = value->producer->kind == NODE_VIEW && value->producer->view.reshape;
    if ((reshapes || value->producer->loop) && !place_is_row_major(&place, &value->shape))
        return new_place(&builder->planner, value);
    builder->first_output[value->id] = builder->next_output[output];
    return place;
}

static void note_use(const struct builder *builder, const struct value *value)
{
    struct buffer *buffer = builder->planner.places[value->id].buffer;
    buffer->item.last_step = builder->time;
    if (buffer->area == AREA_WORKSPACE && buffer->item.first_step < builder->first_run_time)
        buffer->area = AREA_KEPT;
}

static void copy_to_outputs(struct builder *builder, const struct value *value)
{
    for (int *link = &builder->first_output[value->id]; *link;) {
        const int output = *link - 1;
        note_use(builder, value);
        add_copy(&builder->planner, value, terminal_place(builder, AREA_OUTPUT, output));
        *link = builder->next_output[output];
    }
}

static void add_element(struct planner *planner, const struct node *node)
{
    const struct value *output = node->outputs[0];
    struct place *operands =
        NEW_ARRAY(planner->arena, struct place, node->expression->operand_count);
    for (int i = 0; i < node->expression->operand_count; i++)
        operands[i] = place_broadcast(planner->places[node->inputs[i]->id], &node->inputs[i]->shape,
                                      &output->shape);
    const struct sweep_request request = {output->shape, node->expression, operands,
                                          .result = planner->places[output->id]};
    add_work(planner, plan_sweep(planner->arena, &request));
}

static gpuops_status compute_outputs(struct builder *builder, struct node *node)
{
    struct planner *planner = &builder->planner;
    if (node->kind == NODE_VIEW && alias_view(planner, node))
        return GPUOPS_OK;
    for (int i = 0; i < node->seen.output_count; i++)
        if (node->outputs[i])
            planner->places[node->outputs[i]->id] = result_place(builder, node->outputs[i]);
    const struct work *work = NULL;
    if (node->kind == NODE_ELEMENT)
        add_element(planner, node);
    else if (node->kind == NODE_VIEW)
        add_view(planner, node);
    else if (node->loop)
        TRY(add_loop(planner, node));
    else
        TRY(plan_rows(node, planner->places, &work));
    add_work(planner, work);
    return GPUOPS_OK;
}

static gpuops_status add_node(struct builder *builder, struct node *node)
{
    builder->planner.node = node;
    builder->time++;
    for (int i = 0; i < node->seen.input_count; i++)
        if (node->inputs[i])
            note_use(builder, node->inputs[i]);
    TRY(compute_outputs(builder, node));
    for (int i = 0; builder->first_run_time && i < node->seen.output_count; i++)
        if (node->outputs[i])
            copy_to_outputs(builder, node->outputs[i]);
    const struct cpu_step end = {.node = node};
    APPEND(builder->planner.arena, builder->planner.plan->steps, end);
    return GPUOPS_OK;
}

/* An output that is made from nothing is written on each run: keeping it would save only a copy. */
static bool mark_if_constant(struct builder *builder, const struct node *node)
{
    bool constant = node->seen.input_count || node->kind != NODE_ELEMENT ||
                    !builder->first_output[node->outputs[0]->id];
    for (int i = 0; i < node->seen.input_count; i++)
        constant &= !node->inputs[i] || builder->constant[node->inputs[i]->id];
    for (int i = 0; i < node->seen.output_count; i++)
        if (node->outputs[i])
            builder->constant[node->outputs[i]->id] = constant;
    return constant;
}

static gpuops_status add_nodes(struct builder *builder)
{
    const struct typed_graph *graph = builder->graph;
    LIST(struct node *) each_run = {0};
    for (int i = 0; i < graph->nodes.count; i++) {
        if (mark_if_constant(builder, graph->nodes.items[i]))
            TRY(add_node(builder, graph->nodes.items[i]));
        else
            APPEND(graph->arena, each_run, graph->nodes.items[i]);
    }
    builder->planner.plan->prepare_count = builder->planner.plan->steps.count;
    builder->first_run_time = ++builder->time;
    for (int i = 0; i < each_run.count; i++)
        TRY(add_node(builder, each_run.items[i]));
    builder->planner.node = NULL;
    for (int i = 0; i < graph->outputs.count; i++)
        copy_to_outputs(builder, graph->outputs.items[i].value);
    return GPUOPS_OK;
}

static int64_t pack_area(const struct builder *builder, enum area area)
{
    struct buffer *const *buffers = builder->buffers.items;
    struct packed_item *items =
        NEW_ARRAY(builder->planner.arena, struct packed_item, builder->buffers.count);
    for (int i = 0; i < builder->buffers.count; i++)
        if (buffers[i]->area == area)
            items[i] = area == AREA_KEPT ? (struct packed_item){.bytes = buffers[i]->item.bytes}
                                         : buffers[i]->item;
    const int64_t bytes = pack_items(builder->planner.arena, items, builder->buffers.count);
    for (int i = 0; i < builder->buffers.count; i++)
        if (buffers[i]->area == area)
            buffers[i]->item.offset = items[i].offset;
    return bytes;
}

static void place_terminals(struct builder *builder)
{
    const struct typed_graph *graph = builder->graph;
    for (int i = 0; i < graph->inputs.count; i++) {
        const struct terminal *input = &graph->inputs.items[i];
        builder->planner.places[input->value->id] = terminal_place(builder, AREA_INPUT, i);
        builder->constant[input->value->id] = input->constant;
    }
    for (int i = graph->outputs.count - 1; i >= 0; i--) {
        int *first = &builder->first_output[graph->outputs.items[i].value->id];
        builder->next_output[i] = *first;
        *first = i + 1;
    }
}

gpuops_status cpu_plan_build(struct typed_graph *graph, const struct cpu_plan **plan,
                             struct error *error)
{
    graph_outline(graph, false);
    struct arena *arena = graph->arena;
    struct cpu_plan *built = NEW(arena, struct cpu_plan);
    struct builder builder = {
        {arena, built, NEW_ARRAY(arena, struct place, graph->values.count), NULL},
        graph,
        .constant = NEW_ARRAY(arena, bool, graph->values.count),
        .first_output = NEW_ARRAY(arena, int, graph->values.count),
        .next_output = NEW_ARRAY(arena, int, graph->outputs.count),
    };
    graph->error = error;
    place_terminals(&builder);
    TRY(add_nodes(&builder));
    built->workspace_bytes = pack_area(&builder, AREA_WORKSPACE);
    built->kept_bytes = pack_area(&builder, AREA_KEPT);
    *plan = built;
    return GPUOPS_OK;
}

int64_t cpu_plan_workspace_bytes(const struct cpu_plan *plan)
{
    return plan->workspace_bytes;
}
