/* Writes a program as a device function: a line for each step, calling ops/device/math_*.cl. */
#include "schedule/expression/program.h"

#include <float.h>
#include <inttypes.h>
#include <math.h>
#include <stdio.h>

/* Bit RARE_BITS + dtype asks for a type's rarer functions, and bit RARE_BITS for the casts. */
enum { RARE_BITS = 16 };

struct emitter {
    const struct program *program;
    struct text *source;
    uint32_t dtypes;
    uint32_t factored;
};

static void write_real(struct text *source, double value, gpuops_dtype dtype)
{
    const bool single = dtype == GPUOPS_F32;
    if (value != 0 && (!isfinite(value) || fabs(value) < (single ? FLT_MIN : DBL_MIN))) {
        const union scalar narrow = {.f32 = (f32)value};
        const union scalar wide = {.f64 = value};
        text_add(source,
                 single ? "F32_FROM_BITS(0x%" PRIx64 "U)" : "F64_FROM_BITS(0x%" PRIx64 "UL)",
                 single ? narrow.u32 : wide.u64);
        return;
    }
    char digits[64];
    snprintf(digits, sizeof digits, "%.*g", single ? FLT_DECIMAL_DIG : DBL_DECIMAL_DIG, value);
    /* The locale chooses what lies between the whole part and the fraction. */
    const int whole = (int)strspn(digits, "-0123456789");
    const char *rest = digits + whole + strcspn(digits + whole, "0123456789e");
    text_add(source, "%.*s.%s%s%s", whole, digits, *rest && *rest != 'e' ? "" : "0", rest,
             single ? "F" : "");
}

static void write_constant(struct text *source, const struct term *term)
{
    const gpuops_dtype_info *info = dtype_info(term->dtype);
    if (info->kind == GPUOPS_KIND_COMPLEX) {
        text_add(source, "%s_make(", info->name);
        write_real(source, constant_complex(term).re, info->real_type);
        text_add(source, ", ");
        write_real(source, constant_complex(term).im, info->real_type);
        text_add(source, ")");
    } else if (term->dtype == GPUOPS_F32 || term->dtype == GPUOPS_F64) {
        write_real(source, constant_complex(term).re, term->dtype);
    } else if (constant_integer(term) > INT32_MAX || constant_integer(term) <= INT32_MIN) {
        text_add(source, "(%s)0x%" PRIx64 "UL", info->name, (u64)constant_integer(term));
    } else {
        text_add(source, "%d", (int)constant_integer(term));
    }
}

static void write_value(const struct emitter *emitter, int number)
{
    const struct term *term = emitter->program->steps[number].term;
    if (term->operation == OP_CONSTANT)
        write_constant(emitter->source, term);
    else if (term->operation == OP_OPERAND)
        text_add(emitter->source, "x%d", term->value.i32);
    else
        text_add(emitter->source, "t%d", number);
}

/* Writes the arguments, with `separator` between them. */
static void write_arguments(const struct emitter *emitter, const struct step *step,
                            const char *separator)
{
    for (int i = 0; i < step->argument_count; i++) {
        text_add(emitter->source, "%s", i ? separator : "");
        write_value(emitter, step->arguments[i]);
    }
}

static void write_negated_if(const struct emitter *emitter, int number, bool negated)
{
    const gpuops_dtype dtype = emitter->program->steps[number].term->dtype;
    if (negated)
        text_add(emitter->source, "%s_negate(", dtype_info(dtype)->name);
    write_value(emitter, number);
    text_add(emitter->source, "%s", negated ? ")" : "");
}

static bool is_product(const struct term *term)
{
    return term->operation == OP_MULTIPLY || term->operation == OP_SCALE;
}

static bool is_sum(const struct term *term)
{
    return (term->operation == OP_ADD || term->operation == OP_SUBTRACT) &&
           kind_of(term->dtype) >= GPUOPS_KIND_REAL && term->arguments[0] != term->arguments[1];
}

static bool is_among(const struct term *term, uint32_t operands)
{
    return term->operation == OP_OPERAND && term->value.i32 < 32 && operands >> term->value.i32 & 1;
}

