//! The names that object files commonly take from the C library.

/// ISO C's, and the checked forms that both systems' compilers call.
pub(super) const STANDARD: &str = "
    isalnum isalpha isblank iscntrl isdigit isgraph islower isprint ispunct isspace isupper isxdigit tolower toupper
    localeconv setlocale longjmp setjmp raise signal imaxabs imaxdiv strtoimax strtoumax
    clearerr fclose feof ferror fflush fgetc fgetpos fgets fopen fprintf fputc fputs fread freopen fscanf fseek fsetpos
    ftell fwrite getc getchar perror printf putc putchar puts remove rename rewind scanf setbuf setvbuf snprintf sprintf
    sscanf tmpfile ungetc vfprintf vfscanf vprintf vsnprintf vsprintf vsscanf
    _Exit abort abs aligned_alloc atof atoi atol atoll bsearch calloc div exit free getenv labs ldiv llabs lldiv malloc
    mblen mbstowcs mbtowc qsort rand realloc srand strtod strtof strtol strtold strtoll strtoul strtoull system wcstombs
    wctomb
    memchr memcmp memcpy memmove memset strcat strchr strcmp strcoll strcpy strcspn strerror strlen strncat strncmp
    strncpy strpbrk strrchr strspn strstr strtok strxfrm
    asctime clock ctime difftime gmtime localtime mktime strftime time timespec_get
    btowc iswalnum iswalpha iswcntrl iswctype iswdigit iswlower iswprint iswpunct iswspace iswupper mbrlen mbrtowc
    mbsinit mbsrtowcs swprintf towlower towupper vswprintf wcrtomb wcscat wcschr wcscmp wcscoll wcscpy wcslen wcsncmp
    wcsncpy wcsrchr wcsrtombs wcsstr wcstol wctob wctype wmemchr wmemcmp wmemcpy wmemmove wmemset
    __cxa_atexit __stack_chk_fail __memcpy_chk __memmove_chk __memset_chk __snprintf_chk __sprintf_chk __stpcpy_chk
    __stpncpy_chk __strcat_chk __strcpy_chk __strncat_chk __strncpy_chk __vsnprintf_chk __vsprintf_chk
";

pub(super) const MATH: &str = "
    acos acosf acosh acoshf asin asinf asinh asinhf atan atanf atan2 atan2f atanh atanhf cbrt cbrtf ceil ceilf copysign
    copysignf cos cosf cosh coshf erf erff erfc erfcf exp expf exp2 exp2f expm1 expm1f fabs fabsf fdim fdimf floor
    floorf fma fmaf fmax fmaxf fmin fminf fmod fmodf frexp frexpf hypot hypotf ilogb ilogbf ldexp ldexpf lgamma lgammaf
    llrint llrintf llround llroundf log logf log10 log10f log1p log1pf log2 log2f logb logbf lrint lrintf lround lroundf
    modf modff nan nanf nearbyint nearbyintf nextafter nextafterf pow powf remainder remainderf remquo remquof rint
    rintf round roundf scalbn scalbnf sin sinf sinh sinhf sqrt sqrtf tan tanf tanh tanhf tgamma tgammaf trunc truncf
    ceill expl fabsl floorl fmodl frexpl ldexpl logl powl roundl sqrtl truncl feclearexcept fegetround feraiseexcept
    fesetround fetestexcept j0 j1 jn y0 y1 yn
";

