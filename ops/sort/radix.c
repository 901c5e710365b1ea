/* Long rows: a stable pass for each byte of the keys, the least significant first. In a pass,
 * `radix_count` counts the digits of each tile, `scan` turns the counts into places, and
 * `radix_move` takes the keys there, with a payload. No group waits for another, so the same
 * kernels serve every device. */
#include "ops/sort/sort.h"

enum { DIGIT_BITS = 8, DIGITS = 1 << DIGIT_BITS, WARP_THREADS = 32, SCAN_BYTES_PER_THREAD = 10 };
enum { GROUP_REGISTERS = 65536 };
enum { PLENTY_OF_KEYS = 32768 }; /* For each multiprocessor. */
enum { MOVE_X, MOVE_STARTS, MOVE_PAYLOAD };
enum { MOVE_Y, MOVE_MOVED };

struct tile {
    int32_t threads, held; /* Each thread holds so many keys. */
};

/* ---- The expansion. ---- */

/* Exchanges the node's axis with the last. */
static gpuops_status swap_axes(gpuops_node *node, const char *from, const char *to)
{
    const gpuops_port *x = &node->inputs[SORT_X];
    gpuops_shape axes = {.rank = x->shape.rank};
    for (int32_t axis = 0; axis < axes.rank; axis++)
        axes.extents[axis] = axis == x->row_axis ? axes.rank - 1 : axis;
    axes.extents[axes.rank - 1] = x->row_axis;
    return node->services->expand(node, "{'op':'transpose','in':'%s','axes':%s,'out':'%s'}", from,
                                  node->services->list_text(node, &axes), to);
}

/* At least the size of radix_move.cl's `struct room`. */
static int64_t room_bytes(struct tile tile, int item_bytes, const gpuops_target *target)
{
    const int64_t tables = (target->cuda ? 1 : 2) * tile.threads / WARP_THREADS + 2;
    return (int64_t)item_bytes * tile.threads * tile.held + tables * DIGITS * 4 +
           (int64_t)tile.threads * SCAN_BYTES_PER_THREAD;
}

/* The larger a tile, the longer the runs of each digit that it writes. */
static struct tile choose_tile(const gpuops_node *node, const gpuops_target *target)
{
    const gpuops_port *x = &node->inputs[SORT_X];
    int words = port_words(node, x);
    if (node->outputs[SORT_ORDER].bound)
        words += position_dtype(gpuops_row_length(x)) == GPUOPS_I32 ? 1 : 2;
    else if (node->inputs[SORT_VALUES].bound)
        words += port_words(node, &node->inputs[SORT_VALUES]);
    const int64_t share = gpuops_row_count(x) * gpuops_row_length(x) / target->multiprocessors;
    const bool is_plentiful = share >= PLENTY_OF_KEYS;
    struct tile tile = {DIGITS, (is_plentiful ? 48 : 16) / words};
    if (target->cuda && is_plentiful && words > 1)
        tile = (struct tile){2 * DIGITS, 32 / words};
    while (tile.held > 1 && room_bytes(tile, 4 * words, target) > target->max_shared_bytes)
        tile.held--;
    return (struct tile){(int32_t)node->services->tuning(node, "radix_threads", tile.threads),
                         (int32_t)node->services->tuning(node, "radix_held", tile.held)};
}

/* Without `payload` as an input, `moved` is the positions of the keys. */
static gpuops_status add_pass(gpuops_node *node, struct tile tile, int shift, bool is_last)
{
    const gpuops_services *services = node->services;
    const bool orders = node->outputs[SORT_ORDER].bound;
    const bool has_payload = orders || node->inputs[SORT_VALUES].bound;
    const char *pass = services->format(node, "'inherit':true,'shift':%d,'held':%d,'threads':%d",
                                        shift, tile.held, tile.threads);
    GPUOPS_TRY(services->expand(node, "{'op':'radix_count',%s,'in':'keys','out':'counts'}", pass));
    GPUOPS_TRY(
        services->expand(node, "{'op':'scan','exclusive':true,'in':'counts','out':'starts'}"));
    return services->expand(
        node,
        "{'op':'radix_move',%s,'widens':%s,'in':{'x':'keys','starts':'starts'%s},"
        "'out':{'y':'keys'%s}}",
        pass, orders && is_last ? "true" : "false",
        has_payload && (!orders || shift > 0) ? ",'payload':'payload'" : "",
        has_payload ? ",'moved':'payload'" : "");
}

