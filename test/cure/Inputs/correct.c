// Correct programs, for under_cures.py. What each puts at risk is called Data, so
// that one selector serves all.
// NOLINTBEGIN(bugprone-macro-parentheses): some arguments are types.
#define _GNU_SOURCE
#include "cases.h"
#include "pages.h"

#include <dlfcn.h>
#include <fcntl.h>
#include <pthread.h>
#include <setjmp.h>
#include <signal.h>
#include <sys/mman.h>
#include <sys/shm.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <sys/uio.h>
#include <sys/wait.h>
#include <unistd.h>

#define PRAGMA(Text) _Pragma(#Text)
#define HOST omp_get_initial_device()

enum { Size = 2 * Page, N = Size / sizeof(long) };

CASE(all) {
  for (int I = 0; I < NumCases; ++I)
    if (Cases[I].Run != all && strncmp(Cases[I].Name, "needs", 5) != 0)
      Cases[I].Run();
}

static long *fill(long *Data, long Value) {
  for (int I = 0; I < N; ++I)
    Data[I] = Value;
  return Data;
}

static long *allocate(long Value) {
  return fill(aligned_alloc(Page, Size), Value);
}

static int holds(const volatile long *Data, long Value) {
  for (int I = 0; I < N; ++I)
    if (Data[I] != Value)
      return 0;
  return 1;
}

static void fillOnDevice(long *Data, long Value) {
#pragma omp target map(alloc : Data[ : N])
  for (int I = 0; I < N; ++I)
    Data[I] = Value;
}

static int holdsOnDevice(const long *Data, long Value) {
  int NumWrong = 0;
#pragma omp target map(alloc : Data[ : N]) map(NumWrong)
  for (int I = 0; I < N; ++I)
    NumWrong += Data[I] != Value;
  return !NumWrong;
}

static long *enter(long *Data) {
#pragma omp target enter data map(to : Data[ : N])
  // After so many kernels a mirror has closed the host's pages.
  for (int Step = 0; getenv("AFTER_A_LOOP") && Step < 80; ++Step) {
#pragma omp target map(alloc : Data[ : N])
    Data[0] += 0;
  }
  return Data;
}

static void leave(long *Data) {
#pragma omp target exit data map(delete : Data[ : N])
  free(Data);
}

//===--- A library that is handed the device's address --------------------===//

/// Returns CUDA's function if \p Address is CUDA's, as a GPU-aware MPI would.
static void *findInDriver(const char *Name, const void *Address) {
  void *Driver = dlopen("libcuda.so.1", RTLD_LAZY | RTLD_NOLOAD);
  int (*Ask)(unsigned *, int, const void *) =
      Driver ? dlsym(Driver, "cuPointerGetAttribute") : NULL;
  unsigned MemoryType;
  return Ask && !Ask(&MemoryType, 2, Address) ? dlsym(Driver, Name) : NULL;
}

/// It makes no call of OpenMP's, nor one of libc's with these addresses.
static void libraryCopy(long *To, const long *From, const long *OnDevice) {
  int (*Copy)(void *, const void *, size_t, void *) = findInDriver(
      To == OnDevice ? "cuMemcpyHtoDAsync_v2" : "cuMemcpyDtoHAsync_v2",
      OnDevice);
  if (!Copy) {
    for (int I = 0; I < N; ++I)
      ((volatile long *)To)[I] = From[I];
    return;
  }
  int (*Create)(void **, unsigned) = findInDriver("cuStreamCreate", OnDevice);
  int (*Wait)(void *) = findInDriver("cuStreamSynchronize", OnDevice);
  void *Stream;
  REQUIRE(!Create(&Stream, 0) && !Copy(To, From, Size, Stream) &&
          !Wait(Stream));
}

/// The last element tells where the kernel ran.
#define HAND_OVER(Directive, MustMove)                                         \
  long *Data = enter(allocate(0)), *Sent = allocate(0);                        \
  const long *OnDevice = omp_get_mapped_ptr(Data, 0);                          \
  for (long Step = 1; Step <= 2; ++Step) {                                     \
    PRAGMA(omp Directive)                                                      \
    for (int I = 0; I < N; ++I)                                                \
      Data[I] = I < N - 1 ? Step : omp_is_initial_device();                    \
    libraryCopy(Sent, OnDevice, OnDevice);                                     \
    REQUIRE(Sent[0] == Step && Sent[N / 2] == Step && Sent[N - 2] == Step);    \
  }                                                                            \
  if (!Sent[N - 1])                                                            \
    printf("%s:%d ran on the device\n", __FILE__, __LINE__);                   \
  REQUIRE(Sent[N - 1] || !(MustMove) ||                                        \
          !getenv("LIBOMPTARGET_FORCE_SYNCHRONIZE_ON_HOST"));                  \
  leave(Data), free(Sent)

