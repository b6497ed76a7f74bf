/* Functions that do almost nothing, so that what is timed is the call. */
#include <stddef.h>
#include <stdint.h>

typedef struct counter counter;

int32_t add(int32_t a, int32_t b);
double scale(double x, double by);
int32_t mix(int32_t a, int32_t b, int32_t c, int32_t d, int32_t e, int32_t f);
int32_t first_byte(const char *text);
const char *weekday(int32_t day);
int32_t last_byte(const uint8_t *bytes, size_t size);
int32_t divide(int32_t a, int32_t b, int32_t *remainder);
counter *counter_new(void);
int32_t counter_next(counter *it);
void counter_free(counter *it);