gpuops_status sort_by_radix(gpuops_node *node, const gpuops_target *target)
{
    const struct tile tile = choose_tile(node, target);
    const bool has_values = node->inputs[SORT_VALUES].bound;
    int64_t bits = node->services->integer(node, "bits");
    if (bits <= 0)
        bits = 8 * (int64_t)port_type(node, &node->inputs[SORT_X])->bytes;
    GPUOPS_TRY(swap_axes(node, "x", "keys"));
    if (has_values)
        GPUOPS_TRY(swap_axes(node, "values", "payload"));
    for (int shift = 0; shift < bits; shift += DIGIT_BITS)
        GPUOPS_TRY(add_pass(node, tile, shift, shift + DIGIT_BITS >= bits));
    if (has_values || node->outputs[SORT_ORDER].bound)
        GPUOPS_TRY(swap_axes(node, "payload", has_values ? "sorted_values" : "order"));
    return swap_axes(node, "keys", "y");
}

/* ---- The two whole ops, which work along the last axis. ---- */

struct pass {
    int64_t length, rows, tiles; /* Tiles in a row. */
    struct tile tile;
    gpuops_dtype places; /* Holds the index of any key. */
};

static struct pass read_pass(const gpuops_node *node)
{
    const gpuops_shape *shape = &node->inputs[0].shape;
    struct pass pass = {
        .length = shape->extents[shape->rank - 1],
        .rows = gpuops_extent_product(shape, 0, shape->rank - 1),
        .tile = {(int32_t)node->services->integer(node, "threads"),
                 (int32_t)node->services->integer(node, "held")},
    };
    pass.tiles = divide_up(pass.length, (int64_t)pass.tile.threads * pass.tile.held);
    pass.places =
        position_dtype(pass.rows * pass.length + (int64_t)pass.tile.threads * pass.tile.held);
    return pass;
}

static void along_last_axis(gpuops_port *port, gpuops_dtype dtype, gpuops_shape shape,
                            int64_t length)
{
    batch_set_rows(&(struct batch){shape, shape.rank - 1}, port, dtype, length);
}

static gpuops_status infer_count(gpuops_node *node)
{
    gpuops_port *x = &node->inputs[0];
    const struct pass pass = read_pass(node);
    along_last_axis(x, x->dtype, x->shape, pass.length);
    along_last_axis(node->outputs, pass.places, x->shape, DIGITS * pass.tiles);
    return GPUOPS_OK;
}

static gpuops_status infer_move(gpuops_node *node)
{
    gpuops_port *x = &node->inputs[MOVE_X], *payload = &node->inputs[MOVE_PAYLOAD];
    const struct pass pass = read_pass(node);
    const gpuops_dtype positions = position_dtype(pass.length);
    along_last_axis(x, x->dtype, x->shape, pass.length);
    along_last_axis(&node->inputs[MOVE_STARTS], pass.places, x->shape, DIGITS * pass.tiles);
    along_last_axis(payload, payload->bound ? payload->dtype : positions, x->shape, pass.length);
    along_last_axis(&node->outputs[MOVE_Y], x->dtype, x->shape, pass.length);
    along_last_axis(&node->outputs[MOVE_MOVED],
                    node->services->integer(node, "widens") ? GPUOPS_I64 : payload->dtype, x->shape,
                    pass.length);
    return GPUOPS_OK;
}

static gpuops_status lower(gpuops_node *node, const gpuops_target *target)
{
    (void)target;
    return node->services->define_whole(node, ~0U);
}

