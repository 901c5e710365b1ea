/* What both kinds of elimination know of a block of adjacent rows l to r. Its unknowns x[l - 1],
 * x[l], x[r] and x[r + 1] are called before, first, last and after. */
#include "tridiag_number.cl"
#include "tridiag_vote.cl"

#define NO_ROW (-1)

/* x + p before + q after = y, for an unknown x and two others that lie either side of it. */
#define RELATION struct NAME(relation)
RELATION {
    VALUE p, q, y;
};

/* before, first, last and after have the first four entries as coefficients; the fifth is the
 * right-hand side. Any block, with its other unknowns eliminated, leaves two such equations. */
#define LINK struct NAME(link)
LINK {
    VALUE equations[2][5];
};

/* The unknowns either side of the boundary between two blocks. */
#define JOINT struct NAME(joint)
JOINT {
    VALUE left, right;
};

STAGE VALUE NAME(evaluate)(RELATION relation, VALUE before, VALUE after)
{
    return MINUS_PRODUCT(MINUS_PRODUCT(relation.y, relation.p, before), relation.q, after);
}

/* A block has `rows` rows in all, HELD to a lane but for the last lanes. */
STAGE int NAME(last_lane)(int rows)
{
    return (int)((u32)(rows - 1) / HELD);
}
