/* Systems too long for one tile are cut into chunks. Where a cluster can hold them all it solves
 * them in one pass. Otherwise a first pass condenses each chunk to a link, the links are solved (by
 * chunks again, if they are many), and a second pass solves each chunk between its ends. */
#include "ops/tridiag/tridiag.h"

#include <inttypes.h>

enum { LANE_BYTES = 64, SECTOR_BYTES = 32, MOST_THREADS = 512 };
enum { CLUSTER_GROUPS = 8, FIRST_WITH_CLUSTERS = 90 };

struct partition {
    gpuops_node *node;
    const struct systems *systems;
    gpuops_shape shape; /* Of the systems, with room for one more axis. */
    int32_t axis;
    int64_t lanes, held;  /* Of a chunk of rows. */
    int64_t cluster_rows; /* Systems side by side in a cluster; 0 for two passes. */
    int64_t most_links;   /* In a chunk of links. */
};

/* The systems' shape, with `chunks` (unless 0) and `length` in place of their axis. */
static const char *shape_text(const struct partition *partition, int64_t chunks, int64_t length)
{
    gpuops_shape shape = {0};
    for (int32_t axis = 0; axis < partition->shape.rank; axis++) {
        if (axis == partition->axis && chunks > 0)
            shape.extents[shape.rank++] = chunks;
        shape.extents[shape.rank++] =
            axis == partition->axis ? length : partition->shape.extents[axis];
    }
    return partition->node->services->list_text(partition->node, &shape);
}

static gpuops_status reshape(gpuops_node *node, const char *from, const char *to, const char *shape)
{
    return node->services->expand(node, "{'op': 'reshape', 'in': '%s', 'out': '%s', 'shape': %s}",
                                  from, to, shape);
}

/* Cuts the `length` elements that each system has in `from` into chunks. */
static gpuops_status cut(const struct partition *partition, const char *from, const char *to,
                         int64_t length, int64_t chunk_length)
{
    gpuops_node *node = partition->node;
    const int64_t chunks = divide_up(length, chunk_length);
    GPUOPS_TRY(reshape(node, from, to, shape_text(partition, 0, length)));
    GPUOPS_TRY(node->services->expand(
        node, "{'op': 'pad', 'in': '%s', 'out': '%s', 'axis': %d, 'after': %" PRId64 "}", to, to,
        partition->axis, chunks * chunk_length - length));
    return reshape(node, to, to, shape_text(partition, chunks, chunk_length));
}

/* The reverse of `cut`, in place. */
static gpuops_status join(const struct partition *partition, const char *name, int64_t length,
                          int64_t chunk_length)
{
    gpuops_node *node = partition->node;
    const int64_t padded = divide_up(length, chunk_length) * chunk_length;
    GPUOPS_TRY(reshape(node, name, name, shape_text(partition, 0, padded)));
    return node->services->expand(
        node, "{'op': 'slice', 'in': '%s', 'out': '%s', 'axis': %d, 'stop': %" PRId64 "}", name,
        name, partition->axis, length);
}

/* Makes "ends" from "link"; both have a record for each of `count` chunks. */
static gpuops_status solve_links(const struct partition *partition, int64_t count)
{
    gpuops_node *node = partition->node;
    const int64_t most = count < partition->most_links ? count : partition->most_links;
    const char *links = node->services->format(node, "links%" PRId64, count);
    GPUOPS_TRY(cut(partition, "link", links, count * LINK_VALUES, most * LINK_VALUES));
    if (count > most) {
        GPUOPS_TRY(node->services->expand(
            node,
            "{'op': 'tridiag_links', 'in': '%s', 'out': 'link', 'axis': %d, 'length': %" PRId64 "}",
            links, partition->axis + 1, count));
        GPUOPS_TRY(solve_links(partition, divide_up(count, most)));
    }
    GPUOPS_TRY(node->services->expand(node,
                                      "{'op': 'tridiag_links', 'in': {'links': '%s'%s}, 'out': "
                                      "{'ends': 'ends'}, 'axis': %d, 'length': %" PRId64 "}",
                                      links, count > most ? ", 'around': 'ends'" : "",
                                      partition->axis + 1, count));
    GPUOPS_TRY(join(partition, "ends", count * ENDS_VALUES, most * ENDS_VALUES));
    return reshape(node, "ends", "ends", shape_text(partition, count, ENDS_VALUES));
}

static gpuops_status add_pass(const struct partition *partition, const char *ends,
                              const char *outputs)
{
    gpuops_node *node = partition->node;
    return node->services->expand(
        node,
        "{'op': 'tridiag_chunks', 'in': {'lower': 'a', 'diag': 'b', 'upper': 'c', 'rhs': 'd'%s}, "
        "'out': {%s}, 'inherit': true, 'axis': %d, 'length': %" PRId64 ", 'lanes': %" PRId64
        ", 'cluster_rows': %" PRId64 ", 'reports': %s}",
        ends, outputs, partition->axis + 1, partition->systems->length, partition->lanes,
        partition->cluster_rows, node->outputs[INFO].bound ? "false" : "true");
}

