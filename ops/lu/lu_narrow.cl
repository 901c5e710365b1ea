/* Solves up to four right-hand sides with a lower triangle of order n. A group takes SIZE rows, and
 * a thread one row of one side. Negative steps make an upper triangle a lower one.
 *
 * With CHAINED, one launch does it all: each group waits for those above it. Otherwise launch
 * number `turn` takes the block before out of all the later ones, and solves block `turn`. */
#include "lu_number.cl"

#define SIZE (GROUP_THREADS / 4)
#define DEPTH SIZE
#define PITCH (SIZE + 4)
#define SLAB_ROWS SIZE
#include "lu_slab.cl"

#define OWN_ROW (GROUP_THREAD / 4)
#define OWN_SIDE (GROUP_THREAD % 4)

struct room {
    QUAD triangle[SIZE * PITCH / 4], slab[SIZE * PITCH / 4];
    VALUE solved[SIZE * 4];
    u32 ticket;
};

STAGE VALUE minus_quad(VALUE sum, QUAD factors, SHARED const VALUE *solved)
{
    UNROLL
    for (int part = 0; part < 4; part++)
        sum = minus_product(sum, factors.x[part], solved[4 * part + OWN_SIDE]);
    return sum;
}

/* Loads the block on the diagonal, with each row divided by its pivot, which it returns. */
STAGE VALUE load_triangle(SHARED VALUE *triangle, struct factor l, int first, bool unit)
{
    VALUE held[SLAB_HELD];
    fetch_slab(held, l, first, first, 1);
    put_slab(triangle, held);
    GROUP_BARRIER();
    SHARED VALUE *row = triangle + OWN_ROW * PITCH;
    const VALUE pivot = unit ? OP(from_i32)(1) : row[OWN_ROW];
    for (int j = OWN_SIDE; !unit && j < OWN_ROW; j += 4)
        row[j] = divided(row[j], pivot);
    return pivot;
}

/* Four rows to a barrier: every thread solves their little triangle for itself. */
STAGE VALUE solve_triangle(VALUE own, SHARED struct room *room)
{
    for (int first = 0; first < SIZE; first += 4) {
        if (OWN_ROW / 4 == first / 4)
            room->solved[GROUP_THREAD] = own;
        GROUP_BARRIER();
        const QUAD factors = room->triangle[(OWN_ROW * PITCH + first) / 4];
        VALUE x[4];
        UNROLL
        for (int i = 0; i < 4; i++) {
            const QUAD left = room->triangle[((first + i) * PITCH + first) / 4];
            x[i] = room->solved[(first + i) * 4 + OWN_SIDE];
            UNROLL
            for (int j = 0; j < i; j++)
                x[i] = minus_product(x[i], left.x[j], x[j]);
            own = OWN_ROW > first + i ? minus_product(own, factors.x[i], x[i]) : own;
        }
    }
    return own;
}

#if CHAINED
/* Returns how many blocks are solved, once that is more than `block`. */
STAGE u32 await_block(const u32 *progress, u32 known, int block)
{
    while (GROUP_THREAD == 0 && known <= block)
        asm volatile("ld.acquire.gpu.u32 %0, [%1];" : "=r"(known) : "l"(progress) : "memory");
    return known;
}
#endif

/* `counters` start as zeros: the groups that have started, then each matrix's solved blocks. */
STAGE void solve_narrow(GLOBAL const VALUE *corner, i64 row_step, i64 column_step, i64 n, i64 unit,
                        GLOBAL VALUE *sides, i64 step, i64 turn, GLOBAL u32 *counters,
                        SHARED u8 *shared)
{
    SHARED struct room *room = (SHARED struct room *)shared;
    u32 group = (u32)GROUP_NUMBER;
#if CHAINED
    u32 known = 0;
    if (GROUP_THREAD == 0)
        room->ticket = atomicAdd(counters, 1);
    GROUP_BARRIER();
    group = room->ticket;
#endif
    const u32 groups = (u32)((n + SIZE - 1) / SIZE - turn);
    const i64 matrix = group / groups;
    const int block = (int)(turn + group % groups), row = block * SIZE + OWN_ROW;
    const int begin = (int)GREATEST(turn - 1, 0), end = CHAINED ? block : (int)turn;
    const struct factor l = {corner + FACTOR_OFFSET(matrix), row_step, column_step, (int)n, (int)n};
    sides += matrix * n * 4 + OWN_SIDE;

    VALUE own = row < n ? sides[row * step] : OP(from_i32)(0), coming[SLAB_HELD];
    const VALUE pivot = load_triangle((SHARED VALUE *)room->triangle, l, block * SIZE, unit != 0);
    fetch_slab(coming, l, block * SIZE, begin * SIZE, 0);
    for (int other = begin; other < end; other++) {
        put_slab((SHARED VALUE *)room->slab, coming);
        fetch_slab(coming, l, block * SIZE, (other + 1) * SIZE, 0);
#if CHAINED
        known = await_block(counters + 1 + matrix, known, other);
        GROUP_BARRIER();
#endif
        room->solved[GROUP_THREAD] = sides[(other * SIZE + OWN_ROW) * step];
        GROUP_BARRIER();
        VALUE sums[2] = {OP(from_i32)(0), OP(from_i32)(0)};
        UNROLL
        for (int j = 0; j < SIZE; j += 4)
            sums[j / 4 % 2] = minus_quad(sums[j / 4 % 2], room->slab[(OWN_ROW * PITCH + j) / 4],
                                         room->solved + 4 * j);
        own = OP(add)(own, OP(add)(sums[0], sums[1]));
        GROUP_BARRIER();
    }
    const VALUE solution = solve_triangle(divided(own, pivot), room);
    if (row < n)
        sides[row * step] = block == end ? solution : own;
#if CHAINED
    GROUP_BARRIER();
    if (GROUP_THREAD == 0)
        asm volatile("st.release.gpu.u32 [%0], %1;" ::"l"(counters + 1 + matrix), "r"(block + 1)
                     : "memory");
#endif
}
