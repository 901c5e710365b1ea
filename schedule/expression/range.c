/* Bounds on integers. They let index arithmetic, which is i64, be done in 32 bits. */
#include "schedule/expression/term.h"

static int64_t magnitude(struct range range)
{
    return greatest(-range.low, range.high);
}

static struct range hull(struct range a, struct range b)
{
    return (struct range){least(a.low, b.low), greatest(a.high, b.high)};
}

static struct range scaled(struct range range, int64_t factor)
{
    return factor < 0 ? (struct range){range.high * factor, range.low * factor}
                      : (struct range){range.low * factor, range.high * factor};
}

static struct range bounds(enum operation operation, struct range a, struct range b, struct range c)
{
    const struct range any_i32 = {INT32_MIN, INT32_MAX};
    switch (operation) {
    case OP_ADD:
        return (struct range){a.low + b.low, a.high + b.high};
    case OP_SUBTRACT:
        return (struct range){a.low - b.high, a.high - b.low};
    case OP_MULTIPLY:
        return hull(scaled(a, b.low), scaled(a, b.high));
    case OP_NEGATE:
    case OP_ABS:
    case OP_FLOOR_DIVIDE:
    case OP_SHIFT_RIGHT:
        return (struct range){-magnitude(a), magnitude(a)};
    case OP_MODULO:
        return hull(b, (struct range){0, 0});
    case OP_MIN:
    case OP_MAX:
        return hull(a, b);
    case OP_SELECT:
        return hull(b, c);
    case OP_AND:
        return b.low >= 0 ? (struct range){0, b.high} : any_i32;
    case OP_OR:
    case OP_XOR:
    case OP_LESS:
    case OP_LESS_EQUAL:
    case OP_EQUAL:
    case OP_NOT_EQUAL:
        return any_i32;
    default:
        return (struct range){INT64_MIN, INT64_MAX};
    }
}

bool range_of(enum operation operation, const struct term *const arguments[MAX_ARITY],
              struct range *range)
{
    struct range given[MAX_ARITY] = {{0}};
    for (int i = 0; i < MAX_ARITY && arguments[i]; i++)
        given[i] = arguments[i]->range;
    *range = bounds(operation, given[0], given[1], given[2]);
    return range->low >= INT32_MIN && range->high <= INT32_MAX;
}