bool expression_is_product(const struct expression *expression)
{
    const struct program *program = expression->program;
    return program->steps[program->step_count - 1].term->operation == OP_MULTIPLY;
}

bool expression_adds_operand(const struct expression *expression, int operand)
{
    for (int i = 0; operand < 32 && i < expression->program->step_count; i++) {
        const struct term *term = expression->program->steps[i].term;
        if (is_sum(term) && (is_among(term->arguments[0], 1U << operand) ||
                             is_among(term->arguments[1], 1U << operand)))
            return true;
    }
    return false;
}

/* Writes a sum or difference with a product in it as one call, and says whether it was one. */
static bool write_multiply_add(const struct emitter *emitter, const struct step *step)
{
    const struct term *term = step->term;
    const bool difference = term->operation == OP_SUBTRACT;
    if (!is_sum(term))
        return false;
    const int side =
        is_product(term->arguments[1]) || is_among(term->arguments[1], emitter->factored);
    const struct step *product = &emitter->program->steps[step->arguments[side]];
    const char *type = dtype_info(term->dtype)->name;
    const bool negated = difference && side == 1;
    if (is_product(product->term)) {
        text_add(emitter->source, "%s_%s_add(", type,
                 operation_info(product->term->operation)->name);
        write_negated_if(emitter, product->arguments[0], negated);
        text_add(emitter->source, ", ");
        write_value(emitter, product->arguments[1]);
    } else if (is_among(product->term, emitter->factored)) {
        text_add(emitter->source, "%1$s_multiply_add(%2$s%3$s(left%4$d), right%4$d", type,
                 negated ? type : "", negated ? "_negate" : "", product->term->value.i32);
    } else {
        return false;
    }
    text_add(emitter->source, ", ");
    write_negated_if(emitter, step->arguments[!side], difference && side == 0);
    text_add(emitter->source, ")");
    return true;
}

static void name_conversion(struct emitter *emitter, gpuops_dtype to, gpuops_dtype from)
{
    const bool truncates = kind_of(from) == GPUOPS_KIND_REAL && kind_of(to) == GPUOPS_KIND_INTEGER;
    const bool has_bits =
        to == GPUOPS_F16 || to == GPUOPS_BF16 || from == GPUOPS_F16 || from == GPUOPS_BF16;
    if (truncates || has_bits || kind_of(to) == GPUOPS_KIND_COMPLEX) {
        emitter->dtypes |= 1U << RARE_BITS;
        text_add(emitter->source, "%s_from_%s", dtype_info(to)->name, dtype_info(from)->name);
    } else {
        text_add(emitter->source, "(%s)", dtype_info(to)->name);
    }
}

static void name_function(struct emitter *emitter, const struct term *term)
{
    const struct operation_info *info = operation_info(term->operation);
    const gpuops_dtype first = term->arguments[0]->dtype;
    if (term->operation == OP_CONVERT) {
        name_conversion(emitter, term->dtype, first);
    } else if (term->operation == OP_COMPLEX) {
        text_add(emitter->source, "%s_make", dtype_info(term->dtype)->name);
    } else {
        text_add(emitter->source, "%s_%s", dtype_info(first)->name, info->name);
        if (term->operation == OP_ROUND_TO_ODD)
            emitter->dtypes |= 1U << RARE_BITS;
        else if (!info->common)
            emitter->dtypes |= 1U << (RARE_BITS + first);
    }
}

static void write_formula(struct emitter *emitter, const struct step *step)
{
    const struct term *term = step->term;
    if (term->operation == OP_INDEX) {
        text_add(emitter->source, "(%s)index%d", dtype_info(term->dtype)->name, term->value.i32);
    } else if (term->operation == OP_SELECT) {
        for (int i = 0; i < step->argument_count; i++) {
            text_add(emitter->source, "%s", i == 1 ? " ? " : i == 2 ? " : " : "");
            write_value(emitter, step->arguments[i]);
        }
    } else if (term->operation != OP_CONVERT && term->arguments[0]->dtype == GPUOPS_BOOL) {
        write_arguments(emitter, step,
                        term->operation == OP_AND  ? " & "
                        : term->operation == OP_OR ? " | "
                                                   : " ^ ");
    } else if (!write_multiply_add(emitter, step)) {
        name_function(emitter, term);
        text_add(emitter->source, "(");
        write_arguments(emitter, step, ", ");
        text_add(emitter->source, ")");
    }
}

