/* Arithmetic wider than a double, for the few places where rounding or range would otherwise show. */
#ifndef ODDSMITH_WIDE_H
#define ODDSMITH_WIDE_H

#include <math.h>
#include <stdint.h>

/* A running sum that keeps what each addition rounds away. Its value is high + low. */
typedef struct {
    double high, low;
} careful_sum;

/* What rounding took from `sum`, the computed a + b (Knuth's two-sum). */
static inline double addition_error(double a, double b, double sum) {
    double b_part = sum - a;
    return (a - (sum - b_part)) + (b - b_part);
}

static inline double add_carefully(careful_sum *sum, double term) {
    double high = sum->high + term;
    sum->low += addition_error(sum->high, term, high);
    sum->high = high;
    return high + sum->low;
}

/* (high + low) * 2^exponent, never negative: about 31 digits, and no underflow. */
typedef struct {
    double high, low;
    int64_t exponent;
} wide;

static inline wide wide_from_parts(double high, double low, int64_t exponent) {
    double sum = high + low;
    wide number = {sum, low - (sum - high), exponent};
    if (sum > 0x1p200 || sum < 0x1p-200) {
        int shift;
        number.high = frexp(sum, &shift);
        number.low = ldexp(number.low, -shift);
        number.exponent += shift;
    }
    return number;
}

static inline wide wide_from(double value) {
    return wide_from_parts(value, 0, 0);
}

static inline double wide_value(wide number) {
    if (number.exponent == 0)
        return number.high;
    return number.exponent < -1400 ? 0 : ldexp(number.high, (int)number.exponent);
}

static inline wide wide_times(wide a, wide b) {
    double high = a.high * b.high;
    double low = fma(a.high, b.high, -high) + (a.high * b.low + a.low * b.high);
    return wide_from_parts(high, low, a.exponent + b.exponent);
}

static inline wide wide_over(wide a, wide b) {
    double high = a.high / b.high;
    double low = (fma(-high, b.high, a.high) + (a.low - high * b.low)) / b.high;
    return wide_from_parts(high, low, a.exponent - b.exponent);
}

static inline wide wide_power(wide base, int64_t power) {
    wide result = wide_from(1);
    for (; power > 0; power >>= 1) {
        if (power & 1)
            result = wide_times(result, base);
        base = wide_times(base, base);
    }
    return result;
}

#endif
