#include "schedule/packing.h"
#include "tests/support/harness.h"

#include <stdlib.h>

struct packing {
    struct arena arena;
    struct packed_item *items;
    int count;
    int64_t bytes;
};

static gpuops_status pack_guarded(void *argument, struct error *error)
{
    struct packing *packing = argument;
    (void)error;
    packing->bytes = pack_items(&packing->arena, packing->items, packing->count);
    return GPUOPS_OK;
}

static int64_t pack(struct packed_item *items, int count)
{
    struct packing packing = {.items = items, .count = count};
    struct error error;
    assert_int_equal(arena_guard(&packing.arena, pack_guarded, &packing, &error), GPUOPS_OK);
    arena_release(&packing.arena);
    return packing.bytes;
}

static bool collide(const struct packed_item *a, const struct packed_item *b)
{
    return a->bytes && b->bytes && a->first_step <= b->last_step && b->first_step <= a->last_step &&
           a->offset < b->offset + b->bytes && b->offset < a->offset + a->bytes;
}

static void items_whose_lives_overlap_never_share_memory(void **state)
{
    (void)state;
    enum { COUNT = 200 };
    for (unsigned round = 0; round < 100; round++) {
        unsigned seed = round;
        struct packed_item items[COUNT];
        for (int i = 0; i < COUNT; i++) {
            items[i].bytes = rand_r(&seed) % 4000 * (rand_r(&seed) % 4);
            items[i].first_step = rand_r(&seed) % 100;
            items[i].last_step = items[i].first_step + rand_r(&seed) % (int)(round + 1);
        }
        const int64_t bytes = pack(items, COUNT);
        for (int i = 0; i < COUNT; i++) {
            assert_int_equal(items[i].offset % PACKING_ALIGNMENT, 0);
            assert_in_range(items[i].offset, 0, bytes - items[i].bytes);
            for (int j = 0; j < i; j++)
                assert_false(collide(&items[i], &items[j]));
        }
    }
}

static void a_long_chain_needs_two_buffers(void **state)
{
    (void)state;
    enum { COUNT = 50000 };
    struct packed_item *items = test_allocate(COUNT * sizeof *items);
    for (int i = 0; i < COUNT; i++)
        items[i] = (struct packed_item){1000, i, i + 1};
    assert_int_equal(pack(items, COUNT), 2048);
}

static void neighbouring_gaps_join(void **state)
{
    (void)state;
    struct packed_item items[] = {
        {1024, 0, 1}, {1024, 0, 3}, {1024, 0, 2}, {256, 0, 9}, {3072, 4, 5}};
    assert_int_equal(pack(items, COUNT_OF(items)), 3328);
}

static void a_gap_at_the_end_grows(void **state)
{
    (void)state;
    struct packed_item items[] = {{1024, 0, 0}, {4096, 1, 1}};
    assert_int_equal(pack(items, COUNT_OF(items)), 4096);
}

static void nothing_needs_no_memory_and_too_much_saturates(void **state)
{
    (void)state;
    struct packed_item items[] = {{0, 0, 0}, {INT64_MAX / 2, 0, 0}, {INT64_MAX / 2, 0, 0}};
    assert_int_equal(pack(items, 0), 0);
    assert_int_equal(pack(items, 1), 0);
    assert_int_equal(pack(items, 3), INT64_MAX);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(items_whose_lives_overlap_never_share_memory),
        cmocka_unit_test(a_long_chain_needs_two_buffers),
        cmocka_unit_test(neighbouring_gaps_join),
        cmocka_unit_test(a_gap_at_the_end_grows),
        cmocka_unit_test(nothing_needs_no_memory_and_too_much_saturates),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
