/* The nodes that the transforms' expansions are written with. */
#include "ops/transform/transform.h"

#include <inttypes.h>

struct line start_line(gpuops_node *node, const struct transform *transform)
{
    return (struct line){node, node->inputs->shape, transform->axis - node->inputs->shape.rank,
                         transform->wide ? "c128" : "c64", GPUOPS_OK};
}

void add_map(struct line *line, const char *to, const char *expression)
{
    ADD_NODE(line, "{'op':'map','expr':'%s','out':'%s'}", expression, to);
}

void add_table(struct line *line, const char *to, int64_t length, const char *expression)
{
    gpuops_shape shape = {-line->axis, {length}};
    for (int axis = 1; axis < shape.rank; axis++)
        shape.extents[axis] = 1;
    ADD_NODE(line, "{'op':'map','expr':'%s','shape':%s,'dtype':'%s','out':'%s'}", expression,
             line->node->services->list_text(line->node, &shape), line->complex_type, to);
}

void add_take(struct line *line, const char *to, const char *from, int64_t first, int64_t count,
              int64_t step)
{
    const int64_t stop = first + count * step;
    ADD_NODE(line,
             "{'op':'slice','in':'%s','axis':%d,'start':%" PRId64 ",'step':%" PRId64
             "%s,'out':'%s'}",
             from, line->axis, first, step,
             count && stop < 0 ? "" : LINE_TEXT(line, ",'stop':%" PRId64, stop), to);
}

void add_pad(struct line *line, const char *to, const char *from, int64_t before, int64_t after)
{
    ADD_NODE(line,
             "{'op':'pad','in':'%s','axis':%d,'before':%" PRId64 ",'after':%" PRId64 ",'out':'%s'}",
             from, line->axis, before, after, to);
}

void add_concat(struct line *line, const char *to, const char *front, const char *back)
{
    ADD_NODE(line, "{'op':'concat','in':['%s','%s'],'axis':%d,'out':'%s'}", front, back, line->axis,
             to);
}

void add_interleave(struct line *line, const char *to, const char *even, const char *odd,
                    int64_t length)
{
    gpuops_shape shape = line->shape;
    shape.extents[shape.rank + line->axis] = length + length % 2;
    ADD_NODE(line, "{'op':'stack','in':['%s','%s'],'axis':%d,'out':'pairs'}", even, odd,
             line->axis);
    ADD_NODE(line, "{'op':'reshape','in':'pairs','shape':%s,'out':'pairs'}",
             line->node->services->list_text(line->node, &shape));
    add_take(line, to, "pairs", 0, length, 1);
}

void add_transform(struct line *line, const char *to, const char *op, const char *from,
                   int64_t length)
{
    ADD_NODE(line, "{'op':'%s','in':'%s','axis':%d,'n':%" PRId64 ",'norm':'%s','out':'%s'}", op,
             from, line->axis, length, op[0] == 'i' ? "forward" : "backward", to);
}