CASE(handOverAfterTeams) { // correct
  HAND_OVER(target teams distribute parallel for, 1);
}

CASE(handOverAfterParallel) { // correct
  HAND_OVER(target parallel for, 0);
}

CASE(handOverAfterSIMD) { // correct
  HAND_OVER(target simd, 0);
}

CASE(handOverAfterPlain) { // correct
  HAND_OVER(target, 0);
}

CASE(handOverAfterReturn) { // correct
  long *Data = enter(allocate(0)), *Sent = allocate(0);
#pragma omp target data use_device_ptr(Data)
  Sent[0] = (long)Data;
  const long *OnDevice = (const long *)Sent[0]; // NOLINT(*-int-to-ptr)
  void (*volatile Fill)(long *, long) = fillOnDevice;
  Fill(Data, 4);
  libraryCopy(Sent, OnDevice, OnDevice);
  REQUIRE(holds(Sent, 4));
  leave(Data), free(Sent);
}

CASE(libraryWritesBetweenKernels) { // correct
  long *Data = enter(allocate(0)), *Received = allocate(6);
  long *OnDevice = omp_get_mapped_ptr(Data, 0);
  fillOnDevice(Data, 4);
  libraryCopy(OnDevice, Received, OnDevice);
  REQUIRE(holdsOnDevice(Data, 6));
  leave(Data), free(Received);
}

CASE(libraryFillsANewBuffer) { // correct
  long *Data = allocate(9), *Received = allocate(-77);
#pragma omp target enter data map(alloc : Data[ : N])
  long *OnDevice = omp_get_mapped_ptr(Data, 0);
  libraryCopy(OnDevice, Received, OnDevice);
  REQUIRE(holdsOnDevice(Data, -77));
  leave(Data), free(Received);
}

//===--- Memory that is shared with a file or a process -------------------===//

/// The device's copy is scratch, so the shared part keeps its threes.
static void useAsScratch(long *Data, const volatile long *Shared) {
  long Sum = 0;
#pragma omp target data map(to : Data[ : N])
  {
#pragma omp target teams distribute parallel for reduction(+ : Sum)
    for (int I = 0; I < N; ++I)
      Sum += Data[I] *= Data[I];
    REQUIRE(*Shared == 3 && Sum == 9L * N && holdsOnDevice(Data, 9));
  }
  REQUIRE(*Shared == 3);
}

static long *mapShared(void *At, size_t Length, int File) {
  REQUIRE(File < 0 || !ftruncate(File, Length));
  long *Data =
      mmap(At, Length, PROT_READ | PROT_WRITE,
           MAP_SHARED | (At ? MAP_FIXED : 0) | (File < 0 ? MAP_ANONYMOUS : 0),
           File, 0);
  REQUIRE(Data != MAP_FAILED);
  return Data;
}

static long *mapPrivate(void) {
  return mmap(NULL, Size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS,
              -1, 0);
}

static void useFileAsScratch(int File) {
  long *Data = fill(mapShared(NULL, Size, File), 3), *Stored = allocate(0);
  useAsScratch(Data, Data);
  REQUIRE(pread(File, Stored, Size, 0) == Size && holds(Stored, 3));
  munmap(Data, Size), close(File), free(Stored);
}

CASE(sharedFile) { // correct
  useFileAsScratch(open("input.bin", O_RDWR | O_CREAT, 0600));
}

CASE(sharedByName) { // correct
  char Name[32];
  snprintf(Name, sizeof(Name), "/omp-sync-test-%d", getpid());
  const int File = shm_open(Name, O_RDWR | O_CREAT | O_EXCL, 0600);
  REQUIRE(File >= 0 && !shm_unlink(Name));
  useFileAsScratch(File);
}

CASE(sharedSegment) { // correct
  const int Segment = shmget(IPC_PRIVATE, Size, 0600);
  long *Data = shmat(Segment, NULL, 0);
  REQUIRE(!shmctl(Segment, IPC_RMID, NULL));
  useAsScratch(fill(Data, 3), Data);
  shmdt(Data);
}

CASE(sharedWithAChild) { // correct
  long *Data = fill(mapShared(NULL, Size, -1), 3);
  int Pipe[2], Status;
  REQUIRE(!pipe(Pipe));
  const pid_t Child = fork();
  if (!Child) {
    close(Pipe[1]);
    _exit(read(Pipe[0], &Status, 1) != 0 || !holds(Data, 3));
  }
  useAsScratch(Data, Data);
  close(Pipe[0]), close(Pipe[1]);
  REQUIRE(waitpid(Child, &Status, 0) == Child && !Status);
  munmap(Data, Size);
}

CASE(sharedInPart) { // correct
  long *Data = mapPrivate();
  const long *Shared = mapShared(Data + N / 2, Page, -1);
  useAsScratch(fill(Data, 3), Shared);
  munmap(Data, Size);
}

