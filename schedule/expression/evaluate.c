/* Runs a program on the host, a step at a time over blocks that stay in the first-level cache. */
#include "schedule/expression/program.h"

enum {
    SCRATCH_BYTES = MAX_PROGRAM_STEPS * sizeof(union scalar),
    CACHED_BYTES = 24576,
    LONGEST_BLOCK = 1024,
    VECTOR_ELEMENTS = 32,
};

enum state {
    VARIES,
    UNIFORM,  /* It has one value along the strip, in the first element of its block. */
    REPEATED, /* The same, in every element. */
    IN_PLACE, /* An operand that loops can read where it is. */
};

struct evaluation {
    const struct program *program;
    const struct strip *operands;
    const int64_t *first_index;
    int moving_axis;
    int64_t block_length;
    int64_t done; /* Elements before this block. */
    char *scratch;
    uint8_t *states;
};

static inline void copy_elements(char *to, int64_t to_step, const char *from, int64_t from_step,
                                 int64_t count, int bytes)
{
    if (to_step == 1 && from_step == 0) {
        union scalar value;
        memcpy(&value, from, bytes);
        EACH (i, count)
            memcpy(to + i * bytes, &value, bytes);
        return;
    }
#pragma GCC unroll 4
    for (int64_t i = 0; i < count; i++)
        memcpy(to + i * to_step * bytes, from + i * from_step * bytes, bytes);
}

void strip_copy(struct strip to, struct strip from, int64_t count, int bytes)
{
    /* A constant size lets each memcpy be one move. */
    if (to.step == 1 && from.step == 1)
        memmove(to.data, from.data, count * bytes);
    else if (bytes == sizeof(u8))
        copy_elements(to.data, to.step, from.data, from.step, count, sizeof(u8));
    else if (bytes == sizeof(u16))
        copy_elements(to.data, to.step, from.data, from.step, count, sizeof(u16));
    else if (bytes == sizeof(u32))
        copy_elements(to.data, to.step, from.data, from.step, count, sizeof(u32));
    else if (bytes == sizeof(u64))
        copy_elements(to.data, to.step, from.data, from.step, count, sizeof(u64));
    else
        copy_elements(to.data, to.step, from.data, from.step, count, sizeof(c128));
}

static bool is_packed(struct strip strip, int bytes)
{
    return strip.step == 1 && !((uintptr_t)strip.data & (bytes - 1));
}

static struct strip skip(struct strip strip, int64_t count, int bytes)
{
    return (struct strip){(char *)strip.data + count * strip.step * bytes, strip.step};
}

static struct strip block_of(const struct evaluation *evaluation, int number)
{
    const struct step *step = &evaluation->program->steps[number];
    if (evaluation->states[number] == IN_PLACE)
        return skip(evaluation->operands[step->term->value.i32], evaluation->done, step->bytes);
    return (struct strip){evaluation->scratch + step->offset * evaluation->block_length, 1};
}

static void count_from(int64_t first, int64_t count, gpuops_dtype dtype, void *result)
{
    if (dtype == GPUOPS_I32) {
        const i32 start = (i32)first;
        const i32 length = (i32)count;
#pragma omp simd
        for (i32 i = 0; i < length; i++)
            ((i32 *)result)[i] = start + i;
    } else {
        EACH (i, count)
            ((i64 *)result)[i] = first + i;
    }
}

static void compute(const struct evaluation *evaluation, const struct step *step, int64_t count,
                    struct strip block)
{
    const struct term *term = step->term;
    const int number = term->value.i32;
    if (step->loop) {
        const void *arguments[MAX_ARITY];
        for (int i = 0; i < step->argument_count; i++)
            arguments[i] = block_of(evaluation, step->arguments[i]).data;
        step->loop(count, block.data, arguments);
    } else if (term->operation == OP_OPERAND) {
        strip_copy(block, skip(evaluation->operands[number], evaluation->done, step->bytes), count,
                   step->bytes);
    } else if (term->operation == OP_INDEX) {
        const int64_t moved = number == evaluation->moving_axis ? evaluation->done : 0;
        count_from(evaluation->first_index[number] + moved, count, term->dtype, block.data);
    } else {
        memcpy(block.data, &term->value, step->bytes);
    }
}

