#include "schedule/expression/philox.h"

enum { ROUNDS = 10 };

void philox_block(u64 key, u32 words[4])
{
    u32 low = (u32)key, high = (u32)(key >> 32);
    u32 a = words[0], b = words[1], c = words[2], d = words[3];
    for (int round = 0; round < ROUNDS; round++, low += 0x9e3779b9U, high += 0xbb67ae85U) {
        const u64 first = UINT64_C(0xd2511f53) * a, second = UINT64_C(0xcd9e8d57) * c;
        a = (u32)(second >> 32) ^ b ^ low;
        b = (u32)second;
        c = (u32)(first >> 32) ^ d ^ high;
        d = (u32)first;
    }
    memcpy(words, (u32[]){a, b, c, d}, 4 * sizeof *words);
}

/* Neighbours usually want the same block. */
void philox_loop(int64_t count, void *result, const void *const *arguments)
{
    const u64 *seeds = arguments[0], *streams = arguments[1], *places = arguments[2];
    u64 seed = 0, stream = 0, block = UINT64_MAX;
    u32 words[4] = {0};
    for (int64_t i = 0; i < count; i++) {
        if (places[i] / 2 != block || seeds[i] != seed || streams[i] != stream) {
            seed = seeds[i];
            stream = streams[i];
            block = places[i] / 2;
            memcpy(words, (u32[]){(u32)block, (u32)(block >> 32), (u32)stream, (u32)(stream >> 32)},
                   sizeof words);
            philox_block(seed, words);
        }
        const u32 *half = words + places[i] % 2 * 2;
        ((u64 *)result)[i] = (u64)half[1] << 32 | half[0];
    }
}
