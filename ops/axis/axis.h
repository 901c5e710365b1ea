/* What ops that move elements along one axis share: their ports' shapes, and their stages' fit. */
#ifndef GPUOPS_OPS_AXIS_H
#define GPUOPS_OPS_AXIS_H

#include "gpuops_op.h"
#include "ops/host/integers.h"

#include <string.h>

/* The batch axes of a node, and the place of its "axis" among them. */
struct batch {
    gpuops_shape shape; /* With extent 1 along the axis. */
    int32_t axis;
};

/* Broadcasts the bound inputs, but for their lengths along the axis. */
gpuops_status batch_of_inputs(gpuops_node *node, struct batch *batch);
/* The same for inputs that broadcast along the axis too, to `length`. */
gpuops_status batch_of_equal_inputs(gpuops_node *node, struct batch *batch, int64_t *length);
/* The extent of a shape, aligned at its end, along the batch's axis; 1 if it has no such axis. */
int64_t batch_length(const struct batch *batch, const gpuops_shape *shape);
gpuops_shape batch_shape(const struct batch *batch, int64_t length);
/* Gives the port a row of `length` for each problem. */
void batch_set_rows(const struct batch *batch, gpuops_port *port, gpuops_dtype dtype,
                    int64_t length);
/* Gives the port one i64 for each problem, without the axis. */
void batch_set_counts(const struct batch *batch, gpuops_port *port);

/* Makes the whole of a port one row, for all problems. */
static inline void make_common(gpuops_port *port)
{
    port->row_axis = 0;
    port->row_rank = port->shape.rank;
    port->common = true;
}

/* Each adds a node to an expansion. */
gpuops_status expand_map(gpuops_node *node, const char *formula, gpuops_dtype dtype,
                         const char *to);
gpuops_status expand_reshape(gpuops_node *node, const char *from, gpuops_shape shape,
                             const char *to);
/* Pads the tensor's `axis` to whole chunks of `length`, and splits it into them. */
gpuops_status expand_chunks(gpuops_node *node, const char *from, gpuops_shape shape, int32_t axis,
                            int64_t length, const char *to);

/* The narrowest type for the numbers from -1 to `most`. */
static inline gpuops_dtype position_dtype(int64_t most)
{
    return most < INT32_MAX ? GPUOPS_I32 : GPUOPS_I64;
}

static inline int64_t read_position(gpuops_dtype dtype, const void *positions, int64_t i)
{
    return dtype == GPUOPS_I32 ? ((const int32_t *)positions)[i] : ((const int64_t *)positions)[i];
}

static inline const gpuops_dtype_info *port_type(const gpuops_node *node, const gpuops_port *port)
{
    return node->services->dtype_info(port->dtype);
}

/* The registers that a slot of the port takes. */
static inline int port_words(const gpuops_node *node, const gpuops_port *port)
{
    return (port_type(node, port)->bytes + 3) / 4;
}

/* to[i] = from[j]. The usual sizes are spelled out so that they compile to moves. */
static inline void copy_element(void *to, int64_t i, const void *from, int64_t j, int bytes)
{
    if (bytes == 4)
        memcpy((char *)to + 4 * i, (const char *)from + 4 * j, 4);
    else if (bytes == 8)
        memcpy((char *)to + 8 * i, (const char *)from + 8 * j, 8);
    else
        memcpy((char *)to + bytes * i, (const char *)from + bytes * j, (size_t)bytes);
}

/* Holds a port's row in vectors if they divide it, and else striped. Returns a lane's slots. */
int64_t hold_in_vectors(const gpuops_node *node, const gpuops_port *port, const gpuops_stage *stage,
                        gpuops_layout *layout);
/* The cost of a stage whose threads keep `words` registers each, when `best_words` suits it. */
double holding_cost(const gpuops_stage *stage, int64_t words, int64_t best_words);
/* Whether `tile` offers a stage that the target has room for, along with a copy of any port's row.
 */
bool stage_fits(const gpuops_node *node, const gpuops_target *target,
                bool (*tile)(const gpuops_node *, gpuops_stage *));

#endif
