/* Running sums. Each tail is summed from its own end: 1 - x has no digits left in a far tail. */
#include "dice/wide.h"
#include "oddsmith.h"

void odds_running_sum(const double *pmf, size_t size, int from_top, double *sums) {
    careful_sum sum = {0};
    for (size_t step = 0; step < size; step++) {
        const size_t at = from_top ? size - 1 - step : step;
        const double value = add_carefully(&sum, pmf[at]);
        sums[at] = value < 1 ? value : 1;
    }
}

odds_centre odds_find_centre(const double *pmf, size_t size, double tie) {
    odds_centre centre = {0, 0};
    careful_sum sum = {0};
    while (centre.median + 1 < size && add_carefully(&sum, pmf[centre.median]) < 0.5 * (1 - tie))
        centre.median++;
    double largest = 0;
    for (size_t at = 0; at < size; at++)
        largest = pmf[at] > largest ? pmf[at] : largest;
    while (pmf[centre.mode] < largest * (1 - tie))
        centre.mode++;
    return centre;
}
