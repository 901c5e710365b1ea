/* What is done with indices once they are built: flattening, substitution, evaluation, guards. */
#include "schedule/index/index.h"

const struct index *index_weigh(struct algebra *algebra, const struct index *const *axes,
                                const int64_t *weights, int count)
{
    const struct index *sum = index_constant(algebra, 0);
    for (int axis = 0; axis < count; axis++)
        sum = index_add(algebra, sum, axes[axis], weights[axis]);
    return sum;
}

const struct index *index_flatten(struct algebra *algebra, const struct index *const *axes,
                                  const int64_t *extents, int count)
{
    const struct index *flat = index_constant(algebra, 0);
    for (int axis = 0; axis < count; axis++)
        flat = index_add(algebra, axes[axis], flat, extents[axis]);
    return flat;
}

void index_unflatten(struct algebra *algebra, const struct index *flat, const int64_t *extents,
                     int count, const struct index **axes)
{
    int first = 0;
    while (first < count && extents[first] <= 1)
        axes[first++] = index_constant(algebra, 0);
    for (int axis = count - 1; axis > first; axis--) {
        axes[axis] = index_remainder(algebra, flat, greatest(extents[axis], 1));
        flat = index_quotient(algebra, flat, greatest(extents[axis], 1));
    }
    if (first < count)
        axes[first] = flat;
}

static const struct index *substitute_atom(struct algebra *algebra, const struct atom *atom,
                                           const struct substitution *substitution)
{
    if (atom->kind == ATOM_VARIABLE) {
        const struct index *replacement = substitution->of[atom->variable];
        return replacement ? replacement : index_variable(algebra, atom->variable, atom->bound);
    }
    const struct index *operand = index_substitute(algebra, atom->operand, substitution);
    if (atom->kind == ATOM_QUOTIENT)
        return index_quotient(algebra, operand, atom->bound);
    if (atom->kind == ATOM_REMAINDER)
        return index_remainder(algebra, operand, atom->bound);
    return index_clamp(algebra, operand, atom->bound);
}

const struct index *index_substitute(struct algebra *algebra, const struct index *x,
                                     const struct substitution *substitution)
{
    const struct index *sum = index_constant(algebra, x->constant);
    for (int i = 0; i < x->term_count; i++)
        sum = index_add(algebra, sum, substitute_atom(algebra, x->terms[i].atom, substitution),
                        x->terms[i].coefficient);
    return sum;
}

static int64_t evaluate_atom(const struct atom *atom, const int64_t values[VARIABLE_COUNT])
{
    if (atom->kind == ATOM_VARIABLE)
        return values[atom->variable];
    const int64_t operand = index_evaluate(atom->operand, values);
    if (atom->kind == ATOM_CLAMP)
        return least(greatest(operand, 0), atom->bound - 1);
    return atom->kind == ATOM_QUOTIENT ? operand / atom->bound : operand % atom->bound;
}

int64_t index_evaluate(const struct index *x, const int64_t values[VARIABLE_COUNT])
{
    int64_t sum = x->constant;
    for (int i = 0; i < x->term_count; i++)
        sum += x->terms[i].coefficient * evaluate_atom(x->terms[i].atom, values);
    return sum;
}

bool index_is_variable(const struct index *x, enum variable variable)
{
    return !x->constant && x->term_count == 1 && x->terms[0].coefficient == 1 &&
           x->terms[0].atom->kind == ATOM_VARIABLE && x->terms[0].atom->variable == variable;
}

bool atom_as_digit(const struct atom *atom, struct digit *digit)
{
    *digit = (struct digit){.unit = 1};
    for (enum atom_kind kind = ATOM_REMAINDER; kind != ATOM_VARIABLE; kind--) {
        if (atom->kind != kind)
            continue;
        const struct index *operand = atom->operand;
        if (operand->constant || operand->term_count != 1 || operand->terms[0].coefficient != 1)
            return false;
        *(kind == ATOM_REMAINDER ? &digit->radix : &digit->unit) = atom->bound;
        atom = operand->terms[0].atom;
    }
    digit->variable = atom->variable;
    return atom->kind == ATOM_VARIABLE;
}

/* What a guard's two sides may be divided by. A bound that comes from the batch is divided only by
 * the width of a vector, so that its other factors make no difference to the kernel. */
static int64_t common_unit(const struct index *value, int64_t bound)
{
    if (!(value->variables & BATCH_VARIABLES))
        return bound;
    for (int i = 0; i < value->term_count; i++) {
        const struct atom *atom = value->terms[i].atom;
        if (atom->kind == ATOM_VARIABLE && atom->variable == VARIABLE_PART)
            return bound % atom->bound ? 1 : atom->bound;
    }
    return 1;
}

struct interval {
    int64_t low, high;
};

/* The value's range, narrowed by each guard on it or on its negative, give or take a constant. */
static struct interval range_under(struct algebra *algebra, const struct index *value,
                                   const struct guard *guard)
{
    struct interval range = {value->low, value->high};
    for (; guard; guard = guard->outer)
        for (int sign = -1; sign <= 1 && guard->value->variables == value->variables; sign += 2) {
            const struct index *rest = index_add(algebra, value, guard->value, -sign);
            if (rest->term_count)
                continue;
            range.low = greatest(range.low, rest->constant + least(0, sign * (guard->bound - 1)));
            range.high = least(range.high, rest->constant + greatest(0, sign * (guard->bound - 1)));
        }
    return range;
}

const struct guard *guard_range(struct algebra *algebra, const struct guard *outer,
                                const struct index *value, int64_t bound)
{
    if (value->low >= 0 && value->high < bound)
        return outer;
    const struct index *low;
    if (bound > 0)
        bound /= index_factor(algebra, value, common_unit(value, bound), &value, &low);
    const struct interval range = range_under(algebra, value, outer);
    if (range.low >= 0 && range.high < bound)
        return outer;
    const int64_t key[] = {(intptr_t)outer, (intptr_t)value, bound};
    struct guard *guard = table_find(&algebra->guards, key, sizeof key);
    if (!guard) {
        const bool never = bound <= 0 || range.high < 0 || range.low >= bound;
        guard = NEW(algebra->arena, struct guard);
        *guard =
            (struct guard){outer, value, bound, value->variables | (outer ? outer->variables : 0),
                           never || (outer && outer->never)};
        table_put(algebra->arena, &algebra->guards, key, sizeof key, guard);
    }
    return guard;
}

const struct guard *guard_substitute(struct algebra *algebra, const struct guard *outer,
                                     const struct guard *guard,
                                     const struct substitution *substitution)
{
    if (!guard)
        return outer;
    return guard_range(algebra, guard_substitute(algebra, outer, guard->outer, substitution),
                       index_substitute(algebra, guard->value, substitution), guard->bound);
}
