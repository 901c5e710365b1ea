/* The table that ops call back through, and its small services. */
#include "schedule/graph/inference.h"
#include "schedule/schedule.h"

#include <inttypes.h>

static struct site seen_site(const gpuops_node *node)
{
    return node_site((const struct node *)node);
}

static gpuops_status fail(gpuops_node *node, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    fail_with_list(seen_site(node).error, GPUOPS_INVALID, seen_site(node).place, format, arguments);
    va_end(arguments);
    return GPUOPS_INVALID;
}

static void *allocate(gpuops_node *node, size_t bytes)
{
    enum { ALIGNED_FROM_BYTES = 64 };
    return arena_allocate(seen_site(node).arena,
                          bytes < ALIGNED_FROM_BYTES ? ALIGNED_FROM_BYTES : bytes, 1);
}

static int64_t tuning(const gpuops_node *node, const char *name, int64_t usual)
{
    return graph_tuning(((const struct node *)node)->graph, name, usual);
}

static const struct setting *setting_of(const gpuops_node *node, const char *parameter)
{
    static const struct setting none;
    const struct setting *setting = find_parameter(node, parameter)->setting;
    return setting ? setting : &none;
}

static bool given(const gpuops_node *node, const char *parameter)
{
    return find_parameter(node, parameter)->given;
}

static int64_t integer(const gpuops_node *node, const char *parameter)
{
    return find_parameter(node, parameter)->integers.extents[0];
}

static double number(const gpuops_node *node, const char *parameter)
{
    const struct setting *setting = setting_of(node, parameter);
    return setting->terms.count ? (double)integer(node, parameter) : setting->number;
}

static const char *text(const gpuops_node *node, const char *parameter)
{
    return setting_of(node, parameter)->text;
}

static gpuops_dtype dtype(const gpuops_node *node, const char *parameter)
{
    return setting_of(node, parameter)->dtype;
}

static gpuops_shape integers(const gpuops_node *node, const char *parameter, bool *ellipsis)
{
    if (ellipsis)
        *ellipsis = setting_of(node, parameter)->ellipsis;
    return find_parameter(node, parameter)->integers;
}

static gpuops_status resolve_axis(gpuops_node *node, int64_t axis, int32_t rank, int32_t *resolved)
{
    if (rank < 1)
        return REFUSE_AT(seen_site(node),
                         "there is no axis %" PRId64 " in a scalar; reshape it to [1]", axis);
    if (axis < -rank || axis >= rank)
        return REFUSE_AT(seen_site(node),
                         "there is no axis %" PRId64 " in a tensor of rank %d; use %d to %d", axis,
                         rank, -rank, rank - 1);
    *resolved = (int32_t)(axis < 0 ? axis + rank : axis);
    return GPUOPS_OK;
}

static int64_t extent_from_end(const gpuops_shape *shape, int position)
{
    return position <= shape->rank ? shape->extents[shape->rank - position] : 1;
}

static gpuops_status broadcast(gpuops_node *node, gpuops_shape *shape, const gpuops_shape *other)
{
    const struct site site = seen_site(node);
    gpuops_shape joined = {.rank = (int32_t)greatest(shape->rank, other->rank)};
    for (int position = 1; position <= joined.rank; position++) {
        const int64_t a = extent_from_end(shape, position);
        const int64_t b = extent_from_end(other, position);
        if (a != b && a != 1 && b != 1)
            return REFUSE_AT(site,
                             "shapes %s and %s do not broadcast: axis %d is %" PRId64
                             " in one and %" PRId64 " in the other",
                             shape_text(site.arena, shape), shape_text(site.arena, other),
                             -position, a, b);
        joined.extents[joined.rank - position] = a == 1 ? b : a;
    }
    TRY(check_shape(site, "the result", &joined));
    *shape = joined;
    return GPUOPS_OK;
}

static gpuops_dtype raise_kind(struct operand_type type, gpuops_kind kind)
{
    const gpuops_dtype_info *info = dtype_info(type.dtype);
    if (info->kind >= kind)
        return type.dtype;
    if (kind == GPUOPS_KIND_INTEGER)
        return GPUOPS_I64;
    if (kind == GPUOPS_KIND_REAL)
        return type.weak ? GPUOPS_F64 : GPUOPS_F32;
    return type.weak ? GPUOPS_C128 : info->complex_type;
}

static gpuops_status common_dtype(gpuops_node *node, int32_t first, int32_t count, gpuops_kind kind,
                                  gpuops_dtype *common)
{
    struct operand_type joined = {GPUOPS_NO_DTYPE, false};
    for (int i = first; i < first + count && i < node->input_count; i++) {
        if (!node->inputs[i].bound)
            continue;
        const struct operand_type type = {dtype_info(node->inputs[i].dtype)->widened,
                                          node->inputs[i].weak};
        const struct operand_type promoted = joined.dtype ? promote_types(joined, type) : type;
        if (!promoted.dtype)
            return REFUSE_AT(seen_site(node), "no type holds both %s and %s; cast one with a map",
                             dtype_info(joined.dtype)->name, dtype_info(type.dtype)->name);
        joined = promoted;
    }
    if (!joined.dtype)
        return REFUSE_AT(seen_site(node), "%s has no input to take a type from", node->op);
    *common = result_dtype(((const struct node *)node)->graph, raise_kind(joined, kind));
    return GPUOPS_OK;
}

static const char *list_text(gpuops_node *node, const gpuops_shape *list)
{
    return shape_text(seen_site(node).arena, list);
}

static const char *format_text(gpuops_node *node, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    const char *formatted = arena_format_list(seen_site(node).arena, format, arguments);
    va_end(arguments);
    return formatted;
}

static void evaluate(const gpuops_function *function, int64_t count, const void *const *arguments,
                     void *result)
{
    const struct expression *expression = (const struct expression *)function;
    struct strip operands[FUNCTION_MAX_VARIABLES];
    for (int i = 0; i < expression->operand_count; i++)
        operands[i] = (struct strip){(void *)arguments[i], 1};
    expression_evaluate(expression, count, operands, NULL, 0, (struct strip){result, 1});
}

const gpuops_services node_services = {
    .size = sizeof node_services,
    .fail = fail,
    .allocate = allocate,
    .dtype_info = dtype_info,
    .tuning = tuning,
    .given = given,
    .integer = integer,
    .number = number,
    .text = text,
    .dtype = dtype,
    .integers = integers,
    .resolve_axis = resolve_axis,
    .broadcast = broadcast,
    .common_dtype = common_dtype,
    .define_element = service_define_element,
    .define_view = service_define_view,
    .compile = service_compile,
    .expand = service_expand,
    .list_text = list_text,
    .evaluate = evaluate,
    .define = stage_define,
    .define_function = stage_define_function,
    .add_table = stage_add_table,
    .add_number = stage_add_number,
    .add_state = stage_add_state,
    .add_status = stage_add_status,
    .format = format_text,
    .define_whole = service_define_whole,
    .claim_input = service_claim_input,
    .take_scratch = steps_take_scratch,
    .take_state = steps_take_state,
    .take_status = steps_take_status,
    .add_launch = steps_add_launch,
    .add_gemm = steps_add_gemm,
    .add_mark = steps_add_mark,
    .add_wait = steps_add_wait,
    .add_repeat = steps_add_repeat,
};