// The address was private when it was last mapped.
CASE(sharedLater) { // correct
  long *Data = fill(mapPrivate(), 3), Three = 3;
  useAsScratch(Data, &Three);
  useAsScratch(fill(mapShared(Data, Size, -1), 3), Data);
  munmap(Data, Size);
}

CASE(sharedBehindAPointer) { // correct
  struct {
    long *Cells;
  } Data = {fill(mapShared(NULL, Size, -1), 3)};
#pragma omp target data map(to : Data, Data.Cells[ : N])
#pragma omp target
  Data.Cells[N / 2] = 9;
  REQUIRE(holds(Data.Cells, 3));
  munmap(Data.Cells, Size);
}

CASE(sharedAndDownloaded) { // correct
  long *Data = fill(mapShared(NULL, Size, -1), 3);
#pragma omp target data map(Data[ : N])
  fillOnDevice(Data, 8);
  REQUIRE(holds(Data, 8));
  munmap(Data, Size);
}

//===--- Pointers ---------------------------------------------------------===//

/// Each side has pointers of its own in a table, and changes them. The device's
/// last one lies just past the end of its pool.
#define OWN_POINTERS(RowTy, Count)                                             \
  RowTy *Data = calloc(Count, sizeof(RowTy));                                  \
  char *Own = malloc((Count) + 2), *Pool = omp_target_alloc(Count, 0);         \
  int NumWrong = 0;                                                            \
  for (int I = 0; I < (Count); ++I)                                            \
    Data[I].Cells = Own + I;                                                   \
  PRAGMA(omp target data map(to : Data[:Count])) {                             \
    PRAGMA(omp target is_device_ptr(Pool))                                     \
    for (int I = 0; I < (Count); ++I)                                          \
      Data[I].Cells = Pool + I + 1;                                            \
    for (int I = 0; I < (Count); ++I) {                                        \
      REQUIRE(Data[I].Cells == Own + I);                                       \
      Data[I].Cells = I % 3 ? Own + I + 2 : NULL;                              \
    }                                                                          \
    PRAGMA(omp target is_device_ptr(Pool) map(NumWrong))                       \
    for (int I = 0; I < (Count); ++I) {                                        \
      NumWrong += Data[I].Cells != Pool + I + 1;                               \
      Data[I].Cells = NULL;                                                    \
    }                                                                          \
    REQUIRE(!NumWrong);                                                        \
  }                                                                            \
  for (int I = 0; I < (Count); ++I)                                            \
    REQUIRE(Data[I].Cells == (I % 3 ? Own + I + 2 : NULL));                    \
  omp_target_free(Pool, 0), free(Own), free(Data)

typedef struct {
  char *Cells;
} RowTy;

static void keepOwnPointers(int Count) { OWN_POINTERS(RowTy, Count); }

CASE(pointersInASmallTable) { // correct
  keepOwnPointers(1), keepOwnPointers(5);
}

CASE(pointersInALargeTable) { // correct
  keepOwnPointers(129), keepOwnPointers(150000);
}

// An address that ends in zeros looks like small numbers side by side.
CASE(pointersThatAreRound) { // correct
  enum { Count = 2000, Round = 1 << 24 };
  char *Own = aligned_alloc(Round, Round), *Pool = omp_target_alloc(1, 0);
  RowTy *Data = calloc(Count, sizeof(RowTy));
  for (int I = 0; I < Count; ++I)
    Data[I].Cells = Own;
#pragma omp target data map(to : Data[ : Count])
#pragma omp target is_device_ptr(Pool)
  for (int I = 0; I < Count; ++I)
    Data[I].Cells = I ? NULL : Pool;
  for (int I = 0; I < Count; ++I)
    REQUIRE(Data[I].Cells == Own);
  omp_target_free(Pool, 0), free(Own), free(Data);
}

CASE(pointersDeepInAStruct) { // correct
  typedef struct {
    double Values[1500];
    char *Cells;
  } LargeTy;
  OWN_POINTERS(LargeTy, 3);
}

CASE(pointersInAPackedStruct) { // correct
  typedef struct __attribute__((packed)) {
    char Tag[3];
    char *Cells;
  } PackedTy;
  OWN_POINTERS(PackedTy, 1000);
}

