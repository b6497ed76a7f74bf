#include "calls.h"

#include <stdlib.h>

struct counter { int32_t count; };

static const char *const WEEKDAYS[] = {"Monday", "Tuesday", "Wednesday", "Thursday", "Friday", "Saturday", "Sunday"};

int32_t add(int32_t a, int32_t b) { return (a + b) & 0xffff; }
double scale(double x, double by) { return x * by; }
int32_t mix(int32_t a, int32_t b, int32_t c, int32_t d, int32_t e, int32_t f) { return (a + b + c + d + e + f) & 0xff; }
int32_t first_byte(const char *text) { return text[0]; }
const char *weekday(int32_t day) { return WEEKDAYS[day % 7]; }
int32_t last_byte(const uint8_t *bytes, size_t size) { return bytes[size - 1]; }
int32_t divide(int32_t a, int32_t b, int32_t *remainder) { *remainder = a % b; return a / b; }
counter *counter_new(void) { return calloc(1, sizeof(counter)); }
int32_t counter_next(counter *it) { return ++it->count & 0xff; }
void counter_free(counter *it) { free(it); }
