/* scan_core.cl for other ops, which add up counts of type X_TYPE, one for each run of a lane.
 * The includer defines the macros of a port "x", ITEM_BYTES and WANTS_TOTAL. */
#define SIDE_TYPE X_TYPE
#define COMBINE(a, b) ((a) + (b))
#define IDENTITY() 0
#define REVERSE 0
#define RAGGED 0
#define KOGGE_STONE 1
#define ROUNDS (X_HELD / X_RUN)
#define WANTS_PREFIXES 1
#include "scan_core.cl"
