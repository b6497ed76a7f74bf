// Holds a static image's allocator and copies to what C promises. Each function gives 0, or the line that failed.

typedef unsigned long size_t;
typedef unsigned char byte;

void *malloc(size_t), *calloc(size_t, size_t), *realloc(void *, size_t), free(void *);
int posix_memalign(void **, size_t, size_t);
void *memcpy(void *, const void *, size_t), *memmove(void *, const void *, size_t), *memset(void *, int, size_t);
int memcmp(const void *, const void *, size_t);
int pthread_create(size_t *, const void *, void *(*)(void *), void *), pthread_join(size_t, void **);

#define REQUIRE(condition) if (!(condition)) return __LINE__

enum { ROOM = 2800, LONGEST = 2200, MIDDLE = 300 };
static byte area[ROOM];

static byte pattern(size_t index) { return (byte)(index * 7 + index / 256); }

static void reset(void) {
    for (size_t index = 0; index < ROOM; index++) area[index] = pattern(index);
}

static int is_within(size_t index, size_t start, size_t count) { return index >= start && index - start < count; }

int copies(void) {
    static const size_t places[] = {MIDDLE - 65, MIDDLE - 1, MIDDLE, MIDDLE + 1, MIDDLE + 20, MIDDLE + 64, MIDDLE + 130};
    static byte copy[ROOM];
    for (size_t count = 0; count <= LONGEST; count += count < 300 ? 1 : 97) {
        for (size_t place = 0; place < sizeof places / sizeof *places; place++) {
            size_t to = places[place];
            reset();
            REQUIRE(memmove(area + to, area + MIDDLE, count) == area + to);
            for (size_t at = 0; at < ROOM; at++) REQUIRE(area[at] == pattern(is_within(at, to, count) ? at - to + MIDDLE : at));
            reset();
            REQUIRE(memset(area + to, 0x1a5, count) == area + to);
            for (size_t at = 0; at < ROOM; at++) REQUIRE(area[at] == (is_within(at, to, count) ? 0xa5 : pattern(at)));
        }
        reset();
        copy[count + 1] = (byte)~area[count];
        REQUIRE(memcpy(copy + 1, area, count) == copy + 1 && copy[count + 1] != area[count]);
        REQUIRE(memcmp(copy + 1, area, count) == 0);
        // Going backward leaves the later bytes different too, so that only the first difference may decide.
        for (size_t at = count; at-- > 0;) {
            copy[at + 1] ^= 0x80;
            int is_greater = copy[at + 1] > area[at], order = memcmp(copy + 1, area, count);
            REQUIRE(is_greater ? order > 0 : order < 0);
        }
    }
    return 0;
}

enum { THREADS = 4, SLOTS = 256, STEPS = 20000 };

// Any thread may take a slot's block, which starts with its size and has a mark in every 61st byte.
static size_t *slots[SLOTS];

static size_t next(size_t *state) { return (*state = *state * 6364136223846793005 + 1442695040888963407) >> 33; }

static int is_marked(const size_t *block, size_t size, size_t mark) {
    for (size_t at = sizeof *block; at < size; at += 61) {
        if (((const byte *)block)[at] != (byte)mark) return 0;
    }
    return 1;
}

static int churn(size_t state) {
    for (int step = 0; step < STEPS; step++) {
        size_t **slot = &slots[next(&state) % SLOTS], *block = __atomic_exchange_n(slot, 0, __ATOMIC_ACQ_REL);
        size_t bits = step % 64 ? 11 : 20, size = sizeof *block + next(&state) % (2ul << next(&state) % bits);
        size_t old = block ? *block : 0, alignment = 16, way = next(&state) % 4;
        REQUIRE(is_marked(block, old, old));
        if (way != 0) free(block);
        if (way == 0) REQUIRE((block = realloc(block, size)) && is_marked(block, size < old ? size : old, old));
        if (way == 1) REQUIRE((block = calloc(size, 1)) && is_marked(block, size, 0));
        if (way == 2) REQUIRE(block = malloc(size));
        if (way == 3) REQUIRE(posix_memalign((void **)&block, alignment <<= next(&state) % 11, size) == 0);
        REQUIRE((size_t)block % alignment == 0);
        memset(block, (int)size, size);
        *block = size;
        free(__atomic_exchange_n(slot, block, __ATOMIC_ACQ_REL));
    }
    return 0;
}

static void *start_churning(void *state) { return (void *)(size_t)churn((size_t)state); }

int allocator(void) {
    REQUIRE(!malloc((size_t)-1) && !calloc((size_t)1 << 40, (size_t)1 << 40));
    size_t threads[THREADS], failed = 0;
    for (size_t index = 0; index < THREADS; index++) REQUIRE(!pthread_create(&threads[index], 0, start_churning, (void *)index));
    for (size_t index = 0; index < THREADS; index++) {
        void *line;
        REQUIRE(!pthread_join(threads[index], &line));
        if (line) failed = (size_t)line;
    }
    return (int)failed;
}
