/* How a solve ends. A problem of order n has a fault from 0 to 2 n: a pivot out of range at row
 * `fault`, a zero pivot at row `fault` - n, or a solution that is not finite. Needs REPORTS. */
#if REPORTS
#include "failure.cl"
#endif

#define NO_FAULT(n) (2 * (n) + 1)

STAGE i64 NAME(info_of)(int fault, int n)
{
    return fault == NO_FAULT(n) ? 0 : fault < n ? -1 - fault : LEAST(fault - n + 1, n);
}

STAGE void NAME(report)(GLOBAL u64 *status, i64 problem, int fault, int n)
{
#if REPORTS
    if (fault != NO_FAULT(n))
        report_failure(status, (u64)problem * NO_FAULT(n) + fault);
#endif
}
