// `instructions` preloads this. Valgrind takes seconds to get through the start
// of LLVM's libraries, so two runs share one: a child runs first, with the
// value of FIRST_COUNT as its last argument.
#include <stdlib.h>
#include <sys/wait.h>
#include <unistd.h>
#include <valgrind/valgrind.h>

__attribute__((constructor)) static void runTwice(int Argc, char **Argv) {
  if (!RUNNING_ON_VALGRIND)
    return;
  unsetenv("LD_PRELOAD");
  int Status = 0;
  if (fork() == 0)
    Argv[Argc - 1] = getenv("FIRST_COUNT");
  else if (wait(&Status) < 0 || Status)
    _exit(1);
}
