/* Roots of unity and prime factors. */
#include "ops/transform/transform.h"

#include <math.h>

double complex unit_root(int64_t k, int64_t n)
{
    /* The angle is a whole number of quarter turns and at most an eighth of a turn more or less. */
    const int64_t quarters = (8 * (k % n) + n) / (2 * n);
    const double angle = M_PI_2 * (double)(4 * (k % n) - quarters * n) / (double)n;
    double complex root = CMPLX(cos(angle), -sin(angle));
    for (int turn = 0; turn < quarters % 4; turn++)
        root = CMPLX(cimag(root), -creal(root));
    return root;
}

int64_t smallest_factor(int64_t n)
{
    for (int64_t factor = 2; factor * factor <= n; factor++)
        if (n % factor == 0)
            return factor;
    return n;
}

int64_t largest_factor(int64_t n)
{
    while (smallest_factor(n) < n)
        n /= smallest_factor(n);
    return n;
}

int64_t generator_of(int64_t prime)
{
    for (int64_t generator = 2;; generator++) {
        int64_t order = 1;
        for (int64_t power = generator; power != 1; power = power * generator % prime)
            order++;
        if (order == prime - 1)
            return generator;
    }
}

void put_complex(void *table, bool wide, int64_t index, double complex value)
{
    if (wide)
        ((double complex *)table)[index] = value;
    else
        ((float complex *)table)[index] = (float complex)value;
}