CASE(pointersCopiedByHand) { // correct
  RowTy *Data = calloc(N, sizeof(RowTy)), *Staged = calloc(N, sizeof(RowTy));
  char *Own = malloc(N + 1), *Pool = omp_target_alloc(N, 0);
  int NumWrong = 0;
  for (int I = 0; I < N; ++I)
    Data[I].Cells = Own + I, Staged[I].Cells = Pool + I;
#pragma omp target data map(to : Data[ : N])
  {
    omp_target_memcpy(omp_get_mapped_ptr(Data, 0), Staged, N * sizeof(RowTy), 0,
                      0, 0, HOST);
    for (int I = 0; I < N; ++I)
      REQUIRE(Data[I].Cells++ == Own + I);
#pragma omp target map(from : Staged[ : N])
    for (int I = 0; I < N; ++I)
      Staged[I] = Data[I];
  }
  for (int I = 0; I < N; ++I)
    NumWrong += Staged[I].Cells != Pool + I || Data[I].Cells != Own + I + 1;
  REQUIRE(!NumWrong);
  omp_target_free(Pool, 0), free(Own), free(Data), free(Staged);
}

// A kernel that runs on the host stores the host's addresses, which is right.
CASE(pointersIntoAMapping) { // correct
  long *Cells = enter(allocate(2)),
       **Data = (long **)malloc(N * sizeof(long *));
  long Sum = 0;
  for (int I = 0; I < N; ++I)
    Data[I] = Cells + I;
#pragma omp target data map(to : Data[ : N])
  {
#pragma omp target
    for (int I = 0; I < N; ++I)
      Data[I] = Cells + I;
#pragma omp target map(Sum) map(alloc : Cells[ : N])
    for (int I = 0; I < N; ++I)
      Sum += Data[I] == Cells + I ? *Data[I] : 0;
  }
  for (int I = 0; I < N; ++I)
    REQUIRE(Data[I] == Cells + I);
  REQUIRE(Sum == 2L * N);
  leave(Cells), free((void *)Data);
}

#pragma omp begin declare target
long Gain = 2;
static long twice(long Value) { return 2 * Value; }
#pragma omp end declare target

CASE(pointersToCodeAndGlobals) { // correct
  struct {
    long (*Apply)(long), *Factor;
  } Data = {twice, &Gain};
#pragma omp target map(to : Data)
  Data.Apply = twice, Data.Factor = &Gain;
  REQUIRE(Data.Apply == twice && Data.Factor == &Gain);
}

CASE(pointersAttachedInATable) { // correct
  enum { Count = 300 };
  struct {
    int Length;
    long *Cells;
  } *Data = calloc(Count, sizeof(*Data));
  long *Cells = allocate(1), Sum = 0;
#pragma omp target enter data map(to : Data[ : Count])
  for (int I = 0; I < Count; ++I) {
    Data[I].Cells = Cells + I;
#pragma omp target enter data map(to : Data[I].Cells[ : 1])
  }
#pragma omp target map(Sum)
  for (int I = 0; I < Count; ++I)
    Sum += ++Data[I].Cells[0], Data[I].Length = 1;
#pragma omp target update from(Data[ : Count])
  REQUIRE(Sum == 2L * Count);
  for (int I = 0; I < Count; ++I) {
    REQUIRE(Data[I].Cells == Cells + I && Data[I].Length == 1);
#pragma omp target exit data map(delete : Cells[I : 1])
  }
#pragma omp target exit data map(delete : Data[ : Count])
  free(Data), free(Cells);
}

//===--- Writes that could be lost ----------------------------------------===//

/// The device owns every other element, and the host owns the rest.
#define NEIGHBOURS(Ty)                                                         \
  for (int First = 0; First < 2; ++First) {                                    \
    enum { Count = 4099 };                                                     \
    Ty *Data = calloc(Count, sizeof(Ty));                                      \
    int NumWrong = 0;                                                          \
    PRAGMA(omp target enter data map(to : Data[:Count]))                       \
    for (int Step = 0; Step < 3; ++Step) {                                     \
      PRAGMA(omp target map(NumWrong))                                         \
      for (int I = First; I < Count; I += 2)                                   \
        NumWrong += Data[I]++ != Step;                                         \
      for (int I = !First; I < Count; I += 2)                                  \
        NumWrong += Data[I]++ != Step;                                         \
    }                                                                          \
    PRAGMA(omp target update from(Data [First:1]))                             \
    REQUIRE(!NumWrong && Data[0] == 3 && Data[1] == 3);                        \
    PRAGMA(omp target exit data map(delete : Data[:Count]))                    \
    free(Data);                                                                \
  }

CASE(neighboursOfOneByte){// correct
                          NEIGHBOURS(char)}

CASE(neighboursOfTwoBytes){// correct
                           NEIGHBOURS(short)}

CASE(neighboursOfFourBytes){// correct
                            NEIGHBOURS(int)}

// Two of these read as one plausible double.
CASE(neighboursThatAreFloats){// correct
                              NEIGHBOURS(float)}

CASE(neighboursOfEightBytes){// correct
                             NEIGHBOURS(double)}

