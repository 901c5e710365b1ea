#include "plugin/base/nearest.h"

#include "plugin/base/types.h"

#include <string.h>

enum { COMPARED_CHARACTERS = 64 };

/* Insertions, deletions, replacements and swaps of neighbours. */
static int edits_between(const char *a, const char *b)
{
    const int a_length = (int)strnlen(a, COMPARED_CHARACTERS);
    const int b_length = (int)strnlen(b, COMPARED_CHARACTERS);
    int edits[COMPARED_CHARACTERS + 1][COMPARED_CHARACTERS + 1];
    int last = 0;
    for (int i = 0; i <= a_length; i++) {
        for (int j = 0; j <= b_length; j++) {
            last = i + j;
            if (i && j)
                last = (int)least(least(edits[i - 1][j], edits[i][j - 1]) + 1,
                                  edits[i - 1][j - 1] + (a[i - 1] != b[j - 1]));
            if (i > 1 && j > 1 && a[i - 1] == b[j - 2] && a[i - 2] == b[j - 1])
                last = (int)least(last, edits[i - 2][j - 2] + 1);
            edits[i][j] = last;
        }
    }
    return last;
}

const char *nearest_name(const char *word, const char *const *names, int count)
{
    const char *nearest = NULL;
    int fewest = (int)strnlen(word, COMPARED_CHARACTERS) / 2 + 2;
    for (int i = 0; i < count; i++) {
        const int edits = edits_between(word, names[i]);
        if (edits < fewest) {
            fewest = edits;
            nearest = names[i];
        }
    }
    return nearest;
}

const char *name_hint(struct arena *arena, const char *word, const char *const *names, int count)
{
    const char *nearest = nearest_name(word, names, count);
    return nearest ? arena_format(arena, "; did you mean \"%s\"?", nearest) : "";
}