/// POSIX's, and the extensions that both systems have.
pub(super) const POSIX: &str = "
    _exit access alarm chdir chown chroot close confstr dup dup2 execl execlp execv execve execvp faccessat fchdir
    fchown fchownat fork fpathconf fsync ftruncate getcwd getegid getentropy geteuid getgid getgroups gethostname
    getlogin getopt getopt_long getpagesize getpgid getpgrp getpid getppid getuid isatty lchown link linkat lockf lseek
    nice optarg opterr optind optopt pathconf pause pipe pread pwrite read readlink readlinkat rmdir setegid seteuid
    setgid setpgid setsid setuid sleep swab symlink symlinkat sync syscall sysconf truncate ttyname unlink unlinkat
    usleep vfork write
    chmod creat fchmod fchmodat fcntl flock fstat fstatat fstatfs fstatvfs futimens futimes ioctl lstat mkdir mkdirat
    mkfifo open openat readv renameat stat statfs statvfs umask utime utimensat utimes writev
    alphasort basename closedir dirfd dirname fdopendir fnmatch glob globfree nftw opendir readdir readdir_r rewinddir
    scandir
    asprintf dprintf fdopen fileno flockfile fmemopen fseeko ftello funlockfile getc_unlocked getdelim getline
    open_memstream pclose popen putc_unlocked vasprintf
    arc4random arc4random_buf arc4random_uniform drand48 environ getloadavg lrand48 mkdtemp mkostemp mkstemp mkstemps
    posix_memalign putenv qsort_r rand_r random realpath setenv srand48 srandom unsetenv
    bcmp bcopy bzero ffs memccpy memmem stpcpy stpncpy strcasecmp strcasestr strdup strerror_r strlcat strlcpy
    strncasecmp strndup strnlen strsep strsignal strtok_r wcsdup wcsnlen wcwidth
    freelocale newlocale nl_langinfo strtod_l uselocale regcomp regerror regexec regfree
    asctime_r clock_getres clock_gettime ctime_r daylight gettimeofday gmtime_r localtime_r nanosleep setitimer strptime
    timegm times timezone tzname tzset
    madvise mlock mmap mprotect msync munlock munmap posix_madvise shm_open shm_unlink shmat shmctl shmdt shmget
    getpriority getrlimit getrusage setpriority setrlimit uname wait waitid waitpid posix_spawn posix_spawnp
    posix_spawn_file_actions_addchdir_np posix_spawn_file_actions_addclose posix_spawn_file_actions_adddup2
    posix_spawn_file_actions_addopen posix_spawn_file_actions_destroy posix_spawn_file_actions_init
    posix_spawnattr_destroy posix_spawnattr_init posix_spawnattr_setflags posix_spawnattr_setsigdefault
    _longjmp _setjmp kill sigaction sigaddset sigaltstack sigdelset sigemptyset sigfillset sigismember siglongjmp
    sigpending sigprocmask sigwait
    getgrgid getgrgid_r getgrnam getgrnam_r getpwnam getpwnam_r getpwuid getpwuid_r closelog openlog syslog vsyslog
    tcgetattr tcsetattr backtrace backtrace_symbols flistxattr
    accept bind connect freeaddrinfo freeifaddrs gai_strerror getaddrinfo gethostbyname getifaddrs getnameinfo
    getpeername getservbyname getsockname getsockopt htonl htons if_indextoname if_nametoindex in6addr_any
    in6addr_loopback inet_addr inet_aton inet_ntoa inet_ntop inet_pton listen ntohl ntohs poll pselect recv recvfrom
    recvmsg select send sendmsg sendto setsockopt shutdown socket socketpair
    dladdr dlclose dlerror dlopen dlsym sched_get_priority_max sched_get_priority_min sched_yield sem_close sem_destroy
    sem_init sem_open sem_post sem_trywait sem_unlink sem_wait
    pthread_attr_destroy pthread_attr_getstack pthread_attr_getstacksize pthread_attr_init pthread_attr_setdetachstate
    pthread_attr_setguardsize pthread_attr_setstack pthread_attr_setstacksize pthread_cancel pthread_cond_broadcast
    pthread_cond_destroy pthread_cond_init pthread_cond_signal pthread_cond_timedwait pthread_cond_wait
    pthread_condattr_destroy pthread_condattr_init pthread_create pthread_detach pthread_equal pthread_exit
    pthread_getschedparam pthread_getspecific pthread_join pthread_key_create pthread_key_delete pthread_kill
    pthread_mutex_destroy pthread_mutex_init pthread_mutex_lock pthread_mutex_trylock pthread_mutex_unlock
    pthread_mutexattr_destroy pthread_mutexattr_init pthread_mutexattr_settype pthread_once pthread_rwlock_destroy
    pthread_rwlock_init pthread_rwlock_rdlock pthread_rwlock_tryrdlock pthread_rwlock_trywrlock pthread_rwlock_unlock
    pthread_rwlock_wrlock pthread_self pthread_setname_np pthread_setschedparam pthread_setspecific pthread_sigmask
";