// Each side writes a whole number, of which some bytes are what it had there.
CASE(oneSideOverwritesTheOther) { // correct
  long *Data = enter(allocate(0x0100));
  fill(Data, 0x0101);
  fillOnDevice(Data, 0x0200);
  REQUIRE(holdsOnDevice(Data, 0x0200));
  fill(Data, 0x030101);
  fillOnDevice(Data, 0x0200);
#pragma omp target update from(Data[ : N])
  REQUIRE(holds(Data, 0x0200));
  leave(Data);
}

/// The host's copy has moved on, and a call gives the device its fives again.
#define SAME_VALUE(Call)                                                       \
  long *Data = enter(allocate(5)), *Fives = allocate(5);                       \
  long *OnDevice = omp_get_mapped_ptr(Data, 0);                                \
  fill(Data, 9);                                                               \
  REQUIRE(!(Call));                                                            \
  PRAGMA(omp taskwait)                                                         \
  REQUIRE(holdsOnDevice(Data, 5));                                             \
  leave(Data), free(Fives)

static const size_t Shape[] = {4, N / 4}, Corner[] = {0, 0};

CASE(sameValueByMemcpy) { // correct
  SAME_VALUE(omp_target_memcpy(OnDevice, Fives, Size, 0, 0, 0, HOST));
}

CASE(sameValueByMemcpyAsync) { // correct
  SAME_VALUE(
      omp_target_memcpy_async(OnDevice, Fives, Size, 0, 0, 0, HOST, 0, NULL));
}

CASE(sameValueByMemcpyRect) { // correct
  SAME_VALUE(omp_target_memcpy_rect(OnDevice, Fives, sizeof(long), 2, Shape,
                                    Corner, Corner, Shape, Shape, 0, HOST));
}

CASE(sameValueByMemcpyRectAsync) { // correct
  SAME_VALUE(omp_target_memcpy_rect_async(OnDevice, Fives, sizeof(long), 2,
                                          Shape, Corner, Corner, Shape, Shape,
                                          0, HOST, 0, NULL));
}

CASE(sameValueWithinTheDevice) { // correct
  long *Other = enter(allocate(5));
  SAME_VALUE(omp_target_memcpy(OnDevice, omp_get_mapped_ptr(Other, 0), Size, 0,
                               0, 0, 0));
  leave(Other);
}

CASE(sameValueInNewMemory) { // correct
  // Fresh pages hold zeros, and so does the block that a pool hands back.
  leave(enter(allocate(0)));
  long *Data = allocate(9), *Zeros = allocate(0);
#pragma omp target enter data map(alloc : Data[ : N])
  omp_target_memcpy(omp_get_mapped_ptr(Data, 0), Zeros, Size, 0, 0, 0, HOST);
  REQUIRE(holdsOnDevice(Data, 0));
  leave(Data), free(Zeros);
}

CASE(sameValueByUpdates) { // correct
  long *Data = enter(allocate(5));
  fillOnDevice(Data, 7);
  fill(Data, 5);
#pragma omp target update to(Data[ : N])
  REQUIRE(holdsOnDevice(Data, 5) && holds(Data, 5));
  fill(Data, 9);
  fillOnDevice(Data, 5);
#pragma omp target update from(Data[ : N])
  REQUIRE(holdsOnDevice(Data, 5) && holds(Data, 5));
  leave(Data);
}

/// The compiler must not know the size, or it could leave out the call.
static volatile size_t OpaqueSize = Size;

static void zeroByMemset(long *Data) { memset(Data, 0, OpaqueSize); }

static void zeroByMemcpy(long *Data) {
  static long Zeros[N];
  Zeros[0] = Sink * 0L;
  __asm__ volatile("" : : "r"(Zeros) : "memory");
  memcpy(Data, Zeros, OpaqueSize);
}

static void zeroByRead(long *Data) {
  const int File = open("/dev/zero", O_RDONLY);
  REQUIRE(read(File, Data, Size) == Size && !close(File));
}

static void zeroByDownload(long *Data) {
  long *Zeros = enter(allocate(0));
  omp_target_memcpy(Data, omp_get_mapped_ptr(Zeros, 0), Size, 0, 0, HOST, 0);
  leave(Zeros);
}

/// The host writes the zeros that it had, after a kernel has written sevens.
static int rewriteZeros(void (*Zero)(long *)) {
  long *Data = enter(allocate(0));
  fillOnDevice(Data, 7);
  Zero(Data);
  const int IsCarried = holdsOnDevice(Data, 0);
  REQUIRE(holds(Data, 0));
  leave(Data);
  return IsCarried;
}

CASE(sameValueOnTheHost) { // correct
  rewriteZeros(zeroByMemset), rewriteZeros(zeroByMemcpy);
  rewriteZeros(zeroByRead), rewriteZeros(zeroByDownload);
}

// These lack an update, which a mirror is to make up for.
CASE(needsMemset) { REQUIRE(rewriteZeros(zeroByMemset)); }
CASE(needsMemcpy) { REQUIRE(rewriteZeros(zeroByMemcpy)); }
CASE(needsRead) { REQUIRE(rewriteZeros(zeroByRead)); }

