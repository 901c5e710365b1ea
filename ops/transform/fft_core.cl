/* The complex transform that all the others are built on: Stockham passes over a striped row.
 *
 * Included with COMPLEX, REAL and POINTS defined, and the constants of passes.c. In a pass of some
 * radix, butterfly j is lane j % LANES's number b = j / LANES; its point r is element
 * j + r * POINTS / radix of the row, in slot b + r * BUTTERFLIES(radix). Striped is a radix of 1.
 * A pass is made of levels, one for each prime factor of its radix, which stay in registers. */
#include "tile.cl"

#define COMPLEX_OF(re, im) JOIN(COMPLEX, make)(re, im)
#define BUTTERFLIES(radix) ((POINTS / (radix) + LANES - 1) / LANES)
#define BUTTERFLY(radix, tile, slot) ((tile).lane + (slot) % BUTTERFLIES(radix) * LANES)
#define IS_BUTTERFLY(radix, j) (POINTS / (radix) % LANES == 0 || (j) < POINTS / (radix))
#define POINT_OFFSET(radix, slot) ((slot) / BUTTERFLIES(radix) * (POINTS / (radix)))
#define EACH_POINT(radix) UNROLL for (int slot = 0; slot < BUTTERFLIES(radix) * (radix); slot++)

CONSTANT_TABLE REAL NAME(root_parts)[] = {CONSTANT_ROOTS};

STAGE COMPLEX NAME(constant_root)(int number)
{
    return COMPLEX_OF(NAME(root_parts)[2 * number], NAME(root_parts)[2 * number + 1]);
}

STAGE COMPLEX NAME(times_minus_i)(COMPLEX z)
{
    return COMPLEX_OF(z.im, -z.re);
}

/* a + w b and a - w b. The second is 2 a less the first, which makes six multiply-adds in all. */
STAGE void NAME(twiddled_pair)(COMPLEX *a, COMPLEX *b, COMPLEX w)
{
    const COMPLEX sum = JOIN(COMPLEX, multiply_add)(w, *b, *a);
    *b = JOIN(COMPLEX, scale_add)(*a, 2, JOIN(COMPLEX, negate)(sum));
    *a = sum;
}

STAGE void NAME(plain_pair)(COMPLEX *a, COMPLEX *b)
{
    const COMPLEX sum = JOIN(COMPLEX, add)(*a, *b);
    *b = JOIN(COMPLEX, subtract)(*a, *b);
    *a = sum;
}

/* Doubles finished transforms of done * span points. `twiddles` has `done` entries for each k below
 * span / 2, and the other half follow by a quarter turn. In the first pass they are constants. */
STAGE void NAME(level_of_two)(COMPLEX v[SLOTS], const int radix, const int done, const int span,
                              GLOBAL const COMPLEX *twiddles, int lane)
{
    const int count = BUTTERFLIES(radix);
    COMPLEX next[SLOTS];
    UNROLL for (int pair = 0; pair < count * radix / 2; pair++)
    {
        const int b = pair % count, i = pair / count, k = i % span;
        const bool turned = span % 2 == 0 && k >= span / 2;
        const int entry = turned ? k - span / 2 : k;
        COMPLEX low = v[pair], high = v[pair + count * radix / 2];
        if (turned)
            high = NAME(times_minus_i)(high);
        if (done > 1)
            NAME(twiddled_pair)
        (&low, &high, twiddles[(u32)(lane + b * LANES) % done + entry * done]);
        else if (entry)
            NAME(twiddled_pair)(&low, &high, NAME(constant_root)(entry * radix / (2 * span)));
        else NAME(plain_pair)(&low, &high);
        next[b + (2 * i - k) * count] = low;
        next[b + (2 * i - k + span) * count] = high;
    }
    UNROLL for (int slot = 0; slot < count * radix; slot++) v[slot] = next[slot];
}

#if LARGEST_PRIME > 2
/* The transform of an odd number of points, from the sums and differences of opposite ones. */
STAGE void NAME(odd_butterfly)(COMPLEX u[LARGEST_PRIME], const int prime, const int roots)
{
    COMPLEX sums[LARGEST_PRIME / 2 + 1], differences[LARGEST_PRIME / 2 + 1];
    sums[0] = u[0];
    UNROLL for (int q = 1; q <= prime / 2; q++)
    {
        sums[q] = JOIN(COMPLEX, add)(u[q], u[prime - q]);
        differences[q] = JOIN(COMPLEX, subtract)(u[q], u[prime - q]);
        u[0] = JOIN(COMPLEX, add)(u[0], sums[q]);
    }
    UNROLL for (int k = 1; k <= prime / 2; k++)
    {
        COMPLEX even = sums[0];
        COMPLEX odd = JOIN(COMPLEX, scale)(differences[1], -NAME(constant_root)(roots + k).im);
        UNROLL for (int q = 1; q <= prime / 2; q++)
        {
            const COMPLEX root = NAME(constant_root)(roots + q * k % prime);
            even = JOIN(COMPLEX, scale_add)(sums[q], root.re, even);
            if (q > 1)
                odd = JOIN(COMPLEX, scale_add)(differences[q], -root.im, odd);
        }
        u[k] = even;
        u[prime - k] = NAME(times_minus_i)(odd);
        NAME(plain_pair)(&u[k], &u[prime - k]);
    }
}