pub(super) const LINUX: &str = "
    stderr stdin stdout __environ program_invocation_name program_invocation_short_name __assert_fail __ctype_b_loc
    __ctype_get_mb_cur_max __ctype_tolower_loc __ctype_toupper_loc __errno_location __h_errno_location __libc_start_main
    __register_atfork __sched_cpucount __sigsetjmp __stack_chk_guard __sysconf __sysv_signal __uflow __overflow
    __getdelim __cmsg_nxthdr __xpg_basename __xpg_strerror_r
    __asprintf_chk __explicit_bzero_chk __fdelt_chk __fgets_chk __fprintf_chk __fread_chk __getcwd_chk __longjmp_chk
    __open_2 __open64_2 __poll_chk __pread64_chk __printf_chk __read_chk __readlink_chk __realpath_chk __recv_chk
    __syslog_chk __vasprintf_chk __vfprintf_chk __vprintf_chk __strlcat_chk __strlcpy_chk
    __isoc99_fscanf __isoc99_scanf __isoc99_sscanf __isoc99_vsscanf __isoc23_fscanf __isoc23_scanf __isoc23_sscanf
    __isoc23_strtoimax __isoc23_strtol __isoc23_strtoll __isoc23_strtoul __isoc23_strtoull __isoc23_strtoumax
    __isoc23_vsscanf
    __fxstat __fxstat64 __fxstatat __fxstatat64 __lxstat __lxstat64 __xstat __xstat64
    creat64 fallocate64 fcntl64 fopen64 freopen64 fseeko64 fstat64 fstatat64 fstatfs64 fstatvfs64 ftello64 ftruncate64
    getrlimit64 lseek64 lstat64 mkostemp64 mkstemp64 mmap64 open64 openat64 posix_fadvise64 posix_fallocate64 pread64
    pwrite64 readdir64 scandir64 setrlimit64 stat64 statfs64 statvfs64 tmpfile64 truncate64
    accept4 clock_nanosleep clone copy_file_range dl_iterate_phdr dup3 epoll_create epoll_create1 epoll_ctl epoll_wait
    eventfd explicit_bzero fallocate fdatasync get_nprocs getauxval getcontext gethostbyname_r getrandom gettid iconv
    iconv_close iconv_open inotify_add_watch inotify_init1 inotify_rm_watch makecontext malloc_trim malloc_usable_size
    mallopt memalign memfd_create mempcpy memrchr mremap pipe2 posix_fadvise posix_fallocate ppoll prctl preadv pwritev
    rawmemchr reallocarray recvmmsg sched_getaffinity sched_getcpu secure_getenv sem_timedwait sendfile sendmmsg
    setcontext statx strchrnul swapcontext sysinfo timerfd_create timerfd_settime
    pthread_barrier_destroy pthread_barrier_init pthread_barrier_wait pthread_condattr_setclock pthread_getattr_np
    pthread_mutex_timedlock pthread_setaffinity_np pthread_spin_init pthread_spin_lock pthread_spin_unlock
";

pub(super) const LINUX_MATH: &str = "
    __fpclassify __fpclassifyf exp10 exp10f lgamma_r sincos sincosf
";

pub(super) const DARWIN: &str = "
    __stderrp __stdinp __stdoutp _DefaultRuneLocale __mb_cur_max __stack_chk_guard mach_task_self_ _NSGetEnviron
    _NSGetExecutablePath __assert_rtn __bzero __chkstk_darwin __darwin_check_fd_set_overflow __error __exp10 __exp10f
    __maskrune __sincos_stret __sincosf_stret __strlcat_chk __strlcpy_chk __tolower __toupper atexit pthread_atfork
    sigsetjmp
    CCRandomGenerateBytes dispatch_once_f dispatch_release dispatch_semaphore_create dispatch_semaphore_signal
    dispatch_semaphore_wait fsctl gethostuuid getprogname issetugid kevent kqueue mach_absolute_time mach_timebase_info
    malloc_create_zone malloc_default_zone malloc_good_size malloc_set_zone_name malloc_size malloc_zone_free
    malloc_zone_malloc malloc_zone_realloc memset_pattern16 memset_pattern4 memset_pattern8 memset_s os_unfair_lock_lock
    os_unfair_lock_unlock pthread_cond_timedwait_relative_np pthread_mach_thread_np pthread_threadid_np srandomdev
    sysctl sysctlbyname task_info thread_info
";

/// Those that are not functions, and that Linux's compilers may expect to find in the executable.
pub(super) const VARIABLES: &str = "
    __environ __stack_chk_guard daylight environ in6addr_any in6addr_loopback optarg opterr optind optopt
    program_invocation_name program_invocation_short_name timezone tzname
";
