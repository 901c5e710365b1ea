/* A team multiplies one part of a slice of rows by a vector. It streams the slice's entries in
 * whole packs, each thread taking as many whatever the rows' lengths, and leaves the products in
 * scratch, where each thread then sums its own rows'.
 * Include it once for each type of sum, with SUM and SUM_NAME(f) defined; it undefines both. */

STAGE SUM SUM_NAME(product)(REAL value, REAL x, bool magnitudes)
{
    return magnitudes ? fabs((SUM)value * (SUM)x) : (SUM)value * (SUM)x;
}

#if TEAM == 1

STAGE void SUM_NAME(add_chunk)(SUM sums[ROWS], const struct chunk *chunk, const struct span *span,
                               i32 base, int packs, struct source x, bool magnitudes,
                               struct team team)
{
    EACH_PACK (i, packs) {
        UNROLL
        for (int j = 0; j < PACK; j++) {
            const bool own = span_holds(span, base + pack_start(team, i) + j);
            sums[0] += SUM_NAME(product)(own ? chunk->values[i].parts[j] : 0,
                                         own ? x.far[chunk->columns[i].parts[j]] : 0, magnitudes);
        }
    }
}

#else

typedef struct ALIGNED(16) {
    SUM parts[PACK];
} SUM_NAME(pack);

/* Adds each row's products among the `count` in scratch, which begin at entry `base`. */
STAGE void SUM_NAME(add_products)(SUM sums[ROWS], const struct span *span, i32 base, i32 count,
                                  SHARED const SUM *products)
{
    EACH_ROW (i) {
        const i32 first = GREATEST(span->begin[i] - base, 0);
        SHARED const SUM *next = products + first;
        NO_UNROLL
        for (i32 left = LEAST(span->end[i] - base, count) - first; left > 0;
             left -= PACK, next += PACK) {
            UNROLL
            for (int j = 0; j < PACK; j++)
                if (j < left)
                    sums[i] += next[j];
        }
    }
}

/* Collective. `chunk` holds the entries from `base`. With `magnitudes`, it adds |a| |x|. The packs
 * at its ends have other slices' entries too; their products are made, and never summed. */
STAGE void SUM_NAME(add_chunk)(SUM sums[ROWS], const struct chunk *chunk, const struct span *span,
                               i32 base, int packs, struct source x, bool magnitudes,
                               struct team team)
{
    const int fitting = (int)(PACKS * sizeof(REAL) / sizeof(SUM)); /* In scratch. */
    SHARED SUM *products = (SHARED SUM *)team.scratch;
    REAL found[PACKS][PACK];
    gather_chunk(found, chunk, span, base, packs, x, team);
    EACH_PACK (i, packs) {
        SUM_NAME(pack) made;
        UNROLL
        for (int j = 0; j < PACK; j++)
            made.parts[j] = SUM_NAME(product)(chunk->values[i].parts[j], found[i][j], magnitudes);
        *(SHARED SUM_NAME(pack) *)(products + pack_start(team, i % fitting)) = made;
        if (i % fitting == fitting - 1 || i == packs - 1) {
            TEAM_BARRIER();
            SUM_NAME(add_products)
            (sums, span, base + (i - i % fitting) * TEAM * PACK, (i % fitting + 1) * TEAM * PACK,
             products);
            TEAM_BARRIER();
        }
    }
}

#endif

/* Collective. Adds the span's entries from `base` on. */
STAGE void SUM_NAME(add_span)(SUM sums[ROWS], const struct layout *layout, const struct span *span,
                              i32 base, int packs, struct source x, bool magnitudes,
                              struct team team)
{
    NO_UNROLL
    for (; base < span->last; base += packs * TEAM * PACK) {
        struct chunk chunk;
        fetch_chunk(&chunk, layout, span, base, packs, team);
        SUM_NAME(add_chunk)(sums, &chunk, span, base, packs, x, magnitudes, team);
    }
}

#undef SUM
#undef SUM_NAME