static const char *device_type(const gpuops_node *node, const gpuops_port *port)
{
    return port->dtype == GPUOPS_BOOL ? "boolean" : port_type(node, port)->name;
}

static gpuops_launch launch_of(gpuops_node *node, const char *source, const char *function)
{
    const struct pass pass = read_pass(node);
    return (gpuops_launch){
        .size = sizeof(gpuops_launch),
        .source = source,
        .function = function,
        .macros = node->services->format(
            node, "#define KEY %s\n#define PLACE %s\n#define DESCENDING %d\n#define HELD %d\n",
            device_type(node, node->inputs), node->services->dtype_info(pass.places)->name,
            (int)node->services->integer(node, "descending"), pass.tile.held),
        .groups = pass.rows * pass.tiles,
        .threads = pass.tile.threads,
    };
}

static gpuops_status list_count(gpuops_node *node, gpuops_steps *steps)
{
    const gpuops_argument arguments[] = {steps->inputs[0].data, steps->outputs[0].data,
                                         gpuops_number(read_pass(node).length),
                                         gpuops_number(node->services->integer(node, "shift"))};
    gpuops_launch launch = launch_of(node, "radix_count.cl", "count_digits");
    launch.shared_bytes = DIGITS * sizeof(uint32_t);
    launch.argument_count = sizeof arguments / sizeof *arguments;
    launch.arguments = arguments;
    node->services->add_launch(steps, &launch);
    return GPUOPS_OK;
}

static gpuops_status list_move(gpuops_node *node, gpuops_steps *steps)
{
    const gpuops_services *services = node->services;
    int item_bytes = port_type(node, &node->inputs[MOVE_X])->bytes;
    if (node->outputs[MOVE_MOVED].bound)
        item_bytes += port_type(node, &node->inputs[MOVE_PAYLOAD])->bytes;
    const gpuops_argument arguments[] = {steps->inputs[MOVE_X].data,
                                         steps->inputs[MOVE_STARTS].data,
                                         steps->inputs[MOVE_PAYLOAD].data,
                                         steps->outputs[MOVE_Y].data,
                                         steps->outputs[MOVE_MOVED].data,
                                         gpuops_number(read_pass(node).length),
                                         gpuops_number(services->integer(node, "shift"))};
    gpuops_launch launch = launch_of(node, "radix_move.cl", "move_keys");
    launch.shared_bytes = room_bytes(read_pass(node).tile, item_bytes, steps->target);
    launch.macros = services->format(
        node,
        "%s#define HAS_PAYLOAD %d\n#define HAS_MOVED %d\n"
        "#define PAYLOAD %s\n#define MOVED %s\n#define SHARED_BYTES %d\n",
        launch.macros, node->inputs[MOVE_PAYLOAD].bound, node->outputs[MOVE_MOVED].bound,
        device_type(node, &node->inputs[MOVE_PAYLOAD]),
        device_type(node, &node->outputs[MOVE_MOVED]), (int)launch.shared_bytes);
    const int64_t registers = read_pass(node).tile.held * divide_up(item_bytes, 4) + 32;
    launch.resident = (int32_t)services->tuning(node, "radix_resident",
                                                GROUP_REGISTERS / (launch.threads * registers));
    launch.argument_count = sizeof arguments / sizeof *arguments;
    launch.arguments = arguments;
    services->add_launch(steps, &launch);
    return GPUOPS_OK;
}

const gpuops_op radix_count_op = {
    .size = sizeof radix_count_op,
    .name = "radix_count",
    .version = 1,
    .input_count = 1,
    .output_count = 1,
    .infer = infer_count,
    .lower = lower,
    .list_steps = list_count,
};

const gpuops_op radix_move_op = {
    .size = sizeof radix_move_op,
    .name = "radix_move",
    .version = 1,
    .input_count = 3,
    .output_count = 2,
    .infer = infer_move,
    .lower = lower,
    .list_steps = list_move,
};
