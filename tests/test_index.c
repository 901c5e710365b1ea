/* The index algebra: equal to integer arithmetic, and simple where fusion needs it to be. */
#include "schedule/index/index.h"
#include "tests/support/random_graph.h"

enum { VARIABLES = 3, POINTS = 48, STEPS = 14, EXPRESSIONS = 1500 };

static struct arena arena;
static struct algebra algebra;

static int clear_algebra(void **state)
{
    (void)state;
    arena_release(&arena);
    algebra = (struct algebra){.arena = &arena};
    return 0;
}

static const struct index *axis(int number, int64_t extent)
{
    return index_variable(&algebra, VARIABLE_AXIS + number, extent);
}

static const struct index *affine(const struct index *x, int64_t scale, int64_t constant)
{
    return index_add(&algebra, index_constant(&algebra, constant), x, scale);
}

/* An index, and what it must come to at each point. */
struct sample {
    const struct index *index;
    int64_t values[POINTS];
};

struct experiment {
    struct dice dice;
    int64_t points[POINTS][VARIABLE_COUNT];
    struct sample samples[VARIABLES + STEPS];
};

static int64_t floor_remainder(int64_t x, int64_t divisor)
{
    return (x % divisor + divisor) % divisor;
}

static struct sample draw_operation(struct dice *dice, const struct sample *a,
                                    const struct sample *b)
{
    static const int64_t numbers[] = {1, 2, 2, 3, 4, 4, 5, 6, 8, 12, 16, 32};
    const int64_t n = DRAW_FROM(dice, numbers), scale = one_in(dice, 4) ? -n : n;
    const int64_t operation = draw_below(dice, 5);
    const struct index *const indices[] = {
        index_add(&algebra, a->index, b->index, scale), index_offset(&algebra, a->index, scale),
        index_quotient(&algebra, a->index, n), index_remainder(&algebra, a->index, n),
        index_clamp(&algebra, a->index, n)};
    struct sample result = {indices[operation]};
    for (int i = 0; i < POINTS; i++) {
        const int64_t x = a->values[i], remainder = floor_remainder(x, n);
        const int64_t values[] = {x + b->values[i] * scale, x + scale, (x - remainder) / n,
                                  remainder, least(greatest(x, 0), n - 1)};
        result.values[i] = values[operation];
    }
    return result;
}

/* The first points are the corners of the variables' ranges. */
static void draw_experiment(struct experiment *experiment, uint64_t seed)
{
    static const int64_t extents[] = {1, 2, 3, 4, 6, 8, 16, 24, 100, 5000000000};
    *experiment = (struct experiment){{seed << 24, &arena}};
    struct dice *dice = &experiment->dice;
    struct sample *samples = experiment->samples;
    for (int number = 0; number < VARIABLES; number++) {
        const int64_t extent = DRAW_FROM(dice, extents);
        samples[number].index = axis(number, extent);
        for (int i = 0; i < POINTS; i++)
            samples[number].values[i] = experiment->points[i][VARIABLE_AXIS + number] =
                i < 1 << VARIABLES ? (i >> number & 1) * (extent - 1) : draw_below(dice, extent);
    }
    for (int i = VARIABLES; i < VARIABLES + STEPS; i++) {
        const struct sample *recent = &samples[i - 1 - draw_below(dice, 3)];
        const struct sample *any = &samples[draw_below(dice, i)];
        samples[i] = draw_operation(dice, recent, any);
    }
}

static void check_experiments(void (*check)(struct experiment *, const struct sample *))
{
    struct experiment experiment;
    for (uint64_t seed = 0; seed < EXPRESSIONS; seed++) {
        clear_algebra(NULL);
        draw_experiment(&experiment, seed);
        for (int i = 0; i < VARIABLES + STEPS; i++)
            check(&experiment, &experiment.samples[i]);
    }
}