/* The same as `level_of_two` for an odd prime, with prime - 1 twiddles for each k below span. */
STAGE void NAME(odd_level)(COMPLEX v[SLOTS], const int radix, const int done, const int span,
                           const int prime, const int roots, GLOBAL const COMPLEX *twiddles,
                           int lane)
{
    const int count = BUTTERFLIES(radix), groups = count * radix / prime;
    COMPLEX next[SLOTS];
    UNROLL for (int group = 0; group < groups; group++)
    {
        const int b = group % count, i = group / count, k = i % span;
        COMPLEX u[LARGEST_PRIME];
        UNROLL for (int q = 0; q < prime; q++)
        {
            u[q] = v[group + q * groups];
            if (q && done > 1)
                u[q] = JOIN(COMPLEX, multiply)(
                    u[q],
                    twiddles[(u32)(lane + b * LANES) % done + (k * (prime - 1) + q - 1) * done]);
            else if (q && k)
                u[q] = JOIN(COMPLEX, multiply)(u[q],
                                               NAME(constant_root)(q * k * radix / (prime * span)));
        }
        NAME(odd_butterfly)(u, prime, roots);
        UNROLL for (int q = 0; q < prime; q++) next[b + ((i - k) * prime + k + q * span) * count] =
            u[q];
    }
    UNROLL for (int slot = 0; slot < count * radix; slot++) v[slot] = next[slot];
}
#endif

/* Scratch skips `gap` items after each `period`. */
STAGE int NAME(padded)(u32 index, const int period, const int gap)
{
    return (int)(index + index / period * gap);
}

/* Hands the results of a pass to the butterflies of the next. Periods are such that the padding of
 * a place is that of its lane's part plus that of its slot's part, which is a constant. Where
 * scratch is short, the real parts go first and then the imaginary ones. */
STAGE void NAME(regroup)(COMPLEX v[SLOTS], const int radix, const int done, const int next_radix,
                         const int period, const int gap, struct tile tile)
{
    UNROLL for (int turn = 0; turn <= SPLIT_PARTS; turn++)
    {
        BARRIER();
        EACH_POINT(radix)
        {
            const u32 j = BUTTERFLY(radix, tile, slot), k = j % done;
            const int place = NAME(padded)((j - k) * radix + k, period, gap) +
                              NAME(padded)(slot / BUTTERFLIES(radix) * done, period, gap);
            if (IS_BUTTERFLY(radix, j) && SPLIT_PARTS)
                SCRATCH(REAL, tile, place) = turn ? v[slot].im : v[slot].re;
            else if (IS_BUTTERFLY(radix, j))
                SCRATCH(COMPLEX, tile, place) = v[slot];
        }
        BARRIER();
        EACH_POINT(next_radix)
        {
            const int j = BUTTERFLY(next_radix, tile, slot),
                      offset = POINT_OFFSET(next_radix, slot);
            const int place = (POINTS & (POINTS - 1)) == 0 && IS_BUTTERFLY(next_radix, POINTS)
                                  ? NAME(padded)(tile.lane, period, gap) +
                                        NAME(padded)(j - tile.lane + offset, period, gap)
                                  : NAME(padded)(IS_BUTTERFLY(next_radix, j) ? j : 0, period, gap) +
                                        NAME(padded)(offset, period, gap);
            if (!SPLIT_PARTS)
                v[slot] = SCRATCH(COMPLEX, tile, place);
            else if (turn)
                v[slot].im = SCRATCH(REAL, tile, place);
            else
                v[slot].re = SCRATCH(REAL, tile, place);
        }
    }
}

/* From the slots of one radix to those of another, with the row in its natural order. */
STAGE void NAME(change_radix)(COMPLEX v[SLOTS], const int from, const int to, struct tile tile)
{
    if (from != to)
        NAME(regroup)(v, from, POINTS / from, to, POINTS, 0, tile);
}

#define LEVEL_OF_TWO(radix, done, span, table) \
    NAME(level_of_two)(v, radix, done, span, twiddles + (table), tile.lane);
#define ODD_LEVEL(radix, done, span, prime, roots, table) \
    NAME(odd_level)(v, radix, done, span, prime, roots, twiddles + (table), tile.lane);
#define REGROUP(radix, done, next_radix, period, gap) \
    NAME(regroup)(v, radix, done, next_radix, period, gap, tile);

/* The forward transform, unscaled. In by the slots of FIRST_RADIX and out by those of LAST_RADIX,
 * either of which is 1 where that comes to the same. Collective. */
STAGE void NAME(forward)(COMPLEX v[SLOTS], GLOBAL const COMPLEX *twiddles, struct tile tile){PASSES}

/* Swapping the parts before and after the forward transform gives the inverse. */
STAGE COMPLEX NAME(swap_if_inverse)(COMPLEX z)
{
    return INVERSE ? COMPLEX_OF(z.im, z.re) : z;
}
