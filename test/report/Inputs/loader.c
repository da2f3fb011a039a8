// Uses and closes one offload library, and then meets a fault.
#include <dlfcn.h>

static int Data[4];

static void use(const char *Path) {
  void *Library = dlopen(Path, RTLD_NOW);
  ((void (*)(int *))dlsym(Library, "work"))(Data);
  dlclose(Library);
}

int main(void) {
  use("./libone.so");
#ifdef _OPENMP
#pragma omp target update from(Data)
  int *Bad = Data;
#pragma omp target is_device_ptr(Bad) // OWN
  Bad[1L << 40] = 1;
#else
  use("./libtwo.so");
#endif
}
