/* Builds indices in their normal form. */
#include "schedule/index/index.h"

#include <stdlib.h>

static int64_t floor_divide(int64_t a, int64_t b)
{
    return a / b - (a % b < 0);
}

static int64_t common_divisor(int64_t a, int64_t b)
{
    return b ? common_divisor(b, a % b) : llabs(a);
}

/* `terms` has room for one more at its start, and is sorted by atom with no zero coefficient. */
static const struct index *intern_sum(struct algebra *algebra, int64_t constant, struct term *terms,
                                      int count)
{
    terms[0] = (struct term){constant, NULL};
    const size_t key_bytes = (size_t)(count + 1) * sizeof *terms;
    struct index *sum = table_find(&algebra->sums, terms, key_bytes);
    if (sum)
        return sum;
    sum = NEW(algebra->arena, struct index);
    const struct term *kept = arena_copy(algebra->arena, terms + 1, (size_t)count, sizeof *terms);
    *sum = (struct index){constant, count, kept, constant, constant, 0, 0};
    for (int i = 0; i < count; i++) {
        const struct atom *atom = sum->terms[i].atom;
        const int64_t coefficient = sum->terms[i].coefficient;
        sum->low += coefficient * (coefficient > 0 ? atom->low : atom->high);
        sum->high += coefficient * (coefficient > 0 ? atom->high : atom->low);
        sum->variables |= atom->variables;
        sum->size += 1 + (atom->operand ? atom->operand->size : 0);
    }
    table_put(algebra->arena, &algebra->sums, terms, key_bytes, sum);
    return sum;
}

/* Valid until the next call. */
static struct term *new_terms(struct algebra *algebra, int count)
{
    if (count >= algebra->draft_capacity) {
        algebra->draft_capacity = 2 * count + 1;
        algebra->draft = NEW_ARRAY(algebra->arena, struct term, algebra->draft_capacity);
    }
    return algebra->draft;
}

const struct index *index_constant(struct algebra *algebra, int64_t constant)
{
    return intern_sum(algebra, constant, new_terms(algebra, 0), 0);
}

static const struct index *lone(struct algebra *algebra, const struct atom *atom)
{
    struct term *terms = new_terms(algebra, 1);
    terms[1] = (struct term){1, atom};
    return intern_sum(algebra, 0, terms, 1);
}

static const struct index *intern_atom(struct algebra *algebra, struct atom atom)
{
    if (atom.low == atom.high)
        return index_constant(algebra, atom.low);
    const int64_t key[] = {atom.kind, atom.variable, (intptr_t)atom.operand, atom.bound};
    struct atom *known = table_find(&algebra->atoms, key, sizeof key);
    if (!known) {
        atom.id = (int)algebra->atoms.count;
        atom.variables = atom.operand ? atom.operand->variables : VARIABLE_BIT(atom.variable);
        known = arena_copy(algebra->arena, &atom, 1, sizeof atom);
        table_put(algebra->arena, &algebra->atoms, key, sizeof key, known);
    }
    return lone(algebra, known);
}

const struct index *index_variable(struct algebra *algebra, enum variable variable, int64_t extent)
{
    return intern_atom(algebra, (struct atom){ATOM_VARIABLE, variable, .bound = extent,
                                              .high = greatest(extent - 1, 0)});
}

static const struct index *merge(struct algebra *algebra, const struct index *a,
                                 const struct index *b, int64_t scale)
{
    struct term *terms = new_terms(algebra, a->term_count + b->term_count);
    int count = 0;
    for (int i = 0, j = 0; i < a->term_count || j < b->term_count;) {
        const int64_t first = i < a->term_count ? a->terms[i].atom->id : INT64_MAX;
        const int64_t second = j < b->term_count ? b->terms[j].atom->id : INT64_MAX;
        struct term term = {0, first <= second ? a->terms[i].atom : b->terms[j].atom};
        if (first <= second)
            term.coefficient += a->terms[i++].coefficient;
        if (second <= first)
            term.coefficient += b->terms[j++].coefficient * scale;
        if (term.coefficient)
            terms[++count] = term;
    }
    return intern_sum(algebra, a->constant + b->constant * scale, terms, count);
}

/* y % m + m * (y / m) is y, and y % m + m * (y / m % k) is y % (m * k). */
static const struct index *join_digits(struct algebra *algebra, const struct index *x,
                                       struct term low, struct term high)
{
    const struct index *y = low.atom->operand;
    if (low.atom->kind != ATOM_REMAINDER || high.coefficient != low.coefficient * low.atom->bound)
        return NULL;
    const struct index *above = index_quotient(algebra, y, low.atom->bound);
    if (high.atom->kind == ATOM_REMAINDER && high.atom->operand == above)
        y = index_remainder(algebra, y, low.atom->bound * high.atom->bound);
    else if (lone(algebra, high.atom) != above)
        return NULL;
    x = merge(algebra, x, lone(algebra, low.atom), -low.coefficient);
    x = merge(algebra, x, lone(algebra, high.atom), -high.coefficient);
    return index_add(algebra, x, y, low.coefficient);
}

