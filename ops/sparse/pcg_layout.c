/* The internal ops that build pcg_mcgs's layout, with scans between them. Every port is an array.
 */
#include "ops/sparse/sparse.h"

enum { WORD_BITS = 32, VALUE_PASSES = 5 };

#define IN(port) steps->inputs[port].data
#define OUT(port) steps->outputs[port].data

/* For an op whose first input is indptr. */
static const struct sparse *take_arrays(gpuops_node *node, int64_t entries)
{
    for (int port = 0; port < node->input_count; port++)
        node->inputs[port].row_rank = 1;
    return sparse_describe(node, node->inputs[INDPTR].shape.extents[0] - 1, entries);
}

static int64_t length_of(const gpuops_node *node, int input)
{
    return node->inputs[input].shape.extents[0];
}

static int64_t words_for(int64_t entries)
{
    return entries / WORD_BITS + 1;
}

static gpuops_argument rows_of(const gpuops_node *node)
{
    return gpuops_number(length_of(node, INDPTR) - 1);
}

/* ---- pcg_classify ---- */

enum { ORDER = INDICES + 1, NUMBERS, CLASSIFY_INPUTS };
enum { FAULT, ENTRY_ROWS, POSITIONS, MAPS, COUNTS, CLASSIFY_OUTPUTS };

static gpuops_status infer_classify(gpuops_node *node)
{
    const struct sparse *sparse = take_arrays(node, length_of(node, INDICES));
    const int64_t words = ENTRY_CLASSES * words_for(sparse->entries);
    sparse_set_array(&node->outputs[FAULT], GPUOPS_U64, 1);
    sparse_set_array(&node->outputs[ENTRY_ROWS], GPUOPS_I32, sparse->entries);
    sparse_set_array(&node->outputs[POSITIONS], GPUOPS_I32, sparse->rows);
    sparse_set_array(&node->outputs[MAPS], GPUOPS_U32, words);
    sparse_set_array(&node->outputs[COUNTS], GPUOPS_I32, words);
    return GPUOPS_OK;
}

static gpuops_status list_classify(gpuops_node *node, gpuops_steps *steps)
{
    const struct sparse *sparse = node->state;
    const gpuops_argument row_colors =
        node->services->take_scratch(steps, GPUOPS_I32, sparse->rows);
    const int64_t words = words_for(sparse->entries);
    csr_add_check(node, steps, OUT(FAULT), &OUT(ENTRY_ROWS));
    sparse_launch(node, steps, sparse->rows,
                  (gpuops_launch){.source = "pcg_layout.cl",
                                  .function = "invert_order",
                                  GPUOPS_ARGUMENTS(OUT(POSITIONS), row_colors, IN(ORDER),
                                                   IN(NUMBERS), rows_of(node))});
    sparse_launch(
        node, steps, words * WORD_BITS,
        (gpuops_launch){.source = "pcg_layout.cl",
                        .function = "classify_entries",
                        .shared_bytes = SPARSE_THREADS,
                        GPUOPS_ARGUMENTS(OUT(MAPS), OUT(COUNTS), OUT(FAULT), OUT(ENTRY_ROWS),
                                         IN(INDICES), row_colors, gpuops_number(sparse->entries),
                                         gpuops_number(words))});
    return GPUOPS_OK;
}

/* ---- pcg_count ---- */

enum { COUNT_FAULT = INDPTR + 1, COUNT_MAPS, COUNT_RANKS, COUNT_POSITIONS, COUNT_INPUTS };

static gpuops_status infer_count(gpuops_node *node)
{
    sparse_set_array(&node->outputs[0], GPUOPS_I32, PARTS * take_arrays(node, 0)->rows + 1);
    return GPUOPS_OK;
}

static gpuops_status list_count(gpuops_node *node, gpuops_steps *steps)
{
    sparse_launch(node, steps, rows_of(node).value,
                  (gpuops_launch){.source = "pcg_layout.cl",
                                  .function = "count_parts",
                                  GPUOPS_ARGUMENTS(
                                      OUT(0), IN(COUNT_FAULT), IN(COUNT_MAPS), IN(COUNT_RANKS),
                                      IN(INDPTR), IN(COUNT_POSITIONS), rows_of(node),
                                      gpuops_number(length_of(node, COUNT_MAPS) / ENTRY_CLASSES))});
    return GPUOPS_OK;
}

/* ---- pcg_place ---- */

enum {
    PLACE_FAULT = INDICES + 1,
    PLACE_MAPS,
    PLACE_RANKS,
    PLACE_POSITIONS,
    PLACE_ENTRY_ROWS,
    PLACE_NUMBERS,
    PLACE_OFFSETS,
    PLACE_INPUTS
};
enum { PLACES, COLUMNS, TABLE, PIECE_STARTS, PLACE_OUTPUTS };