static int isClosed(const void *Address) {
  FILE *Maps = fopen("/proc/self/maps", "r");
  char Line[512], Rights[8];
  void *Begin, *End;
  int IsClosed = 0;
  while (Maps && fgets(Line, sizeof(Line), Maps))
    // NOLINTNEXTLINE(*-scanf, *BufferHandling)
    if (sscanf(Line, "%p-%p %7s", &Begin, &End, Rights) == 3 &&
        Begin <= Address && Address < End)
      IsClosed = *Rights == '-';
  REQUIRE(Maps && !fclose(Maps));
  return IsClosed;
}

static void *checkSevens(void *Data) { return holds(Data, 7) ? Data : NULL; }

// Each use of the host comes while its pages are closed, and lacks an update.
CASE(needsWhatWasPutOff) {
  for (int Use = 0; Use < 6; ++Use) {
    long *Data = enter(allocate(0)), *Other = allocate(0);
    fillOnDevice(Data, 7);
    REQUIRE(isClosed(Data + N / 2));
    pthread_t Thread;
    void *Result = NULL;
    int Status = 1;
    FILE *File = tmpfile();
    REQUIRE(File);
    if (Use == 0) {
      REQUIRE(holds(Data, 7));
    } else if (Use == 1) {
      REQUIRE(holdsOnDevice(fill(Data, 8), 8));
    } else if (Use == 2) {
      REQUIRE(write(fileno(File), Data, Size) == Size &&
              pread(fileno(File), Other, Size, 0) == Size && holds(Other, 7));
    } else if (Use == 3) {
      REQUIRE(!pthread_create(&Thread, NULL, checkSevens, Data) &&
              !pthread_join(Thread, &Result) && Result);
    } else if (Use == 4) {
      if (!fork())
        _exit(!holds(Data, 7));
      REQUIRE(wait(&Status) > 0 && !Status);
    } else {
#pragma omp target exit data map(release : Data[ : N])
      REQUIRE(holds(Data, 7));
    }
    fclose(File), leave(Data), free(Other);
  }
}

_Alignas(Page) long Lasting[N];
#pragma omp declare target(Lasting)

static void checkLasting(void) { _exit(!holds(Lasting, 79)); }

// The handler comes before the first kernel, and so runs late.
CASE(needsAGlobalAtExit) {
  atexit(checkLasting);
  for (int Step = 0; Step < 80; ++Step) {
#pragma omp target
    for (int I = 0; I < N; ++I)
      Lasting[I] = Step;
  }
  REQUIRE(isClosed(Lasting + N / 2));
}

long Linked[N];
#pragma omp declare target link(Linked)
#pragma omp declare target
static void setLinked(int I) { Linked[I] = 4; }
#pragma omp end declare target

CASE(linkedGlobal) { // correct
#pragma omp target data map(Linked)
#pragma omp target teams distribute parallel for
  for (int I = 0; I < N; ++I)
    setLinked(I);
  REQUIRE(holds(Linked, 4));
}

#pragma omp declare target
long *BehindAGlobal;
static void setBehindAGlobal(int I) { BehindAGlobal[I] = 4; }
#pragma omp end declare target

// No argument of the kernel leads to its data.
CASE(globalPointer) { // correct
  BehindAGlobal = allocate(0);
#pragma omp target data map(BehindAGlobal[ : N])
#pragma omp target teams distribute parallel for
  for (int I = 0; I < N; ++I)
    setBehindAGlobal(I);
  REQUIRE(holds(BehindAGlobal, 4));
}

CASE(associatedMemory) { // correct
  long *Data = allocate(9), *Fives = allocate(5);
  void *OnDevice = omp_target_alloc(Size, 0);
  omp_target_memcpy(OnDevice, Fives, Size, 0, 0, 0, HOST);
  REQUIRE(!omp_target_associate_ptr(Data, OnDevice, Size, 0, 0));
  REQUIRE(holdsOnDevice(Data, 5));
  omp_target_disassociate_ptr(Data, 0);
  omp_target_free(OnDevice, 0), free(Data), free(Fives);
}

//===--- The host's use of memory that a mirror watches -------------------===//

/// \p Move takes bytes from its first argument to its second. It is given mapped
/// memory at each end in turn, just after a kernel.
static void moveThrough(void (*Move)(const long *, long *)) {
  long *Data = enter(allocate(0)), *Other = allocate(6);
  fillOnDevice(Data, 4);
  Move(Other, Data);
  REQUIRE(holds(Data, 6));
#pragma omp target update to(Data[ : N])
  REQUIRE(holdsOnDevice(Data, 6));
  fillOnDevice(Data, 8);
#pragma omp target update from(Data[ : N])
  REQUIRE(holdsOnDevice(Data, 8));
  Move(Data, Other);
  REQUIRE(holds(Other, 8));
  leave(Data), free(Other);
}

