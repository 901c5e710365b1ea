/* Philox4x32-10, the counter-based generator of Salmon, Moraes, Dror and Shaw. */
#ifndef GPUOPS_EXPRESSION_PHILOX_H
#define GPUOPS_EXPRESSION_PHILOX_H

#include "schedule/expression/host.h"

/* Replaces a counter by its four random words. The key's low half is its first word. */
void philox_block(u64 key, u32 words[4]);
/* philox(seed, stream, i), of three u64s: the half i % 2 of the block whose counter is i / 2 and
 * then the stream. */
host_loop philox_loop;

#endif