static gpuops_status write_output(gpuops_node *node, const char *from, const char *to, int port)
{
    if (!node->outputs[port].bound)
        return GPUOPS_OK;
    return reshape(node, from, to, node->services->list_text(node, &node->outputs[port].shape));
}

static gpuops_status partition_systems(const struct partition *partition)
{
    static const char *const ports[] = {"lower", "diag", "upper", "rhs"};
    static const char *const chunked[] = {"a", "b", "c", "d"};
    gpuops_node *node = partition->node;
    const int64_t length = partition->systems->length;
    const int64_t chunk_length = partition->lanes * partition->held;
    const bool two_passes = partition->cluster_rows == 0;
    for (int port = 0; port < COEFFICIENT_PORTS; port++)
        GPUOPS_TRY(cut(partition, ports[port], chunked[port], length, chunk_length));
    if (two_passes) {
        GPUOPS_TRY(add_pass(partition, "", "'link': 'link'"));
        GPUOPS_TRY(solve_links(partition, divide_up(length, chunk_length)));
    }
    GPUOPS_TRY(add_pass(partition, two_passes ? ", 'ends': 'ends'" : "",
                        "'x': 'solution', 'info': 'fault'"));
    GPUOPS_TRY(join(partition, "solution", length, chunk_length));
    GPUOPS_TRY(write_output(node, "solution", "x", SOLUTION));
    GPUOPS_TRY(node->services->expand(node,
                                      "{'op': 'reduce', 'in': 'fault', 'out': 'fault', 'axis': %d, "
                                      "'combine': 'a == 0 || b != 0 && b < a ? b : a'}",
                                      partition->axis));
    return write_output(node, "fault", "info", INFO);
}

/* A power of two that the plan's tuning may replace by another, from `least` to `most`. */
static int64_t tuned_power(const gpuops_node *node, const char *name, int64_t usual, int64_t least,
                           int64_t most)
{
    const int64_t asked = node->services->tuning(node, name, usual);
    int64_t power = least;
    while (power < asked && 2 * power <= most)
        power *= 2;
    return power;
}

/* Takes a cluster if one holds a system with `rows` of them side by side in groups of `threads`. */
static bool try_cluster(struct partition *partition, int64_t threads, int64_t rows)
{
    const struct systems *systems = partition->systems;
    const int64_t lanes = threads / rows;
    const int64_t chunks = divide_up(systems->length, lanes * partition->held);
    if (systems->inner % rows != 0 || chunks < 2 || chunks > CLUSTER_GROUPS || chunks > lanes)
        return false;
    partition->lanes = lanes;
    partition->cluster_rows = rows;
    return true;
}

/* Small groups overlap their work best, and along a strided axis two sectors suffice. */
static bool plan_cluster(struct partition *partition)
{
    const gpuops_node *node = partition->node;
    const int bytes = partition->systems->type->bytes;
    const bool strided = partition->systems->inner > 1;
    const int64_t widest = tuned_power(node, "tridiag_rows", 2 * SECTOR_BYTES / bytes, 2, 32);
    for (int64_t threads =
             tuned_power(node, "tridiag_threads", strided ? 256 : 128, 64, MOST_THREADS);
         threads <= MOST_THREADS; threads *= 2)
        if (strided ? try_cluster(partition, threads, widest) ||
                          try_cluster(partition, threads, widest / 2)
                    : try_cluster(partition, threads, 1))
            return true;
    return false;
}

gpuops_status tridiag_lower(gpuops_node *node, const gpuops_target *target)
{
    const struct systems *systems = node->state;
    const int bytes = systems->type->bytes;
    const bool strided = systems->inner * bytes >= SECTOR_BYTES;
    const int64_t most_lanes =
        target->max_threads < MOST_THREADS ? target->max_threads : MOST_THREADS;
    struct partition partition = {
        .node = node,
        .systems = systems,
        .shape = node->inputs[RHS].shape,
        .axis = systems->axis,
        .lanes = tuned_power(node, "tridiag_lanes", strided ? 8 : 128, 1, most_lanes),
        .held = tuned_power(node, "tridiag_held", LANE_BYTES / bytes, 4, 16),
        .most_links = tuned_power(node, "tridiag_links", strided ? 32 : 128, 2, most_lanes / 2),
    };
    /* One row more, for the spectrum of a real transform. */
    const int64_t longest = most_lanes * LANE_BYTES / (strided ? SECTOR_BYTES : bytes) + 1;
    const bool clustered = target->architecture >= FIRST_WITH_CLUSTERS &&
                           node->services->tuning(node, "tridiag_cluster", true) &&
                           plan_cluster(&partition);
    /* A cluster is the quicker well before a group is full, but fuses with no other row op. */
    const int64_t usual = clustered && node->alone ? longest / (strided ? 4 : 2) : longest;
    if (systems->length <= node->services->tuning(node, "tridiag_longest", usual))
        return GPUOPS_OK;
    if (partition.shape.rank == GPUOPS_MAX_RANK) {
        const int64_t outer = gpuops_extent_product(&partition.shape, 0, systems->axis);
        partition.shape = (gpuops_shape){3, {outer, systems->length, systems->inner}};
        partition.axis = 1;
    }
    return partition_systems(&partition);
}