static void moveByFile(const long *From, long *To) {
  const int File = open("moved.bin", O_RDWR | O_CREAT, 0600);
  REQUIRE(write(File, From, Size) == Size && pread(File, To, Size, 0) == Size);
  close(File);
}

static void moveByVectors(const long *From, long *To) {
  const int File = open("moved.bin", O_RDWR | O_CREAT, 0600);
  REQUIRE(pwritev(File, &(struct iovec){(void *)From, Size}, 1, 0) == Size);
  REQUIRE(readv(File, &(struct iovec){To, Size}, 1) == Size && !close(File));
}

static void moveByNumber(const long *From, long *To) {
  const int File = open("moved.bin", O_RDWR | O_CREAT, 0600);
  REQUIRE(syscall(SYS_pwrite64, File, From, Size, 0) == Size);
  REQUIRE(syscall(SYS_read, File, To, Size) == Size && !close(File));
}

static void moveBySocket(const long *From, long *To) {
  enum { Part = 512, Length = Part * sizeof(long) };
  int Ends[2];
  REQUIRE(!socketpair(AF_UNIX, SOCK_STREAM, 0, Ends));
  for (int I = 0; I < N; I += Part)
    REQUIRE(send(Ends[0], From + I, Length, 0) == Length &&
            recv(Ends[1], To + I, Length, MSG_WAITALL) == Length);
  close(Ends[0]), close(Ends[1]);
}

static void moveByStdio(const long *From, long *To) {
  FILE *File = tmpfile();
  REQUIRE(File);
  REQUIRE(fwrite(From, Size, 1, File) == 1 && !fseek(File, 0, SEEK_SET));
  REQUIRE(fread(To, Size, 1, File) == 1 && !fclose(File));
}

static void *moveWithNoSignals(void *Ends) {
  sigset_t All;
  sigfillset(&All);
  pthread_sigmask(SIG_BLOCK, &All, NULL);
  for (int I = 0; I < N; ++I)
    ((long **)Ends)[1][I] = ((long **)Ends)[0][I];
  return NULL;
}

static void moveByThread(const long *From, long *To) {
  const long *Ends[] = {From, To};
  pthread_t Thread;
  REQUIRE(!pthread_create(&Thread, NULL, moveWithNoSignals, (void *)Ends));
  pthread_join(Thread, NULL);
}

static void moveByTeam(const long *From, long *To) {
#pragma omp parallel for num_threads(3) schedule(static, 5)
  for (int I = 0; I < N; ++I)
    To[I] = From[I];
}

CASE(systemCalls) { // correct
  moveThrough(moveByFile), moveThrough(moveByVectors);
  moveThrough(moveByNumber), moveThrough(moveBySocket);
}

CASE(stdio) { // correct
  moveThrough(moveByStdio);
}

CASE(hostThreads) { // correct
  moveThrough(moveByThread), moveThrough(moveByTeam);
}

// Only the host device's memory can be handed to the system.
CASE(callsOnDeviceMemory) { // correct
  void (*const Moves[])(const long *, long *) = {
      moveByFile,  moveByVectors, moveByNumber, moveBySocket,
      moveByStdio, moveByThread,  moveByTeam};
  long *Data = enter(allocate(0)), *Other = allocate(0);
  long *OnDevice = omp_get_mapped_ptr(Data, 0);
  for (int I = 0; I < 7 && !findInDriver("cuInit", OnDevice); ++I) {
    fillOnDevice(Data, I + 1);
    Moves[I](OnDevice, Other);
    REQUIRE(holds(Other, I + 1));
    Moves[I](fill(Other, -I), OnDevice);
    REQUIRE(holdsOnDevice(Data, -I));
  }
  leave(Data), free(Other);
}

// The kernel is given these structs, and the system fills or reads them.
CASE(callsThatTakeStructs) { // correct
  static _Alignas(Page) struct {
    long Values[N];
    struct stat Status;
    char Path[4096];
    int Pipe[2];
    long Rest[N];
  } Data;
  strcpy(Data.Path, "/dev/null"); // NOLINT(*.strcpy)
#pragma omp target data map(to : Data)
  for (int Step = 0; Step < 4; ++Step) {
#pragma omp target
    Data.Values[N - 1] = Data.Rest[0] = Step;
    if (Step == 0)
      REQUIRE(!close(open(Data.Path, O_RDONLY)));
    if (Step == 1)
      REQUIRE(!stat(".", &Data.Status) && S_ISDIR(Data.Status.st_mode));
    if (Step == 2)
      REQUIRE(getcwd(Data.Path, sizeof(Data.Path)) && *Data.Path == '/');
    if (Step == 3)
      REQUIRE(!pipe(Data.Pipe) && !close(Data.Pipe[0]) && !close(Data.Pipe[1]));
  }
}

