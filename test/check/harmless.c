// Programs that are right, and that watching could harm or accuse.
// RUN: %cc -O2 -I%{inputs} %s -o app
// RUN: check-cases %s ./app
#define _GNU_SOURCE
#include "cases.h"
#include "pages.h"
#include <aio.h>
#include <dlfcn.h>
#include <fcntl.h>
#include <pthread.h>
#include <signal.h>
#include <sys/mman.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <sys/time.h>
#include <sys/uio.h>
#include <sys/wait.h>
#include <unistd.h>

enum { N = 16 * Page, Part = 2 * Page };
static _Alignas(Page) char Table[N];

/// Reading the middle of the table is then harmless, but its pages are closed.
static void changeBothEnds(void) {
  memset(Table, 'a', N);
#pragma omp target nowait map(Table)
  Table[0] = Table[N - 1] = 'b';
}

CASE(everyWayToSend) { // correct
  // A socket has room for this much, though nobody reads it.
  enum { Size = 8 << 10 };
  char *const Middle = Table + Page;
  const int File = memfd_create("sent", 0);
  int Pair[2];
  REQUIRE(!socketpair(AF_UNIX, SOCK_STREAM, 0, Pair));
  struct iovec Vector = {Middle, Size};
  struct mmsghdr Message = {{.msg_iov = &Vector, .msg_iovlen = 1}, 0};
  struct aiocb Job = {
      .aio_fildes = File, .aio_buf = Middle, .aio_nbytes = Size};
  Job.aio_sigevent.sigev_notify = SIGEV_NONE;
  changeBothEnds();
  REQUIRE(pwritev64(File, &Vector, 1, 0) == Size);
  REQUIRE(pwritev2(File, &Vector, 1, 0, 0) == Size);
  REQUIRE(sendmsg(Pair[0], &Message.msg_hdr, 0) == Size);
  REQUIRE(sendmmsg(Pair[0], &Message, 1, 0) == 1 && Message.msg_len == Size);
  REQUIRE(syscall(SYS_write, File, Middle, Size) == Size);
  REQUIRE(!aio_write(&Job));
  while (aio_suspend(&(const struct aiocb *){&Job}, 1, NULL)) {
  }
  REQUIRE(aio_return(&Job) == Size);
#pragma omp taskwait
}

CASE(pathAndTextInTheData) { // correct
  char *const Text = Table + Page;
  struct stat Status;
  FILE *File = tmpfile();
  REQUIRE(File);
  memset(Table, 'a', N);
  memcpy(Table + 8, "/", 2);
  Text[Part] = 0;
#pragma omp target nowait map(Table)
  Table[0] = Table[N - 1] = 'b';
  REQUIRE(!stat(Table + 8, &Status) && S_ISDIR(Status.st_mode));
  REQUIRE(fprintf(File, "%d%s", 1, Text) == Part + 1 && !fflush(File));
#pragma omp taskwait
}

static void *sendSlowly(void *End) {
  REQUIRE(write(*(int *)End, Table + Page, N - Part) == N - Part);
  return NULL;
}

// The pages would be closed in the middle of another thread's call.
CASE(watchBeginsDuringACall) { // correct
  static char Sent[N];
  int Ends[2];
  pthread_t Thread;
  REQUIRE(!pipe(Ends) && fcntl(Ends[1], F_SETPIPE_SZ, Page) == Page);
  pthread_create(&Thread, NULL, sendSlowly, &Ends[1]);
  ssize_t Size = read(Ends[0], Sent, 1);
#pragma omp target nowait map(Table)
  Table[0] = Table[N - 1] = 'b';
  while (Size < N - Part)
    Size += read(Ends[0], Sent, N);
  pthread_join(Thread, NULL);
#pragma omp taskwait
}

CASE(fallbackUsesAResult) { // correct
  long Size = 0;
  const int File = memfd_create("sent", 0);
#pragma omp target nowait map(from : Table) depend(out : Table)
  memset(Table, 1, N);
#pragma omp target nowait if (0) map(Size) depend(in : Table)
  Size = syscall(SYS_write, File, Table, N) + Table[N / 2];
#pragma omp taskwait
  REQUIRE(Size == N + 1);
}

