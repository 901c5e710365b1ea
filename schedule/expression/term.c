#include "schedule/expression/term.h"

#include "schedule/expression/host.h"

static const struct range any_i32 = {INT32_MIN, INT32_MAX};

static const struct term *share(struct terms *terms, const struct term *wanted)
{
    const size_t identity_bytes = offsetof(struct term, id);
    struct term *term = table_find(&terms->known, wanted, identity_bytes);
    if (term)
        return term;
    term = arena_copy(terms->arena, wanted, 1, sizeof *wanted);
    term->id = terms->all.count;
    APPEND(terms->arena, terms->all, term);
    table_put(terms->arena, &terms->known, term, identity_bytes, term);
    return term;
}

static union scalar zero_scalar(void)
{
    return (union scalar){.c128 = {0, 0}};
}

const struct term *term_constant(struct terms *terms, gpuops_dtype dtype, union scalar value)
{
    struct term term = {OP_CONSTANT, dtype, .value = zero_scalar()};
    memcpy(&term.value, &value, dtype_info(dtype)->bytes);
    term.range = (struct range){term.value.i32, term.value.i32};
    return share(terms, &term);
}

const struct term *term_integer(struct terms *terms, gpuops_dtype dtype, exact_integer value)
{
    if (kind_of(dtype) >= GPUOPS_KIND_REAL)
        return term_real(terms, dtype, (double)value);
    union scalar scalar = zero_scalar();
    if (dtype == GPUOPS_BOOL)
        scalar.u8 = value != 0;
    else if (dtype_info(dtype)->bytes == sizeof(u32))
        scalar.u32 = (u32)value;
    else
        scalar.u64 = (u64)value;
    return term_constant(terms, dtype, scalar);
}

const struct term *term_real(struct terms *terms, gpuops_dtype dtype, double value)
{
    union scalar scalar = zero_scalar();
    if (dtype_info(dtype)->real_type == GPUOPS_F32)
        scalar.c64.re = (f32)value;
    else
        scalar.c128.re = value;
    return term_constant(terms, dtype, scalar);
}

static struct term leaf(enum operation operation, gpuops_dtype dtype, int number)
{
    struct term term = {operation, dtype, .value = zero_scalar(), .varies = true, .range = any_i32};
    term.value.i32 = number;
    return term;
}

const struct term *term_operand(struct terms *terms, int operand, gpuops_dtype dtype, bool varies)
{
    struct term term = leaf(OP_OPERAND, dtype, operand);
    term.varies = varies;
    return share(terms, &term);
}

const struct term *term_index(struct terms *terms, int axis, int64_t extent)
{
    struct term term = leaf(OP_INDEX, extent <= INT32_MAX ? GPUOPS_I32 : GPUOPS_I64, axis);
    term.range = (struct range){0, extent};
    return term_cast(terms, share(terms, &term), GPUOPS_I64);
}

const struct term *term_plain(struct terms *terms, enum operation operation, gpuops_dtype dtype,
                              const struct term *const arguments[MAX_ARITY])
{
    struct term term = {operation, dtype, .value = zero_scalar()};
    const void *values[MAX_ARITY] = {0};
    bool constant = true;
    for (int i = 0; i < operation_info(operation)->arity; i++) {
        term.arguments[i] = arguments[i];
        term.varies |= arguments[i]->varies;
        constant &= arguments[i]->operation == OP_CONSTANT;
        values[i] = &arguments[i]->value;
    }
    if (constant) {
        find_host_loop(operation, dtype, arguments[0]->dtype)(1, &term.value, values);
        return term_constant(terms, dtype, term.value);
    }
    if (dtype != GPUOPS_I32 || !range_of(operation, arguments, &term.range))
        term.range = any_i32;
    return share(terms, &term);
}

exact_integer constant_integer(const struct term *constant)
{
    switch (constant->dtype) {
    case GPUOPS_I8:
        return constant->value.i8;
    case GPUOPS_BOOL:
    case GPUOPS_U8:
        return constant->value.u8;
    case GPUOPS_I16:
        return constant->value.i16;
    case GPUOPS_I32:
        return constant->value.i32;
    case GPUOPS_U32:
        return constant->value.u32;
    case GPUOPS_I64:
        return constant->value.i64;
    case GPUOPS_U64:
        return constant->value.u64;
    default:
        return constant->value.u16;
    }
}

c128 constant_complex(const struct term *constant)
{
    const c64 narrow = constant->value.c64;
    return dtype_info(constant->dtype)->real_type == GPUOPS_F32 ? (c128){narrow.re, narrow.im}
                                                                : constant->value.c128;
}
