// What flang's kernels need besides the runtime to link for the host device.
// A GPU needs none of this. Pass its object file with -Xoffload-linker.

/// Tells the calling thread to run the kernel's body.
int __kmpc_target_init(void *Kernel, void *Launch) {
  (void)Kernel, (void)Launch;
  return -1;
}

void __kmpc_target_deinit(void) {}