static gpuops_status infer_place(gpuops_node *node)
{
    const struct sparse *sparse = take_arrays(node, length_of(node, INDICES));
    const int64_t entries = sparse->entries;
    sparse_set_array(&node->outputs[PLACES], GPUOPS_I32, entries);
    sparse_set_array(&node->outputs[COLUMNS], GPUOPS_I32, entries + SPARE_ENTRIES);
    sparse_set_array(&node->outputs[TABLE], GPUOPS_I32, 1 + COLOR_FIELDS * (sparse->rows + 1));
    sparse_set_array(&node->outputs[PIECE_STARTS], GPUOPS_I32, entries / LONG_TRIANGLE + 1);
    return GPUOPS_OK;
}

static gpuops_status list_place(gpuops_node *node, gpuops_steps *steps)
{
    const struct sparse *sparse = node->state;
    sparse_launch(
        node, steps, sparse->rows + 1,
        (gpuops_launch){.source = "pcg_layout.cl",
                        .function = "list_colors",
                        GPUOPS_ARGUMENTS(OUT(TABLE), OUT(PIECE_STARTS), OUT(COLUMNS),
                                         IN(PLACE_NUMBERS), IN(PLACE_OFFSETS), rows_of(node))});
    sparse_launch(
        node, steps, sparse->entries,
        (gpuops_launch){.source = "pcg_layout.cl",
                        .function = "place_entries",
                        GPUOPS_ARGUMENTS(OUT(PLACES), OUT(COLUMNS), OUT(TABLE), OUT(PIECE_STARTS),
                                         IN(PLACE_FAULT), IN(PLACE_MAPS), IN(PLACE_RANKS),
                                         IN(INDPTR), IN(PLACE_POSITIONS), IN(INDICES),
                                         IN(PLACE_ENTRY_ROWS), IN(PLACE_NUMBERS), IN(PLACE_OFFSETS),
                                         rows_of(node), gpuops_number(words_for(sparse->entries)),
                                         gpuops_number(node->services->integer(node, "groups")),
                                         gpuops_number(node->services->integer(node, "slots")))});
    return GPUOPS_OK;
}

/* ---- pcg_values ---- */

enum {
    VALUES_FAULT = VALUES + 1,
    VALUES_ENTRY_ROWS,
    VALUES_PLACES,
    VALUES_POSITIONS,
    VALUES_OFFSETS,
    VALUES_INPUTS
};
enum { LAID, DIAGONAL, LAID_FAULT, VALUES_OUTPUTS };

static gpuops_status infer_values(gpuops_node *node)
{
    const gpuops_dtype dtype = node->inputs[VALUES].dtype;
    const struct sparse *sparse = take_arrays(node, length_of(node, INDICES));
    ((struct sparse *)node->state)->dtype = dtype;
    sparse_set_array(&node->outputs[LAID], dtype, sparse->entries + SPARE_ENTRIES);
    sparse_set_array(&node->outputs[DIAGONAL], dtype, sparse->rows);
    sparse_set_array(&node->outputs[LAID_FAULT], GPUOPS_U64, 1);
    return GPUOPS_OK;
}

static gpuops_status list_values(gpuops_node *node, gpuops_steps *steps)
{
    const struct sparse *sparse = node->state;
    const gpuops_argument scales = node->services->take_scratch(steps, sparse->dtype, sparse->rows),
                          sums = node->services->take_scratch(steps, GPUOPS_U64, sparse->rows);
    const int64_t threads[VALUE_PASSES] = {1, sparse->entries, sparse->rows, sparse->entries,
                                           sparse->rows};
    for (int pass = 0; pass < VALUE_PASSES; pass++)
        sparse_launch(
            node, steps, threads[pass],
            (gpuops_launch){.source = "pcg_values.cl",
                            .function = "lay_out_values",
                            .macros = sparse_real_macro(node),
                            GPUOPS_ARGUMENTS(OUT(LAID), OUT(DIAGONAL), OUT(LAID_FAULT), scales,
                                             sums, IN(VALUES_FAULT), IN(INDPTR), IN(INDICES),
                                             IN(VALUES), IN(VALUES_ENTRY_ROWS), IN(VALUES_PLACES),
                                             IN(VALUES_POSITIONS), IN(VALUES_OFFSETS),
                                             rows_of(node), gpuops_number(pass))});
    return GPUOPS_OK;
}

#define LAYOUT_OP(step, inputs, outputs)                            \
    const gpuops_op pcg_##step##_op = {.size = sizeof(gpuops_op),   \
                                       .name = "pcg_" #step,        \
                                       .version = 1,                \
                                       .input_count = (inputs),     \
                                       .output_count = (outputs),   \
                                       .infer = infer_##step,       \
                                       .lower = sparse_lower_whole, \
                                       .list_steps = list_##step}

LAYOUT_OP(classify, CLASSIFY_INPUTS, CLASSIFY_OUTPUTS);
LAYOUT_OP(count, COUNT_INPUTS, 1);
LAYOUT_OP(place, PLACE_INPUTS, PLACE_OUTPUTS);
LAYOUT_OP(values, VALUES_INPUTS, VALUES_OUTPUTS);
