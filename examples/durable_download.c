// Downloads results into a mapped file, flushes them, writes a commit flag, and
// is killed. A reader trusts the data only if the flag is set.
//
//   durable_download write FILE          correct: the download blocks
//   durable_download write-nowait FILE   nothing waits for the download
//   durable_download check FILE
//
// With the mode on, the bytes are in the mapping when the construct returns,
// nowait or not. That is not the same as persistent: until msync they are in
// the page cache, which outlives the process but not a loss of power.
#include <fcntl.h>
#include <signal.h>
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

enum { N = 1 << 20 };

typedef struct {
  int Data[N];
  int IsCommitted;
} RecordTy;

static void writeAndDie(RecordTy *Record, int IsNowait) {
  int *Data = Record->Data;
#pragma omp target enter data map(alloc : Data[ : N])
#pragma omp target
  for (int I = 0; I < N; ++I)
    Data[I] = I + 1;
  if (IsNowait) { // NOLINT(bugprone-branch-clone): the directives differ.
#pragma omp target update from(Data[ : N]) nowait
  } else {
#pragma omp target update from(Data[ : N])
  }
  msync(Record, sizeof(*Record), MS_SYNC);
  Record->IsCommitted = 1;
  msync(Record, sizeof(*Record), MS_SYNC);
  raise(SIGKILL);
}

static int check(const RecordTy *Record) {
  int Wrong = 0;
  for (int I = 0; I < N; ++I)
    Wrong += Record->Data[I] != I + 1;
  if (!Record->IsCommitted)
    puts("not committed");
  else
    puts(Wrong ? "committed, but torn" : "committed and whole");
  return Record->IsCommitted && Wrong;
}

int main(int Argc, char **Argv) {
  const int Writes = Argc == 3 && !strncmp(Argv[1], "write", strlen("write"));
  if (!Writes && (Argc != 3 || strcmp(Argv[1], "check") != 0)) {
    fprintf(stderr, "usage: %s write|write-nowait|check FILE\n", Argv[0]);
    return 2;
  }
  const int File =
      open(Argv[2], Writes ? O_RDWR | O_CREAT | O_EXCL : O_RDWR, 0666);
  RecordTy *Record = MAP_FAILED;
  if (File >= 0 && (!Writes || !ftruncate(File, sizeof(*Record))))
    Record = mmap(NULL, sizeof(*Record), PROT_READ | PROT_WRITE, MAP_SHARED,
                  File, 0);
  if (Record == MAP_FAILED) {
    perror(Argv[2]);
    return 2;
  }
  if (Writes)
    writeAndDie(Record, !strcmp(Argv[1], "write-nowait"));
  return check(Record);
}
