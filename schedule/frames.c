/* Maps between a kernel's rows and positions and the axes of a tensor. */
#include "schedule/groups.h"

#include <stdlib.h>

struct frame axis_frame(struct algebra *algebra, const gpuops_shape *shape)
{
    struct frame frame = {.length = 1};
    for (int axis = 0; axis < shape->rank; axis++)
        frame.axes[axis] = index_variable(algebra, VARIABLE_AXIS + axis, shape->extents[axis]);
    return frame;
}

static gpuops_shape batch_shape(const gpuops_port *port)
{
    gpuops_shape batch = port->shape;
    for (int axis = 0; axis < port->row_rank; axis++)
        batch.extents[port->row_axis + axis] = 1;
    return batch;
}

struct frame port_frame(struct algebra *algebra, const gpuops_port *port)
{
    struct frame frame = {.length = gpuops_row_length(port)};
    const gpuops_shape batch = batch_shape(port);
    index_unflatten(algebra, index_variable(algebra, VARIABLE_ROW, gpuops_row_count(port)),
                    batch.extents, batch.rank, frame.axes);
    index_unflatten(algebra, index_variable(algebra, VARIABLE_POSITION, frame.length),
                    port->shape.extents + port->row_axis, port->row_rank,
                    frame.axes + port->row_axis);
    return frame;
}

void port_coordinates(struct algebra *algebra, const gpuops_port *port,
                      const struct index *const *axes, const struct index **row,
                      const struct index **position)
{
    *row = index_constant(algebra, 0);
    for (int axis = 0; axis < port->shape.rank; axis++)
        if (axis < port->row_axis || axis >= port->row_axis + port->row_rank)
            /* Only a guard may keep the index in range; the remainder shows that it is. */
            *row =
                index_add(algebra, index_remainder(algebra, axes[axis], port->shape.extents[axis]),
                          *row, port->shape.extents[axis]);
    *position = index_flatten(algebra, axes + port->row_axis, port->shape.extents + port->row_axis,
                              port->row_rank);
}

/* A digit of an axis that is also a digit of the row's number. */
struct shared_digit {
    struct digit digit;
    int64_t weight; /* In the row's number. */
    int64_t values; /* That it must be able to take. */
    bool reversed;
    const struct index *value;
};

static int by_weight(const void *a, const void *b)
{
    const struct shared_digit *first = a, *second = b;
    return (first->weight > second->weight) - (first->weight < second->weight);
}

/* Last axis first, and within an axis from the lowest digit up. */
static int by_place(const void *a, const void *b)
{
    const struct digit *first = a, *second = b;
    if (first->variable != second->variable)
        return (int)second->variable - (int)first->variable;
    return (first->unit > second->unit) - (first->unit < second->unit);
}

/* Reads `row` as a number in mixed radix, and gives each digit its radix and its value. */
static bool split_row(struct algebra *algebra, const struct index *row, int64_t row_count,
                      struct shared_digit *digits)
{
    for (int i = 0; i < row->term_count; i++) {
        if (!atom_as_digit(row->terms[i].atom, &digits[i].digit))
            return false;
        digits[i].weight = llabs(row->terms[i].coefficient);
        digits[i].reversed = row->terms[i].coefficient < 0;
        digits[i].values = row->terms[i].atom->high + 1;
    }
    qsort(digits, (size_t)row->term_count, sizeof *digits, by_weight);
    if ((row->term_count ? digits[0].weight : row_count) != 1)
        return false;
    int64_t constant = 0;
    const struct index *rest = index_variable(algebra, VARIABLE_ROW, row_count);
    for (int i = 0; i < row->term_count; i++) {
        const int64_t next = i + 1 < row->term_count ? digits[i + 1].weight : row_count;
        const int64_t radix = next / digits[i].weight;
        if (next % digits[i].weight || radix < digits[i].values ||
            (digits[i].digit.radix && digits[i].digit.radix != radix))
            return false;
        digits[i].digit.radix = radix;
        digits[i].value = index_remainder(algebra, rest, radix);
        rest = index_quotient(algebra, rest, radix);
        if (digits[i].reversed) {
            digits[i].value =
                index_add(algebra, index_constant(algebra, radix - 1), digits[i].value, -1);
            constant += (radix - 1) * digits[i].weight;
        }
    }
    return row->constant == constant;
}

/* The digits that the row leaves open make up the position. With a `position` of 0 this only
 * measures the frame's length. */
static bool fill_frame(struct algebra *algebra, const gpuops_shape *shape,
                       const struct shared_digit *digits, int count, const struct index *position,
                       struct frame *frame)
{
    *frame = (struct frame){.length = 1};
    for (int axis = shape->rank - 1, next = 0; axis >= 0; axis--) {
        const struct index *index = index_constant(algebra, 0);
        for (int64_t covered = 1;; next++) {
            const bool shared =
                next < count && (int)digits[next].digit.variable == VARIABLE_AXIS + axis;
            if (shared && digits[next].digit.unit % covered)
                return false;
            const int64_t gap =
                divide_up(shared ? digits[next].digit.unit : shape->extents[axis], covered);
            index = index_add(algebra, index, index_remainder(algebra, position, gap), covered);
            position = index_quotient(algebra, position, gap);
            frame->length *= gap;
            if (!shared)
                break;
            index = index_add(algebra, index, digits[next].value, digits[next].digit.unit);
            covered = digits[next].digit.unit * digits[next].digit.radix;
        }
        frame->axes[axis] = index;
        frame->guard = guard_range(algebra, frame->guard, index, shape->extents[axis]);
    }
    return true;
}

bool solve_frame(struct algebra *algebra, const gpuops_shape *shape, const struct index *row,
                 int64_t row_count, struct frame *frame)
{
    struct shared_digit *digits = NEW_ARRAY(algebra->arena, struct shared_digit, row->term_count);
    if (!split_row(algebra, row, row_count, digits))
        return false;
    qsort(digits, (size_t)row->term_count, sizeof *digits, by_place);
    return fill_frame(algebra, shape, digits, row->term_count, index_constant(algebra, 0), frame) &&
           fill_frame(algebra, shape, digits, row->term_count,
                      index_variable(algebra, VARIABLE_POSITION, frame->length), frame);
}
