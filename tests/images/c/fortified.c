// Calls what glibc's headers would, with more arguments of each sort than the registers hold.

typedef unsigned long size_t;

extern void *stdout;
int __printf_chk(int level, const char *format, ...);
int __fprintf_chk(void *stream, int level, const char *format, ...);
int __sprintf_chk(char *to, int level, size_t room, const char *format, ...);
int __snprintf_chk(char *to, size_t size, int level, size_t room, const char *format, ...);
char *__strcpy_chk(char *to, const char *from, size_t room), *__strcat_chk(char *to, const char *from, size_t room);

#define MANY "%d%d%d%d%d%d%d %g%g%g%g%g%g%g%g%g %s", 1, 2, 3, 4, 5, 6, 7, 1., 2., 3., 4., 5., 6., 7., 8., 9., "end\n"

// What it prints is still in the stream's buffer when the program ends.
int formats(void) {
    char first[32], second[32], both[64];
    __sprintf_chk(first, 1, sizeof first, MANY);
    __snprintf_chk(second, sizeof second, 1, sizeof second, MANY);
    __strcat_chk(__strcpy_chk(both, first, sizeof both), second, sizeof both);
    return __printf_chk(1, MANY) + __fprintf_chk(stdout, 1, MANY) + __printf_chk(1, "%s", both);
}
