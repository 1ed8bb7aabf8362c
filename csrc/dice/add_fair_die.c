/* Adding one fair die is a sliding window. Subtracting what leaves the window would lose the tails, so the
 * input is cut into blocks as long as the die: each window is the end of one block and the start of the next.
 */
#include "dice/wide.h"
#include "oddsmith.h"

void odds_add_fair_die(const double *pmf, size_t size, size_t sides, double *sum) {
    const size_t total = size + sides - 1;
    for (size_t block = 0; block < total; block += sides) {
        careful_sum start = {0}, end = {0};
        for (size_t at = block; at < block + sides && at < total; at++)
            sum[at] = add_carefully(&start, at < size ? pmf[at] : 0);
        for (size_t at = block; block > 0 && --at > block - sides;) {
            if (at < size)
                sum[at + sides - 1] += add_carefully(&end, pmf[at]);
        }
    }
    for (size_t at = 0; at < total; at++)
        sum[at] /= (double)sides;
}
