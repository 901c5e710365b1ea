#include "schedule/expression/program.h"

#include <inttypes.h>

static bool *find_needed(const struct terms *terms, const struct term *result)
{
    bool *needed = NEW_ARRAY(terms->arena, bool, result->id + 1);
    needed[result->id] = true;
    for (int id = result->id; id >= 0; id--) {
        const struct term *term = terms->all.items[id];
        for (int i = 0; needed[id] && i < MAX_ARITY && term->arguments[i]; i++)
            needed[term->arguments[i]->id] = true;
    }
    return needed;
}

static const struct program *list_steps(const struct terms *terms, const struct term *result)
{
    const bool *needed = find_needed(terms, result);
    int *step_of = NEW_ARRAY(terms->arena, int, result->id + 1);
    struct program *program = NEW(terms->arena, struct program);
    LIST(struct step) steps = {0};
    for (int id = 0; id <= result->id; id++) {
        if (!needed[id])
            continue;
        const struct term *term = terms->all.items[id];
        struct step step = {term, .bytes = dtype_info(term->dtype)->bytes};
        for (int i = 0; i < MAX_ARITY && term->arguments[i]; i++)
            step.arguments[step.argument_count++] = step_of[term->arguments[i]->id];
        if (term->arguments[0])
            step.loop = find_host_loop(term->operation, term->dtype, term->arguments[0]->dtype);
        step.offset = (int)round_up(program->element_bytes, step.bytes);
        program->element_bytes = step.offset + step.bytes;
        step_of[id] = steps.count;
        APPEND(terms->arena, steps, step);
    }
    program->steps = steps.items;
    program->step_count = steps.count;
    return program;
}

static int cost_of(const struct term *term)
{
    const struct operation_info *info = operation_info(term->operation);
    const gpuops_dtype dtype = term->arguments[0] ? term->arguments[0]->dtype : term->dtype;
    const bool wide = dtype_info(dtype_info(dtype)->real_type)->bytes == sizeof(f64);
    const bool by_parts = term->operation == OP_ADD || term->operation == OP_SUBTRACT ||
                          term->operation == OP_SCALE || term->operation == OP_ABS2;
    const int complex_factor = kind_of(dtype) != GPUOPS_KIND_COMPLEX ? 1 : by_parts ? 2 : 4;
    return info->cost * complex_factor * (wide ? 2 : 1);
}

static const char *fingerprint_of(struct arena *arena, const struct expression *expression)
{
    struct text text = {.arena = arena};
    text_add(&text, "%d", expression->weak);
    for (int i = 0; i < expression->operand_count; i++)
        text_add(&text, " %d", expression->operand_dtypes[i]);
    for (int i = 0; i < expression->program->step_count; i++) {
        const struct step *step = &expression->program->steps[i];
        uint64_t bits[2];
        memcpy(bits, &step->term->value, sizeof bits);
        text_add(&text, ";%d %d %d %d %d %" PRIx64 " %" PRIx64, step->term->operation,
                 step->term->dtype, step->arguments[0], step->arguments[1], step->arguments[2],
                 bits[0], bits[1]);
    }
    return text_string(&text);
}

const struct expression *expression_of_term(const struct terms *terms, const struct term *result,
                                            bool weak, int operand_count,
                                            const gpuops_dtype *operand_dtypes)
{
    struct expression *expression = NEW(terms->arena, struct expression);
    expression->dtype = result->dtype;
    expression->weak = weak;
    expression->operand_count = operand_count;
    expression->operand_dtypes =
        arena_copy(terms->arena, operand_dtypes, operand_count, sizeof *operand_dtypes);
    expression->program = list_steps(terms, result);
    for (int i = 0; i < expression->program->step_count; i++) {
        const struct term *term = expression->program->steps[i].term;
        expression->cost += cost_of(term);
        if (term->operation == OP_INDEX)
            expression->index_axes |= 1U << term->value.i32;
    }
    expression->fingerprint = fingerprint_of(terms->arena, expression);
    return expression;
}
