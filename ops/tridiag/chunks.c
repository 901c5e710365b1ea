/* The internal ops of long systems. Their rows are chunks, which lie along the axis before `axis`.
 */
#include "ops/tridiag/tridiag.h"

static struct systems *describe_chunks(gpuops_node *node)
{
    const gpuops_services *services = node->services;
    const int32_t axis = (int32_t)services->integer(node, "axis");
    return tridiag_describe(node, axis, services->integer(node, "length"),
                            node->inputs[0].shape.extents[axis - 1]);
}

static void configure_records(gpuops_node *node, gpuops_stage *stage)
{
    const gpuops_services *services = node->services;
    const struct systems *systems = node->state;
    services->define(stage, "LINK_VALUES", "%d", LINK_VALUES);
    services->define(stage, "ENDS_VALUES", "%d", ENDS_VALUES);
    services->define(stage, "IS_STRIDED", "%d", systems->inner > 1);
    services->add_number(stage, systems->length);
    services->add_number(stage, systems->chunks);
    services->add_number(stage, systems->inner);
}

/* ---- tridiag_chunks ---- */

enum { CHUNK_ENDS = COEFFICIENT_PORTS };
enum { CHUNK_LINK, CHUNK_SOLUTION, CHUNK_INFO };

static gpuops_status infer_chunks(gpuops_node *node)
{
    struct systems *systems = describe_chunks(node);
    systems->periodic = node->services->integer(node, "periodic");
    const int64_t rows = gpuops_row_length(&node->inputs[LOWER]);
    for (int port = DIAG; port < COEFFICIENT_PORTS; port++)
        tridiag_set_rows(node, &node->inputs[port], systems->dtype, rows);
    tridiag_set_rows(node, &node->inputs[CHUNK_ENDS], systems->dtype, ENDS_VALUES);
    tridiag_set_rows(node, &node->outputs[CHUNK_LINK], systems->dtype, LINK_VALUES);
    tridiag_set_rows(node, &node->outputs[CHUNK_SOLUTION], systems->dtype, rows);
    tridiag_set_rows(node, &node->outputs[CHUNK_INFO], GPUOPS_I64, 1);
    return GPUOPS_OK;
}

static bool tile_chunks(const gpuops_node *node, gpuops_stage *stage)
{
    if (!tridiag_tile_rows(node, stage))
        return false;
    stage->source = "tridiag_chunks.cl";
    stage->function = "tridiag_chunks";
    stage->inputs[CHUNK_ENDS].run = ENDS_VALUES;
    stage->outputs[CHUNK_LINK].run = LINK_VALUES;
    stage->outputs[CHUNK_SOLUTION] = stage->inputs[RHS];
    stage->outputs[CHUNK_INFO].every_lane = true;
    const struct systems *systems = node->state;
    const int32_t rows = (int32_t)node->services->integer(node, "cluster_rows");
    if (rows > 0) {
        stage->cluster = (gpuops_cluster){(int32_t)systems->chunks, rows, systems->inner};
        tridiag_ask_for_scratch(node, stage, stage->lanes + stage->cluster.groups + 1);
    }
    /* Both passes must round alike, and so take the same lanes. */
    return stage->lanes == node->services->integer(node, "lanes");
}

static void configure_chunks(gpuops_node *node, gpuops_stage *stage)
{
    const struct systems *systems = node->state;
    configure_records(node, stage);
    int leaves = 1;
    while (leaves < stage->cluster.groups)
        leaves *= 2;
    node->services->define(stage, "CLUSTER_CHUNKS", "%d", stage->cluster.groups);
    node->services->define(stage, "CLUSTER_LEAVES", "%d", leaves);
    node->services->define(stage, "IS_PERIODIC", "%d", systems->periodic);
    tridiag_configure_rows(node, stage, true, node->services->integer(node, "reports"));
}

const gpuops_op tridiag_chunks_op = {
    .size = sizeof(gpuops_op),
    .name = "tridiag_chunks",
    .version = 1,
    .input_count = COEFFICIENT_PORTS + 1,
    .output_count = 3,
    .infer = infer_chunks,
    .tile = tile_chunks,
    .configure = configure_chunks,
    .describe_failure = tridiag_describe_failure,
};

/* ---- tridiag_links ---- */

enum { LINKS, AROUND };
enum { MERGED_LINK, LINK_ENDS };

static int64_t links_in_chunk(const gpuops_node *node)
{
    return gpuops_row_length(&node->inputs[LINKS]) / LINK_VALUES;
}

static gpuops_status infer_links(gpuops_node *node)
{
    const gpuops_dtype dtype = describe_chunks(node)->dtype;
    tridiag_set_rows(node, &node->inputs[AROUND], dtype, ENDS_VALUES);
    tridiag_set_rows(node, &node->outputs[MERGED_LINK], dtype, LINK_VALUES);
    tridiag_set_rows(node, &node->outputs[LINK_ENDS], dtype, links_in_chunk(node) * ENDS_VALUES);
    return GPUOPS_OK;
}

static bool tile_links(const gpuops_node *node, gpuops_stage *stage)
{
    const struct systems *systems = node->state;
    stage->source = "tridiag_links.cl";
    stage->function = "tridiag_links";
    stage->inputs[LINKS].run = stage->outputs[MERGED_LINK].run = LINK_VALUES;
    stage->inputs[AROUND].run = stage->outputs[LINK_ENDS].run = ENDS_VALUES;
    tridiag_ask_for_scratch(node, stage, stage->lanes);
    stage->registers = 10 * systems->type->bytes + 16;
    stage->cost = 1;
    return stage->lanes >= links_in_chunk(node) && stage->lanes < 2 * links_in_chunk(node);
}

static void configure_links(gpuops_node *node, gpuops_stage *stage)
{
    tridiag_configure_numbers(node, stage, 1);
    configure_records(node, stage);
}

const gpuops_op tridiag_links_op = {
    .size = sizeof(gpuops_op),
    .name = "tridiag_links",
    .version = 1,
    .input_count = 2,
    .output_count = 2,
    .infer = infer_links,
    .tile = tile_links,
    .configure = configure_links,
};