const struct index *index_add(struct algebra *algebra, const struct index *a, const struct index *b,
                              int64_t scale)
{
    const struct index *sum = merge(algebra, a, b, scale);
    for (int i = 0; i < sum->term_count; i++)
        for (int j = 0; j < sum->term_count; j++) {
            const struct index *joined = join_digits(algebra, sum, sum->terms[i], sum->terms[j]);
            if (joined)
                return joined;
        }
    return sum;
}

const struct index *index_offset(struct algebra *algebra, const struct index *x, int64_t constant)
{
    return merge(algebra, x, index_constant(algebra, constant), 1);
}

/* x = divisor * high + low, with the terms that it divides in `high` and 0 <= least low < divisor.
 */
static void split(struct algebra *algebra, const struct index *x, int64_t divisor,
                  const struct index **high, const struct index **low)
{
    struct term *whole = new_terms(algebra, x->term_count);
    int count = 0;
    for (int i = 0; i < x->term_count; i++)
        if (x->terms[i].coefficient % divisor == 0)
            whole[++count] = (struct term){x->terms[i].coefficient / divisor, x->terms[i].atom};
    *high = intern_sum(algebra, 0, whole, count);
    *low = merge(algebra, x, *high, -divisor);
    const int64_t carry = floor_divide((*low)->low, divisor);
    *high = index_offset(algebra, *high, carry);
    *low = index_offset(algebra, *low, -carry * divisor);
}

int64_t index_factor(struct algebra *algebra, const struct index *x, int64_t multiple,
                     const struct index **high, const struct index **low)
{
    int64_t best = 1;
    for (int i = 0; i < x->term_count; i++) {
        int64_t factor = multiple;
        for (int j = 0; j < x->term_count; j++)
            if (llabs(x->terms[j].coefficient) >= llabs(x->terms[i].coefficient))
                factor = common_divisor(factor, x->terms[j].coefficient);
        if (factor <= best)
            continue;
        split(algebra, x, factor, high, low);
        if ((*low)->high < factor)
            best = factor;
    }
    split(algebra, x, best, high, low);
    return best;
}

static const struct atom *only_atom(const struct index *x, enum atom_kind kind)
{
    const bool only = x->term_count == 1 && x->terms[0].coefficient == 1;
    return only && x->terms[0].atom->kind == kind ? x->terms[0].atom : NULL;
}

/* `x` is the low part of a split by `divisor`. */
static const struct index *proper_quotient(struct algebra *algebra, const struct index *x,
                                           int64_t divisor)
{
    const struct index *high, *low;
    if (x->high < divisor)
        return index_constant(algebra, 0);
    const int64_t factor = index_factor(algebra, x, divisor, &high, &low);
    if (factor > 1)
        return index_quotient(algebra, high, divisor / factor);
    const struct atom *inner = only_atom(x, ATOM_QUOTIENT);
    if (inner)
        return index_quotient(algebra,
                              index_offset(algebra, inner->operand, x->constant * inner->bound),
                              inner->bound * divisor);
    inner = only_atom(x, ATOM_REMAINDER);
    if (inner && !x->constant && inner->bound % divisor == 0)
        return index_remainder(algebra, index_quotient(algebra, inner->operand, divisor),
                               inner->bound / divisor);
    return intern_atom(algebra, (struct atom){ATOM_QUOTIENT, .operand = x, .bound = divisor,
                                              .high = x->high / divisor});
}

const struct index *index_quotient(struct algebra *algebra, const struct index *x, int64_t divisor)
{
    const struct index *high, *low;
    split(algebra, x, divisor, &high, &low);
    return merge(algebra, high, proper_quotient(algebra, low, divisor), 1);
}

const struct index *index_remainder(struct algebra *algebra, const struct index *x, int64_t divisor)
{
    const struct index *high, *low;
    split(algebra, x, divisor, &high, &x);
    if (x->high < divisor)
        return x;
    const int64_t factor = index_factor(algebra, x, divisor, &high, &low);
    if (factor > 1)
        return merge(algebra, low, index_remainder(algebra, high, divisor / factor), factor);
    const struct atom *inner = only_atom(x, ATOM_REMAINDER);
    if (inner && inner->bound % divisor == 0)
        return index_remainder(algebra, index_offset(algebra, inner->operand, x->constant),
                               divisor);
    return intern_atom(algebra, (struct atom){ATOM_REMAINDER, .operand = x, .bound = divisor,
                                              .high = divisor - 1});
}

const struct index *index_clamp(struct algebra *algebra, const struct index *x, int64_t extent)
{
    if (x->low >= 0 && x->high < extent)
        return x;
    return intern_atom(algebra, (struct atom){ATOM_CLAMP, .operand = x, .bound = extent,
                                              .low = least(greatest(x->low, 0), extent - 1),
                                              .high = least(greatest(x->high, 0), extent - 1)});
}
