// With the mode off there is no new thread, handler, signal stack or descriptor.
//
// RUN: %cc %s -o app
// RUN: env LD_LIBRARY_PATH=%{stock} ./app > stock
// RUN: ./app > off
// RUN: diff stock off
// RUN: FileCheck %s --check-prefix=OFF < off
// RUN: %on ./app | FileCheck %s --check-prefix=ON
// RUN: %on %FS_TIMEOUT=0 %FS_SIGNALS=off ./app | FileCheck %s --check-prefix=OFF
// OFF: threads 1, handler 0, signal stack 0
// ON: threads 2, handler 1, signal stack 1
// ON: image files on disk 0

#include <dirent.h>
#include <signal.h>
#include <stdio.h>
#include <string.h>

static int countEntries(const char *Path) {
  int Count = 0;
  DIR *Folder = opendir(Path);
  for (struct dirent *Entry; Folder && (Entry = readdir(Folder));)
    Count += Entry->d_name[0] != '.';
  if (Folder)
    closedir(Folder);
  return Count;
}

static int hasImageFile(void) {
  int Found = 0;
  FILE *Maps = fopen("/proc/self/maps", "r");
  for (char Line[4096]; Maps && fgets(Line, sizeof(Line), Maps);)
    Found |= strstr(Line, "/tmpfile_") && !strstr(Line, "(deleted)");
  if (Maps)
    fclose(Maps);
  return Found;
}

int main(void) {
  int Value = 0;
#pragma omp target map(Value)
  ++Value;
  struct sigaction Action;
  stack_t Stack;
  sigaction(SIGSEGV, NULL, &Action);
  sigaltstack(NULL, &Stack);
  printf("threads %d, handler %d, signal stack %d\n",
         countEntries("/proc/self/task"), Action.sa_handler != SIG_DFL,
         !(Stack.ss_flags & SS_DISABLE));
  printf("descriptors %d, image files on disk %d\n",
         countEntries("/proc/self/fd"), hasImageFile());
}
