// The other half of features.c.

static int started;
__attribute__((constructor)) static void start(void) { started = 2; }
int other_started(void) { return started; }

int replaced(void) { return 4; }

int shared[64];
void fill_shared(void) {
    for (int index = 0; index < 64; index++) shared[index] = 5;
}

int missing(void);
int never_called(void) { return missing(); }
