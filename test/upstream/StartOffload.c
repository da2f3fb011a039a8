// Starts libomptarget, and with it the mode, in a test that has no offload.
#include <dlfcn.h>
#include <stdlib.h>

__attribute__((constructor)) static void start(void) {
  // Only the test programs have libomp; their shells and compilers do not.
  if (!dlsym(RTLD_DEFAULT, "__kmpc_set_target_task_hooks"))
    return;
  void *Library = dlopen("libomptarget.so.19.1", RTLD_NOW);
  if (!Library)
    abort();
  ((void (*)(void))dlsym(Library, "__tgt_rtl_init"))();
}