/* Kernels divide without a sign. */
static void assert_divides_no_negative(const struct index *x)
{
    for (int i = 0; i < x->term_count; i++) {
        const struct atom *atom = x->terms[i].atom;
        if (atom->kind == ATOM_VARIABLE)
            continue;
        assert_true(atom->kind == ATOM_CLAMP || atom->operand->low >= 0);
        assert_divides_no_negative(atom->operand);
    }
}

static void check_value(struct experiment *experiment, const struct sample *sample)
{
    assert_divides_no_negative(sample->index);
    for (int i = 0; i < POINTS; i++) {
        assert_int_equal(index_evaluate(sample->index, experiment->points[i]), sample->values[i]);
        assert_true(sample->index->low <= sample->values[i]);
        assert_true(sample->values[i] <= sample->index->high);
    }
}

static void indices_equal_integer_arithmetic_and_stay_in_their_bounds(void **state)
{
    (void)state;
    check_experiments(check_value);
}

static bool guard_holds(const struct guard *guard, const int64_t *point)
{
    if (!guard)
        return true;
    const int64_t value = index_evaluate(guard->value, point);
    return value >= 0 && value < guard->bound && guard_holds(guard->outer, point);
}

static void check_guard(struct experiment *experiment, const struct sample *sample)
{
    const struct sample *other = &experiment->samples[draw_below(&experiment->dice, STEPS)];
    const int64_t bound = 4 * draw_below(&experiment->dice, 9);
    const int64_t outer_bound = draw_below(&experiment->dice, 40);
    const struct guard *guard = guard_range(
        &algebra, guard_range(&algebra, NULL, other->index, outer_bound), sample->index, bound);
    for (int i = 0; i < POINTS; i++) {
        const bool holds = sample->values[i] >= 0 && sample->values[i] < bound &&
                           other->values[i] >= 0 && other->values[i] < outer_bound;
        assert_int_equal(guard_holds(guard, experiment->points[i]), holds);
        assert_false(holds && guard && guard->never);
    }
}

static void guards_hold_exactly_within_their_ranges(void **state)
{
    (void)state;
    check_experiments(check_guard);
}

static void check_substitution(struct experiment *experiment, const struct sample *sample)
{
    const struct sample *other = &experiment->samples[draw_below(&experiment->dice, STEPS)];
    const int64_t extent = experiment->samples[0].index->high + 1;
    const struct substitution substitution = {
        .of[VARIABLE_AXIS] = index_remainder(&algebra, other->index, least(extent, 1000))};
    const struct index *result = index_substitute(&algebra, sample->index, &substitution);
    for (int i = 0; i < POINTS; i++) {
        int64_t *point = experiment->points[i];
        const int64_t found = index_evaluate(result, point), kept = point[VARIABLE_AXIS];
        point[VARIABLE_AXIS] = floor_remainder(other->values[i], least(extent, 1000));
        assert_int_equal(found, index_evaluate(sample->index, point));
        point[VARIABLE_AXIS] = kept;
    }
}

static void substitution_is_composition(void **state)
{
    (void)state;
    check_experiments(check_substitution);
}

static void a_reshape_and_its_inverse_leave_nothing(void **state)
{
    (void)state;
    const int64_t from[] = {6, 10, 4},
                  targets[][3] = {{60, 1, 4}, {2, 3, 40}, {15, 2, 8}, {5, 16, 3}};
    const struct index *const axes[] = {axis(0, 6), axis(1, 10), axis(2, 4)};
    for (int i = 0; i < COUNT_OF(targets); i++) {
        const struct index *there[3], *back[3];
        index_unflatten(&algebra, index_flatten(&algebra, axes, from, 3), targets[i], 3, there);
        index_unflatten(&algebra, index_flatten(&algebra, there, targets[i], 3), from, 3, back);
        assert_memory_equal(back, axes, sizeof axes);
    }
}