static void write_signature(const struct expression *expression, uint32_t factored,
                            const char *name, struct text *source)
{
    const char *separator = "";
    text_add(source, "STAGE %s %s(", dtype_device_name(expression->dtype), name);
    for (int i = 0; i < expression->operand_count; i++, separator = ", ")
        text_add(source,
                 i < 32 && factored >> i & 1 ? "%1$s%2$s left%3$d, %2$s right%3$d"
                                             : "%1$s%2$s x%3$d",
                 separator, dtype_device_name(expression->operand_dtypes[i]), i);
    for (int axis = 0; axis < GPUOPS_MAX_RANK; axis++) {
        if (expression->index_axes >> axis & 1) {
            text_add(source, "%si64 index%d", separator, axis);
            separator = ", ";
        }
    }
    text_add(source, "%s)\n", *separator ? "" : "void");
}

void expression_emit(const struct expression *expression, struct factoring factoring,
                     const char *name, struct text *source, uint32_t *dtypes)
{
    struct emitter emitter = {expression->program, source, 0, factoring.operands};
    write_signature(expression, factoring.operands, name, source);
    text_add(source, "{\n");
    for (int i = 0; i < 32; i++)
        if (factoring.operands >> i & 1)
            text_add(source, "    const %1$s x%2$d = %1$s_multiply(left%2$d, right%2$d);\n",
                     dtype_info(expression->operand_dtypes[i])->name, i);
    for (int number = 0; number < emitter.program->step_count; number++) {
        const struct step *step = &emitter.program->steps[number];
        emitter.dtypes |= 1U << step->term->dtype;
        if (step->term->operation == OP_CONSTANT || step->term->operation == OP_OPERAND)
            continue;
        text_add(source, "    const %s t%d = ", dtype_device_name(step->term->dtype), number);
        write_formula(&emitter, step);
        text_add(source, ";\n");
    }
    text_add(source, "    return ");
    const int last = emitter.program->step_count - 1;
    write_value(&emitter, factoring.result
                              ? emitter.program->steps[last].arguments[factoring.result - 1]
                              : last);
    text_add(source, ";\n}\n");
    *dtypes |= emitter.dtypes;
}

static void include_for_type(gpuops_dtype dtype, bool rare, struct text *source)
{
    const gpuops_dtype_info *info = dtype_info(dtype);
    const gpuops_dtype_info *part = dtype_info(info->real_type);
    const char *const families[] = {NULL, "integer", "real", "complex"};
    text_add(source, "#define MATH_TYPE %s\n#define MATH_BITS %d\n", info->name, 8 * part->bytes);
    if (info->kind == GPUOPS_KIND_INTEGER)
        text_add(source, "#define MATH_SIGNED %d\n", info->is_signed);
    text_add(source, "#include \"math_%s.cl\"\n", families[info->kind]);
    if (rare && dtype == GPUOPS_F32)
        text_add(source, "#include \"math_sine.cl\"\n");
    if (rare && dtype == GPUOPS_U64)
        text_add(source, "#include \"math_philox.cl\"\n");
    if (rare)
        text_add(source, "#include \"math_%s_functions.cl\"\n", families[info->kind]);
    text_add(source, "#undef MATH_TYPE\n#undef MATH_BITS\n#undef MATH_SIGNED\n");
}

void expression_emit_includes(uint32_t dtypes, struct text *source)
{
    const uint32_t both_files = 1U | 1U << RARE_BITS;
    dtypes |= (dtypes >> GPUOPS_C64 & both_files) << GPUOPS_F32;
    dtypes |= (dtypes >> GPUOPS_C128 & both_files) << GPUOPS_F64;
    for (gpuops_dtype dtype = GPUOPS_I32; dtype <= GPUOPS_C128; dtype++)
        if (dtypes >> dtype & 1)
            include_for_type(dtype, dtypes >> (RARE_BITS + dtype) & 1, source);
    if (dtypes >> RARE_BITS & 1)
        text_add(source, "#include \"casts.cl\"\n");
}