static enum state first_state(const struct evaluation *evaluation, const struct step *step)
{
    const int number = step->term->value.i32;
    if (step->term->operation == OP_INDEX)
        return number == evaluation->moving_axis ? VARIES : UNIFORM;
    if (step->term->operation == OP_OPERAND) {
        const struct strip operand = evaluation->operands[number];
        return !operand.step ? UNIFORM : is_packed(operand, step->bytes) ? IN_PLACE : VARIES;
    }
    for (int i = 0; i < step->argument_count; i++) {
        const enum state state = evaluation->states[step->arguments[i]];
        if (state == VARIES || state == IN_PLACE)
            return VARIES;
    }
    return UNIFORM;
}

/* Computes once whatever is the same for the whole strip. */
static void compute_uniform_steps(const struct evaluation *evaluation, int64_t count)
{
    const struct step *steps = evaluation->program->steps;
    for (int number = 0; number < evaluation->program->step_count; number++) {
        const struct step *step = &steps[number];
        const enum state state = evaluation->states[number] = first_state(evaluation, step);
        if (state == UNIFORM)
            compute(evaluation, step, 1, block_of(evaluation, number));
        for (int i = 0; state == VARIES && i < step->argument_count; i++) {
            const int argument = step->arguments[i];
            if (evaluation->states[argument] != UNIFORM)
                continue;
            const struct strip block = block_of(evaluation, argument);
            strip_copy(block, (struct strip){block.data, 0}, count, steps[argument].bytes);
            evaluation->states[argument] = REPEATED;
        }
    }
}

static void compute_block(const struct evaluation *evaluation, int64_t count, struct strip result)
{
    const struct step *steps = evaluation->program->steps;
    const int last = evaluation->program->step_count - 1;
    for (int number = 0; number < last; number++)
        if (evaluation->states[number] == VARIES)
            compute(evaluation, &steps[number], count, block_of(evaluation, number));
    struct strip block = block_of(evaluation, last);
    if (evaluation->states[last] == VARIES) {
        const bool direct = !steps[last].loop ? steps[last].term->operation == OP_OPERAND
                                              : is_packed(result, steps[last].bytes);
        compute(evaluation, &steps[last], count, direct ? result : block);
        if (direct)
            return;
    }
    block.step = evaluation->states[last] != UNIFORM;
    strip_copy(result, block, count, steps[last].bytes);
}

static int64_t longest_block(const struct program *program)
{
    const int cached = CACHED_BYTES / VECTOR_ELEMENTS / program->element_bytes * VECTOR_ELEMENTS;
    return cached ? least(cached, LONGEST_BLOCK)
                  : least(SCRATCH_BYTES / program->element_bytes, VECTOR_ELEMENTS);
}

void expression_evaluate(const struct expression *expression, int64_t count,
                         const struct strip *operands, const int64_t *first_index, int moving_axis,
                         struct strip result)
{
    _Alignas(64) char scratch[SCRATCH_BYTES];
    uint8_t states[MAX_PROGRAM_STEPS];
    const struct program *program = expression->program;
    const int64_t length = longest_block(program);
    memset(states, VARIES, program->step_count);
    const int result_bytes = program->steps[program->step_count - 1].bytes;
    struct evaluation evaluation = {program, operands, first_index, moving_axis,
                                    length,  0,        scratch,     states};
    if (count > 0)
        compute_uniform_steps(&evaluation, least(count, length));
    for (; evaluation.done < count; evaluation.done += length)
        compute_block(&evaluation, least(count - evaluation.done, length),
                      skip(result, evaluation.done, result_bytes));
}
