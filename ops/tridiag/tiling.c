/* How the stages hold a system's rows, and the macros that tell their sources so. */
#include "ops/tridiag/tridiag.h"

#include <math.h>
#include <string.h>

enum { MOST_HELD = 32, VECTOR_BYTES = 16, GROUP_REGISTERS = 65536, SPARE_REGISTERS = 16 };

/* Whole vectors where the row has them, so that lanes can load their own. */
static int64_t rows_in_lane(int64_t length, int lanes, int bytes)
{
    const int64_t held = divide_up(length, lanes);
    const int vector = VECTOR_BYTES / bytes;
    return length % vector == 0 ? round_up(held, vector) : held;
}

/* Pivoting sets the peak: five values for each row, and two links while they merge. It is rare, so
 * it may spill where the rows themselves fit. */
static int registers_needed(int64_t held, int lanes, int bytes)
{
    const int peak = (int)(5 * held + (lanes > 1 ? 20 : 4)) * bytes / 4 + SPARE_REGISTERS;
    const int least = (int)held * bytes + SPARE_REGISTERS;
    const int room = lanes > 256 ? GROUP_REGISTERS / lanes : GROUP_REGISTERS / 256;
    return peak < room || least >= room ? peak : room - 1;
}

/* Few rows in a lane leave much to the steps between lanes, and many leave few threads resident. */
static double cost_of(int64_t held, int lanes, int bytes)
{
    const double words = (double)held * bytes / 4;
    const double between_lanes = 0.05 * log2(lanes) / (double)held;
    return 1 + between_lanes + (words > 18 ? 0.03 * (words - 18) : 0);
}

void tridiag_ask_for_scratch(const gpuops_node *node, gpuops_stage *stage, int nodes)
{
    const struct systems *systems = node->state;
    const int gaps = (nodes - 1) / 32;
    stage->scratch_element_bytes = NODE_VALUES * systems->type->bytes;
    stage->scratch_bytes = nodes == 1 ? 0 : (int64_t)(nodes + gaps) * stage->scratch_element_bytes;
}

bool tridiag_tile_rows(const gpuops_node *node, gpuops_stage *stage)
{
    const struct systems *systems = node->state;
    const int bytes = systems->type->bytes;
    const int64_t length = gpuops_row_length(&node->inputs[RHS]);
    const int64_t held = rows_in_lane(length, stage->lanes, bytes);
    /* Chunks must end where lanes do. */
    if (held > MOST_HELD || (systems->chunks > 1 && length != held * stage->lanes))
        return false;
    for (int port = 0; port < COEFFICIENT_PORTS; port++)
        stage->inputs[port].run = (int32_t)held;
    tridiag_ask_for_scratch(node, stage, stage->lanes);
    stage->registers = registers_needed(held, stage->lanes, bytes);
    const double idle_share = 1 - (double)length / (double)(held * stage->lanes);
    stage->cost = cost_of(held, stage->lanes, bytes) + 0.2 * idle_share;
    return true;
}

void tridiag_configure_numbers(gpuops_node *node, gpuops_stage *stage, int held)
{
    const gpuops_services *services = node->services;
    const struct systems *systems = node->state;
    const gpuops_dtype_info *real = services->dtype_info(systems->type->real_type);
    services->define(stage, "VALUE", "%s", systems->type->name);
    services->define(stage, "REAL", "%s", real->name);
    services->define(stage, "REAL_BYTES", "%d", real->bytes);
    services->define(stage, "IS_COMPLEX", "%d", systems->type->kind == GPUOPS_KIND_COMPLEX);
    services->define(stage, "NODE_VALUES", "%d", NODE_VALUES);
    services->define(stage, "HELD", "%d", held);
    services->define(stage, "IS_FULL", "%d",
                     systems->length == systems->chunks * held * stage->lanes);
}

static const char *method_macro(const char *method)
{
    return strcmp(method, "pcr") == 0              ? "METHOD_PCR"
           : strcmp(method, "wang_mou") == 0       ? "METHOD_WANG_MOU"
           : strcmp(method, "ladner_fischer") == 0 ? "METHOD_LADNER_FISCHER"
                                                   : "METHOD_CR";
}

void tridiag_configure_rows(gpuops_node *node, gpuops_stage *stage, bool open, bool reports)
{
    const gpuops_services *services = node->services;
    const struct systems *systems = node->state;
    const int held = stage->inputs[RHS].run;
    tridiag_configure_numbers(node, stage, held);
    services->define(stage, "METHOD", "%s", method_macro(services->text(node, "method")));
    services->define(stage, "LAST_SLOT", "%d", (int)((systems->length - 1) % held));
    services->define(stage, "IS_OPEN", "%d", open);
    services->define(stage, "REPORTS", "%d", reports);
    services->define(stage, "FAULT_ZERO_SUMS", "%d", FAULT_ZERO_SUMS);
    services->define(stage, "FAULT_NOT_FINITE", "%d", FAULT_NOT_FINITE);
    services->define(stage, "FAULT_KINDS", "%d", FAULT_KINDS);
    services->add_status(stage);
}