static void the_digits_of_a_number_join_again(void **state)
{
    (void)state;
    const int64_t extents[] = {7, 1, 5, 3, 16};
    const struct index *row = index_variable(&algebra, VARIABLE_ROW, 1680), *digits[5];
    index_unflatten(&algebra, row, extents, 5, digits);
    assert_ptr_equal(index_flatten(&algebra, digits, extents, 5), row);
    struct digit digit;
    assert_true(atom_as_digit(digits[2]->terms[0].atom, &digit));
    assert_int_equal(digit.variable, VARIABLE_ROW);
    assert_int_equal(digit.unit, 48);
    assert_int_equal(digit.radix, 5);
}

static void opposite_rolls_and_two_reversals_cancel(void **state)
{
    (void)state;
    const struct index *x = axis(0, 37);
    const struct index *rolled = index_remainder(&algebra, affine(x, 1, -18), 37);
    assert_ptr_equal(index_remainder(&algebra, affine(rolled, 1, 18), 37), x);
    assert_ptr_equal(affine(affine(x, -1, 36), -1, 36), x);
}

static void what_the_bounds_settle_costs_nothing(void **state)
{
    (void)state;
    const struct index *x = axis(0, 16);
    assert_ptr_equal(index_clamp(&algebra, x, 16), x);
    assert_ptr_equal(index_remainder(&algebra, x, 16), x);
    assert_ptr_equal(index_quotient(&algebra, x, 16), index_constant(&algebra, 0));
    assert_null(guard_range(&algebra, NULL, x, 16));
    assert_true(guard_range(&algebra, NULL, affine(x, 1, -16), 4)->never);
    const struct guard *narrow = guard_range(&algebra, NULL, x, 5);
    assert_ptr_equal(guard_range(&algebra, narrow, x, 9), narrow);
}

static void a_guard_on_whole_vectors_ignores_their_parts(void **state)
{
    (void)state;
    const struct index *lane = index_variable(&algebra, VARIABLE_LANE, 32);
    const struct index *place =
        index_add(&algebra, index_variable(&algebra, VARIABLE_PART, 4), lane, 4);
    assert_ptr_equal(guard_range(&algebra, NULL, place, 100),
                     guard_range(&algebra, NULL, lane, 25));
    assert_true(guard_range(&algebra, NULL, place, 101)->variables & VARIABLE_BIT(VARIABLE_PART));
}

static void device_code_takes_64_bits_only_past_31(void **state)
{
    (void)state;
    const struct index *row = index_variable(&algebra, VARIABLE_ROW, 1 << 21);
    const struct index *lane = index_variable(&algebra, VARIABLE_LANE, 1024);
    const struct index *last_narrow = index_add(&algebra, lane, row, 1024);
    assert_string_equal(index_text(&arena, last_narrow), "(i32)tile.row * 1024 + tile.lane");
    assert_string_equal(index_text(&arena, affine(last_narrow, 1, 1)),
                        "tile.row * 1024 + (i64)tile.lane + 1");
    assert_string_equal(index_text(&arena, index_remainder(&algebra, affine(last_narrow, 1, 1), 7)),
                        "(i32)REMAINDER(64, tile.row * 1024 + (i64)tile.lane + 1, 7)");
}

#define TEST(name) cmocka_unit_test_setup_teardown(name, clear_algebra, clear_algebra)

int main(void)
{
    const struct CMUnitTest tests[] = {
        TEST(indices_equal_integer_arithmetic_and_stay_in_their_bounds),
        TEST(guards_hold_exactly_within_their_ranges),
        TEST(substitution_is_composition),
        TEST(a_reshape_and_its_inverse_leave_nothing),
        TEST(the_digits_of_a_number_join_again),
        TEST(opposite_rolls_and_two_reversals_cancel),
        TEST(what_the_bounds_settle_costs_nothing),
        TEST(a_guard_on_whole_vectors_ignores_their_parts),
        TEST(device_code_takes_64_bits_only_past_31),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
