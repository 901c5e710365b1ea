/* Indices as device code. */
#include "schedule/index/index.h"

#include <inttypes.h>
#include <stdlib.h>

static const char *const variable_names[VARIABLE_AXIS] = {
    [VARIABLE_ROW] = "tile.row",
    [VARIABLE_TEAM] = "tile.team",
    [VARIABLE_THREAD] = "tile.thread",
    [VARIABLE_LANE] = "tile.lane",
    [VARIABLE_TEAM_ROW] = "tile.team_row",
    [VARIABLE_STRIPE] = "stripe",
    [VARIABLE_PART] = "part",
};

bool index_is_wide(const struct index *x)
{
    int64_t magnitude = llabs(x->constant);
    for (int i = 0; i < x->term_count; i++)
        magnitude += llabs(x->terms[i].coefficient) * x->terms[i].atom->high;
    return magnitude > INT32_MAX;
}

/* Whether `atom_text` has 64 bits. */
static bool atom_is_wide(const struct atom *atom)
{
    if (atom->kind == ATOM_VARIABLE)
        return atom->variables & BATCH_VARIABLES;
    return index_is_wide(atom->operand) || atom->bound > INT32_MAX;
}

const char *atom_text(struct arena *arena, const struct atom *atom)
{
    if (atom->kind == ATOM_VARIABLE)
        return variable_names[atom->variable];
    const char *operand = index_text(arena, atom->operand);
    const int bits = atom_is_wide(atom) ? 64 : 32;
    if (atom->kind == ATOM_CLAMP)
        return arena_format(arena, "CLAMP(i%d, %s, %" PRId64 ")", bits, operand, atom->bound - 1);
    return arena_format(arena, "%s(%d, %s, %" PRId64 ")",
                        atom->kind == ATOM_QUOTIENT ? "QUOTIENT" : "REMAINDER", bits, operand,
                        atom->bound);
}

const char *index_text(struct arena *arena, const struct index *x)
{
    const bool wide = index_is_wide(x);
    struct text text = {.arena = arena};
    for (int i = 0; i < x->term_count; i++) {
        const struct term *term = &x->terms[i];
        const char *sign = term->coefficient < 0 ? (i ? " - " : "-") : (i ? " + " : "");
        const char *cast = atom_is_wide(term->atom) == wide ? "" : wide ? "(i64)" : "(i32)";
        text_add(&text, "%s%s%s", sign, cast, atom_text(arena, term->atom));
        if (llabs(term->coefficient) != 1)
            text_add(&text, " * %lld", llabs(term->coefficient));
    }
    if (!x->term_count)
        text_add(&text, "%" PRId64, x->constant);
    else if (x->constant)
        text_add(&text, " %c %lld", x->constant < 0 ? '-' : '+', llabs(x->constant));
    return text_string(&text);
}