// A stream's buffer and a barrier lie on the pages of a mapping, outside it.
static _Alignas(Page) struct {
  char Buffer[256];
  long Values[N];
  pthread_barrier_t Barrier;
} Crowded;

static void *meetOften(void *Unused) {
  for (int Step = 0; Step < 20; ++Step)
    pthread_barrier_wait(&Crowded.Barrier);
  return Unused;
}

CASE(neighboursOnAPage) { // correct
  long *Data = enter(Crowded.Values);
  FILE *File = tmpfile();
  REQUIRE(File);
  pthread_t Thread;
  setvbuf(File, Crowded.Buffer, _IOFBF, sizeof(Crowded.Buffer));
  pthread_barrier_init(&Crowded.Barrier, NULL, 2);
  REQUIRE(!pthread_create(&Thread, NULL, meetOften, NULL));
  for (int Step = 0; Step < 20; ++Step) {
    REQUIRE(fprintf(File, "%5d", Step) == 5);
    fillOnDevice(Data, Step);
    REQUIRE(!fflush(File));
    pthread_barrier_wait(&Crowded.Barrier);
  }
  pthread_join(Thread, NULL);
  REQUIRE(ftell(File) == 100 && !fclose(File));
#pragma omp target exit data map(from : Data[ : N])
  REQUIRE(holds(Data, 19));
}

CASE(onTheStack) { // correct
  long Data[N], Other[N];
  fill(Data, 0), fill(Other, 6);
#pragma omp target data map(to : Data)
  {
    fillOnDevice(Data, 4);
    moveByFile(Other, Data);
    REQUIRE(holds(Data, 6));
  }
}

CASE(readByAChild) { // correct
  long *Data = enter(allocate(0));
  fillOnDevice(Data, 4);
#pragma omp target update from(Data[ : N])
  int Status;
  const pid_t Child = fork();
  if (!Child)
    _exit(!holds(Data, 4) || !holds(fill(Data, 5), 5));
  REQUIRE(waitpid(Child, &Status, 0) == Child && !Status && holds(Data, 4));
  leave(Data);
}

static sigjmp_buf Recovery;
static void recover(int Signal) { siglongjmp(Recovery, Signal); }

// The program's handler gets the program's fault, and no other.
CASE(ownFaultHandler) { // correct
  long *Data = enter(allocate(0));
  volatile long *Closed = mapPrivate();
  struct sigaction Old;
  sigaction(SIGSEGV, &(struct sigaction){.sa_handler = recover}, &Old);
  mprotect((void *)Closed, Size, PROT_NONE);
  fillOnDevice(Data, 4);
  if (!sigsetjmp(Recovery, 1))
    fill(Data, 6), *Closed = 1;
  sigaction(SIGSEGV, &Old, NULL);
  REQUIRE(holds(Data, 6));
  leave(Data), munmap((void *)Closed, Size);
}

// Each thread has a slice of one mapping, which ends in the middle of a word.
CASE(slicesOfThreads) { // correct
  enum { NumThreads = 3, Slice = 1001, Count = NumThreads * Slice };
  char *Data = calloc(Count, 1);
#pragma omp target data map(to : Data[ : Count])
#pragma omp parallel for num_threads(NumThreads)
  for (int Begin = 0; Begin < Count; Begin += Slice)
    for (int Step = 0; Step < 20; ++Step) {
#pragma omp target
      for (int I = Begin; I < Begin + Slice; ++I)
        ++Data[I];
#pragma omp target update from(Data[Begin : Slice])
      for (int I = Begin; I < Begin + Slice; ++I)
        ++Data[I];
#pragma omp target update to(Data[Begin : Slice])
    }
  for (int I = 0; I < Count; ++I)
    REQUIRE(Data[I] == 40);
  free(Data);
}

// The host goes on writing while another thread's kernels have their data
// carried, so two looks at one page can see different bytes.
CASE(writesBesideKernels) { // correct
  long *Data = enter(allocate(0));
  _Atomic int IsDone = 0;
  int NumLost = 0;
#pragma omp parallel sections num_threads(2)
  {
#pragma omp section
    {
      for (long Pass = 1; Pass < 12; ++Pass)
        for (int Step = 1; Step < N; ++Step) {
          long *Cell = &Data[Step * 97 % N];
          NumLost += *Cell != Pass - 1;
          *Cell = Pass;
          for (volatile int Pause = 0; Pause < 100;)
            ++Pause;
        }
      IsDone = 1;
    }
#pragma omp section
    while (!IsDone) {
#pragma omp target map(alloc : Data[ : 1])
      ++Data[0];
    }
  }
  REQUIRE(!NumLost);
  leave(Data);
}
// NOLINTEND(bugprone-macro-parentheses)
