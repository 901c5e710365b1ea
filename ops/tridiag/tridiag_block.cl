/* What both kinds of elimination know of a block of adjacent rows l to r. Its unknowns x[l - 1],
 * x[l], x[r] and x[r + 1] are called before, first, last and after. */
#include "tridiag_number.cl"
#include "tridiag_vote.cl"

#define NO_ROW (-1)

/* Traits that a block has if any of its rows does. */
#define MATRIX_NOT_FINITE 1U
#define RHS_NOT_FINITE 2U
#define SUM_NOT_ZERO 4U
#define NEEDS_PIVOTS 8U
#define BARELY_DOMINANT 16U
#define STARTS_WITH_ZERO_SUM 32U /* Only then is SUM_NOT_ZERO worth a vote. */

/* lower x[i - 1] + diag x[i] + upper x[i + 1] = rhs */
#define ROW NAME(row)
typedef struct {
    VALUE lower, diag, upper, rhs;
} ROW;

/* x + p before + q after = y, for an unknown x and two others that lie either side of it. */
#define RELATION NAME(relation)
typedef struct {
    VALUE p, q, y;
} RELATION;

/* A dominant block, eliminated but for its last row. `first` relates to before and last; in `last`,
 * `lower` is the coefficient of before. */
#define SEGMENT NAME(segment)
typedef struct {
    RELATION first;
    ROW last;
} SEGMENT;

/* before, first, last and after have the first four entries as coefficients; the fifth is the
 * right-hand side. Any block, with its other unknowns eliminated, leaves two such equations. */
#define LINK NAME(link)
typedef struct {
    VALUE equations[2][5];
} LINK;

/* The unknowns either side of the boundary between two blocks. */
#define JOINT NAME(joint)
typedef struct {
    VALUE left, right;
} JOINT;

/* A block's four unknowns. */
#define ENDS NAME(ends)
typedef struct {
    JOINT start, end;
} ENDS;

STAGE VALUE NAME(evaluate)(RELATION relation, VALUE before, VALUE after)
{
    return MINUS_PRODUCT(MINUS_PRODUCT(relation.y, relation.p, before), relation.q, after);
}

/* Replaces the relation's `after` by `next`, which shares its `before`. */
STAGE RELATION NAME(reach_right)(RELATION relation, RELATION next)
{
    const RELATION result = {MINUS_PRODUCT(relation.p, relation.q, next.p),
                             NEGATED_PRODUCT(relation.q, next.q),
                             MINUS_PRODUCT(relation.y, relation.q, next.y)};
    return result;
}

/* Replaces the row's lower unknown by `previous`, whose `after` is the row's own. */
STAGE ROW NAME(absorb)(ROW row, RELATION previous)
{
    const ROW result = {NEGATED_PRODUCT(row.lower, previous.p),
                        MINUS_PRODUCT(row.diag, row.lower, previous.q), row.upper,
                        MINUS_PRODUCT(row.rhs, row.lower, previous.y)};
    return result;
}

STAGE RELATION NAME(normalise)(ROW row, int unknown, int *zero_row)
{
    const VALUE reciprocal = NAME(invert_pivot)(row.diag, unknown, zero_row);
    const RELATION relation = {TIMES(row.lower, reciprocal),
                               NAME(quotient)(row.upper, row.diag, reciprocal),
                               TIMES(row.rhs, reciprocal)};
    return relation;
}

/* The unknown between two segments, in terms of the unknowns that bound both. */
STAGE RELATION NAME(separator)(ROW last, RELATION next_first, int unknown, int *zero_row)
{
    const ROW row = {last.lower, MINUS_PRODUCT(last.diag, last.upper, next_first.p),
                     NEGATED_PRODUCT(last.upper, next_first.q),
                     MINUS_PRODUCT(last.rhs, last.upper, next_first.y)};
    return NAME(normalise)(row, unknown, zero_row);
}

/* x = after */
STAGE RELATION NAME(same_as_after)(void)
{
    const RELATION relation = {NUMBER(0), NUMBER(-1), NUMBER(0)};
    return relation;
}

STAGE LINK NAME(link_of_segment)(SEGMENT segment, int rows, int *zero_row)
{
    const RELATION first = segment.first, last = NAME(normalise)(segment.last, rows - 1, zero_row);
    const LINK link = {{{first.p, NUMBER(1), first.q, NUMBER(0), first.y},
                        {last.p, NUMBER(0), NUMBER(1), last.q, last.y}}};
    return link;
}

/* A block has `rows` rows in all, HELD to a lane but for the last lanes. */
STAGE int NAME(last_lane)(int rows)
{
    return (int)((u32)(rows - 1) / HELD);
}
