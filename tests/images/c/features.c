// What compilers ask of a linker. With other.c, each function gives a number that only a right link can.

typedef unsigned __int128 wide;

unsigned long strlen(const char *);
int other_started(void);
void fill_shared(void);

static int started;
__attribute__((constructor)) static void start(void) { started = 10 * started + 1; }
int constructors(void) { return 10 * started + other_started(); }

__attribute__((weak, noinline)) int replaced(void) { return 1; }
__attribute__((weak, noinline)) int kept(void) { return 2; }
__attribute__((weak)) int absent(void);
int weak_symbols(void) { return 100 * replaced() + 10 * kept() + (absent ? absent() : 3); }

// other.c makes it larger, and fills it. The neighbour must not suffer.
int shared[2];
int neighbour;
int common_symbols(void) {
    neighbour = 7;
    fill_shared();
    return 10 * shared[1] + neighbour;
}

static int twice(int number) { return 2 * number; }
static int squared(int number) { return number * number; }
int (*const steps[])(int) = {twice, squared};
const char *words[] = {"linker", "link", &"a linker"[4]};
unsigned long (*measure)(const char *) = strlen;
int pointers(int index) { return steps[index - 1](steps[index](5)) + (int)measure(words[index + 1]); }

int jump_table(int choice) {
    switch (choice) {
    case 0: return kept();
    case 1: return kept() + replaced();
    case 2: return pointers(choice - 1) + 1;
    case 3: return constructors() - 1;
    case 4: return weak_symbols() * 2;
    case 5: return common_symbols() * 3;
    default: return -1;
    }
}

// The processor has no instruction for this, so the compiler calls a routine.
int wide_division(int divisor) { return (int)((((wide)1 << 100) / (wide)divisor) % 1000); }

_Alignas(256) char aligned[3] = {1, 2, 3};
int data(int index) {
    static int calls = 40;
    char *volatile address = aligned;
    return (int)((unsigned long)address % 256) + aligned[index] + calls++;
}

double constants(double number) { return number * 1.25 + 0.375; }