static void readBesideAChange(int Signal) {
  Sink = Signal + *(volatile char *)&Table[100];
}

CASE(signalsAreBlocked) { // clean
  sigset_t All, Now;
  sigfillset(&All);
  struct sigaction Action = {.sa_handler = readBesideAChange, .sa_mask = All};
  sigaction(SIGUSR1, &Action, NULL);
  changeBothEnds();
  raise(SIGUSR1);
  pthread_sigmask(SIG_BLOCK, &All, NULL);
  readBesideAChange(0);
  pthread_sigmask(SIG_BLOCK, NULL, &Now);
  sigaction(SIGUSR1, NULL, &Action);
  REQUIRE(sigismember(&Now, SIGSEGV) && sigismember(&Action.sa_mask, SIGSEGV));
#pragma omp taskwait
}

CASE(smallSignalStack) { // clean
  // The handlers would run over the page that is closed.
  char *Room = mmap(NULL, Part, PROT_READ | PROT_WRITE,
                    MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  stack_t Own = {Room + Page, 0, 6 << 10}, Now;
  REQUIRE(!mprotect(Room, Page, PROT_NONE));
  if (sigaltstack(&Own, NULL))
    Own.ss_sp = NULL;
  changeBothEnds();
  readBesideAChange(0);
  REQUIRE(!sigaltstack(NULL, &Now) && (!Own.ss_sp || Now.ss_sp == Own.ss_sp));
#pragma omp taskwait
}

static int countMappings(const void *Start, const char *Rights) {
  char Line[512], Wanted[64];
  int Count = 0;
  FILE *Maps = fopen("/proc/self/maps", "r");
  REQUIRE(Maps);
  snprintf(Wanted, sizeof(Wanted), "%lx-", (unsigned long)Start);
  while (fgets(Line, sizeof(Line), Maps))
    Count += !strncmp(Line, Wanted, strlen(Wanted)) && strstr(Line, Rights);
  fclose(Maps);
  return Count;
}

CASE(pagesKeepTheirRights) { // correct
  char *Code = mmap(NULL, N, PROT_READ | PROT_WRITE | PROT_EXEC,
                    MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
#pragma omp target enter data nowait map(to : Code[ : N], Table)
  REQUIRE(!mprotect(Table + Page, Page, PROT_READ));
#pragma omp taskwait
  REQUIRE(countMappings(Code, " rwx") && countMappings(Table + Page, " r--"));
}

static char Bytes[1 << 18] __attribute__((aligned(1 << 16)));
static void readIntoMappedPages(long (*Read)(int, void *, size_t)) {
  const int File = open("/dev/zero", O_RDONLY);
#pragma omp target data map(to : Bytes)
  REQUIRE(Read(File, Bytes, sizeof Bytes) == sizeof Bytes);
}

CASE(callByDlsym) { // correct
  readIntoMappedPages(dlsym(RTLD_DEFAULT, "read"));
}

#ifdef __x86_64__
static long readWithoutLibc(int File, void *To, size_t Size) {
  long Result;
  __asm__ volatile("syscall"
                   : "=a"(Result)
                   : "a"(0L), "D"(File), "S"(To), "d"(Size)
                   : "rcx", "r11", "memory");
  return Result;
}
#else
#define readWithoutLibc read
#endif

CASE(callWithoutLibc) { // correct
  sigset_t One;
  sigemptyset(&One), sigaddset(&One, SIGSYS);
  sigprocmask(SIG_BLOCK, &One, NULL);
  readIntoMappedPages(readWithoutLibc);
  readIntoMappedPages(readWithoutLibc);
}

static void *Cache;
static void dropCache(void) { free(Cache); }
static void prepareForFork(void) { pthread_atfork(NULL, NULL, dropCache); }
// It runs before the runtime starts, as a library's constructor may.
static void (*Early)(void)
    __attribute__((section(".preinit_array"), used)) = prepareForFork;

CASE(forkWhileOthersFree) { // correct
  static _Atomic int IsOver;
  Cache = calloc(N, 1);
  const char *Data = Cache;
#pragma omp target enter data nowait map(to : Data[ : N])
#pragma omp parallel num_threads(2)
  if (omp_get_thread_num()) {
    while (!IsOver) {
      void *volatile Block = malloc(64);
      free(Block);
    }
  } else {
    for (int Round = 0, Status; Round < 20; ++Round) {
      if (!fork())
        _exit(0);
      REQUIRE(wait(&Status) > 0 && Status == 0);
    }
    IsOver = 1;
  }
#pragma omp taskwait
}

static _Alignas(64) struct {
  char Stage[8];
  int Result;
} Job = {"solve", 0};
static volatile sig_atomic_t NumTicks;
static int Null;

static void onTick(int Signal) {
  (void)Signal;
  NumTicks += strlen(Job.Stage) == 5 && write(Null, Table, N) == N;
}

CASE(handlerInterruptsMalloc) { // clean
  int *Result = &Job.Result;
  struct sigaction Action = {.sa_handler = onTick};
  sigfillset(&Action.sa_mask);
  sigaction(SIGALRM, &Action, NULL);
  Null = open("/dev/null", O_WRONLY);
#pragma omp target nowait map(from : Result[ : 1]) map(to : Table)
  *Result = 42;
  setitimer(ITIMER_REAL, &(struct itimerval){{0, 500}, {0, 500}}, NULL);
  while (NumTicks < 200) {
    void *volatile Block = malloc(5000);
    free(Block);
  }
  setitimer(ITIMER_REAL, &(struct itimerval){{0, 0}, {0, 0}}, NULL);
#pragma omp taskwait
}

enum { NumCells = 256 };
static struct {
  int Weight, Result;
} Cells[NumCells];

__attribute__((noinline)) static int addWeights(int Count) {
  int Sum = 0;
  for (int I = 0; I < Count; ++I)
    Sum += Cells[I].Weight;
  return Sum;
}

CASE(loadPassesOverOneResult) { // correct
  int *Result = &Cells[8].Result;
#pragma omp target nowait map(from : Result[ : 1])
  *Result = 42;
  Sink = addWeights(NumCells + Sink);
#pragma omp taskwait
}

CASE(loadPassesOverEveryResult) { // correct
#pragma omp target nowait map(Cells)
  for (int I = 0; I < NumCells; ++I)
    Cells[I].Result = 42;
  Sink = addWeights(NumCells + Sink);
#pragma omp taskwait
}

CASE(shortRead) { // clean
  int Ends[2];
  char *Rest = Table + Page;
  REQUIRE(!pipe(Ends) && write(Ends[1], "12345678", 8) == 8);
#pragma omp target enter data nowait map(to : Rest[ : Part])
  REQUIRE(read(Ends[0], Table, N) == 8);
#pragma omp taskwait
}

static void *fillAndEnd(void *Unused) {
#pragma omp target nowait map(from : Table)
  memset(Table, 1, N);
  return Unused;
}

CASE(threadEnds) { // clean
  pthread_t Thread;
  pthread_create(&Thread, NULL, fillAndEnd, NULL);
  pthread_join(Thread, NULL);
  REQUIRE(Table[N / 2] == 1);
}

CASE(successorFrees) { // clean
  char *Data = aligned_alloc(Page, N);
#pragma omp target nowait map(from : Data[ : N]) depend(out : Data[0])
  memset(Data, 1, N);
#pragma omp task depend(inout : Data[0])
  free(Data);
  char *volatile Next = malloc(N);
  memset(Next, 2, N);
#pragma omp taskwait
}

// A kernel on the host device can write to the host, as one can to pinned memory.
CASE(kernelWritesToTheHost) { // correct
  static int Counts[100];
  int *OnHost = Counts;
  for (int Step = 1; Step < 4; ++Step) {
#pragma omp target nowait map(from : Counts) depend(inout : Counts)
    Counts[0] = Step;
#pragma omp target nowait is_device_ptr(OnHost) depend(inout : Counts)
    OnHost[50] = Step;
#pragma omp taskwait
  }
}
