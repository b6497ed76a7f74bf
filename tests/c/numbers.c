/* Every way in which numbers are passed. It needs no system's headers, so it compiles for any target. */
#include <stdarg.h>
#include <stdbool.h>
#include <stdint.h>

#define ECHO(type, name) type echo_##name(type value) { return value; }
ECHO(int8_t, int8) ECHO(uint8_t, uint8) ECHO(int16_t, int16) ECHO(uint16_t, uint16)
ECHO(int32_t, int32) ECHO(uint32_t, uint32) ECHO(int64_t, int64) ECHO(uint64_t, uint64)
ECHO(float, float) ECHO(double, double) ECHO(bool, bool)

int64_t shift_and_add(int64_t value, int places, int added) { return ((uint64_t)value << places) + added; }
void store_next(uint64_t *value) { ++*value; }

/* More of each class than there are registers for, between the two of them. */
int64_t weigh(int8_t a, uint8_t b, int16_t c, uint16_t d, int32_t e, uint32_t f, int64_t g, int8_t h, int8_t i,
              int16_t j, uint8_t k, int32_t l, int8_t m, int64_t n) {
    return a + 2 * b + 3 * c + 4 * d + 5 * e + 6 * (int64_t)f + 7 * g + 8 * h + 9 * i + 10 * j + 11 * k
        + 12 * l + 13 * m + 14 * n;
}
double blend(double a, float b, int c, double d, double e, double f, double g, double h, double i,
             float j, float k, double l) {
    return a + 2 * b + 3 * c + 4 * d + 5 * e + 6 * f + 7 * g + 8 * h + 9 * i + 10 * j + 11 * k + 12 * l;
}

double total(const char *kinds, ...) {
    va_list rest;
    double sum = 0;
    va_start(rest, kinds);
    for (; *kinds; kinds++) {
        sum *= 10;
        sum += *kinds == 'd' ? va_arg(rest, double) : *kinds == 'i' ? va_arg(rest, int) : *va_arg(rest, char *) - '0';
    }
    va_end(rest);
    return sum;
}

void split(double whole, int8_t *sign, float *half, bool *is_large, uint16_t *calls) {
    *sign = whole < 0 ? -1 : 1, *half = whole / 2, *is_large = whole > 100, ++*calls;
}
