/* A `repeat` runs its body's plan once a step. Each carried tensor goes back and forth between the
 * loop's result and a spare, so as to end in the result. */
#include "plugin/cpu/plan.h"

static struct place *state_before(const struct cpu_loop *loop, int tensor, int64_t step)
{
    return (loop->node->loop->times - step) % 2 ? &loop->spares[tensor] : &loop->results[tensor];
}

static struct place take_bytes(struct planner *planner, int64_t bytes)
{
    return new_place(planner, &(struct value){.dtype = GPUOPS_U8, .shape = {1, {bytes}}});
}

gpuops_status add_loop(struct planner *planner, const struct node *node)
{
    struct typed_graph *body = node->loop->body;
    struct cpu_loop *loop = NEW(planner->arena, struct cpu_loop);
    loop->node = node;
    loop->inputs = NEW_ARRAY(planner->arena, struct place, node->seen.input_count);
    loop->results = NEW_ARRAY(planner->arena, struct place, node->seen.output_count);
    loop->spares = NEW_ARRAY(planner->arena, struct place, node->loop->carry_count);
    for (int i = 0; i < node->seen.output_count; i++)
        loop->results[i] = planner->places[node->outputs[i]->id];
    for (int i = 0; i < node->loop->carry_count; i++) {
        loop->spares[i] = new_place(planner, node->outputs[i]);
        add_copy(planner, node->inputs[i], *state_before(loop, i, 0));
    }
    for (int i = node->loop->carry_count; i < node->seen.input_count; i++) {
        loop->inputs[i] = planner->places[node->inputs[i]->id];
        body->inputs.items[i].constant = false;
        for (int axis = 0; axis < node->inputs[i]->shape.rank; axis++)
            body->inputs.items[i].strides[axis] = loop->inputs[i].strides[axis];
    }
    TRY(cpu_plan_build(body, &loop->plan, node->graph->error));
    loop->workspace = take_bytes(planner, loop->plan->workspace_bytes);
    loop->addresses =
        take_bytes(planner, (body->inputs.count + body->outputs.count) * (int64_t)sizeof(void *));
    APPEND(planner->arena, planner->plan->steps, ((struct cpu_step){node, .loop = loop}));
    return GPUOPS_OK;
}

struct memory enter_step(const struct cpu_loop *loop, const struct memory *outer, int64_t *step,
                         struct cpu_call *call)
{
    const struct typed_graph *body = loop->node->loop->body;
    const int carried = loop->node->loop->carry_count, counter = body->inputs.count - 1;
    void **inputs = (void **)place_address(&loop->addresses, outer, 0);
    void **outputs = inputs + body->inputs.count;
    for (int i = 0; i < counter; i++)
        inputs[i] =
            place_address(i < carried ? state_before(loop, i, *step) : &loop->inputs[i], outer, 0);
    inputs[counter] = step;
    for (int i = 0; i < body->outputs.count; i++)
        outputs[i] =
            i < carried
                ? place_address(state_before(loop, i, *step + 1), outer, 0)
                : place_address(&loop->results[i], outer,
                                *step * shape_elements(&body->outputs.items[i].value->shape));
    *call = (struct cpu_call){.inputs = inputs, .outputs = outputs};
    return (struct memory){call, place_address(&loop->workspace, outer, 0), NULL};
}
