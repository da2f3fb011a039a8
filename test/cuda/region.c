// The real CUDA plugin, with a real cubin, over the driver double.
//
// REQUIRES: patched
// RUN: %cudacc %s -o app
// RUN: %double CUDA_DOUBLE_LOG=1 ./app 2> off
// RUN: %double CUDA_DOUBLE_LOG=1 %on ./app 2> on
// DEFINE: %{calls} = sed -n '/^begin/,/^end/p'
// DEFINE: %{polls-as-one} = awk '!/cuda: ran/ && !(/Query/ && $0 == last); !/cuda: ran/ { last = $0 }'
// DEFINE: %{waits} = --implicit-check-not=cuStreamSynchronize --implicit-check-not=cuStreamQuery --implicit-check-not=cuMemFree
// RUN: %{calls} off | FileCheck %s --check-prefix=OFF %{waits}
// RUN: %{calls} on | %{polls-as-one} | FileCheck %s --check-prefix=ON %{waits}
//
// OFF-COUNT-3: cuMemcpyHtoDAsync
// OFF: cuLaunchKernel
// OFF: cuMemcpyDtoHAsync
// OFF: ran download
// OFF: cuStreamSynchronize
// OFF-COUNT-4: cuMemFree
//
// One wait for each operation and the construct's own, but none for an event or
// for the upload within the launch. The reduction's buffers outlive its kernel.
// Each wait starts by polling, and ends with a synchronize.
// ON: cuMemcpyHtoDAsync
// ON-NEXT: cuStreamQuery
// ON-NEXT: cuStreamSynchronize
// ON: cuMemcpyHtoDAsync
// ON-NEXT: cuStreamQuery
// ON-NEXT: cuStreamSynchronize
// ON: cuMemcpyHtoDAsync
// ON-NEXT: cuLaunchKernel
// ON-NEXT: cuStreamQuery
// ON-NEXT: cuStreamSynchronize
// ON-COUNT-2: cuMemFree
// ON: cuMemcpyDtoHAsync
// ON-NEXT: cuStreamQuery
// ON-NEXT: cuStreamSynchronize
// ON: cuStreamQuery
// ON-NEXT: cuStreamSynchronize
// ON-COUNT-2: cuMemFree
// RUN: %{calls} on | grep -E "ran launch|cuMemFree" | head -n 1 | grep launch
//
// A wait that polling does not end goes on to block, and the watchdog sees it.
// RUN: until-line SUMMARY %double %on CUDA_DOUBLE_LOG=1 CUDA_DOUBLE_FAULTS=launch:1:hang %FS_TIMEOUT=0.5 ./app | FileCheck %s --check-prefix=SLOW
// SLOW: cuLaunchKernel
// SLOW: cuStreamQuery
// SLOW: cuStreamSynchronize
// SLOW: SUMMARY: force-sync: kernel
//
// Nothing leaks.
// RUN: diff <(grep 'live allocations' off) <(grep 'live allocations' on)
//
// Both layouts of a cubin's header are read, and checked against the device.
// DEFINE: %{header} = %{python} %S/Inputs/set_cubin_header.py app
// RUN: %{header} old 7 0x5a055a && %{header} new 8 0x9005a04 && %{header} sm100 8 0x9006402
// RUN: %double ./old && %double ./new && %double CUDA_DOUBLE_SM=100 ./sm100
// RUN: exits SIGABRT %double CUDA_DOUBLE_SM=80 ./old
// RUN: exits SIGABRT %double CUDA_DOUBLE_SM=80 ./new
// RUN: not --crash env LD_LIBRARY_PATH=%{stock}:%{double} ./new 2>&1 | grep 'No images found compatible'
//
// With the mode off the driver sees what it sees from stock, which accepts only
// the old layout.
// RUN: env LD_LIBRARY_PATH=%{stock}:%{double} CUDA_DOUBLE_LOG=1 ./old 2> stock
// RUN: diff stock off
//
// A driver that cannot start, one that is too old, and the toolkit's stub.
// RUN: exits SIGABRT %double CUDA_DOUBLE_INIT=803 ./new 2>&1 | grep 'Found 1 image(s): (sm_90)'
// RUN: exits 1 %double CUDA_DOUBLE_INIT=803 omp-sync doctor | grep 'problem  cuInit of .* error 803: system has unsupported'
// RUN: exits 1 %double CUDA_DOUBLE_VERSION=12040 omp-sync doctor ./new | grep 'needs driver 580 or later; this one runs CUDA 12.4'
// RUN: %double CUDA_DOUBLE_VERSION=12040 omp-sync doctor ./old
// RUN: exits 1 %double CUDA_DOUBLE_INIT=34 omp-sync doctor | grep "is the CUDA toolkit's stub"
//
// A program that falls back to the host is told so.
// RUN: env OMP_TARGET_OFFLOAD=default %double CUDA_DOUBLE_SM=80 %on ./app 2>&1 | FileCheck %s --check-prefix=FALLBACK
// FALLBACK: warning: no device fits this program's images
//
// RUN: %double omp-sync doctor ./new | FileCheck %s --check-prefix=FITS
// FITS: ok NVIDIA device: CUDA driver double (sm_90)
// FITS: ok its image for nvptx64-nvidia-cuda sm_90 fits 1 device
// RUN: env LD_LIBRARY_PATH=%{stock}:%{double} omp-sync doctor ./new | FileCheck %s --check-prefixes=FITS,STOCK
// STOCK: stock/libomptarget.so.19.1 finds 0 devices for it
// RUN: exits 1 %double CUDA_DOUBLE_SM=80 omp-sync doctor ./app | FileCheck %s --check-prefix=UNFIT
// UNFIT: problem no image fits a device
// UNFIT-NEXT: -> compile with --offload-arch
// RUN: exits 2 env OMP_TARGET_OFFLOAD=default %double CUDA_DOUBLE_SM=80 omp-sync bisect ./app 2>&1 | FileCheck %s --check-prefix=BISECT
// BISECT: error: the runtime never came into play: no device fits the program's images

#include <stdio.h>

int main(void) {
  double Data[64] = {0}, Sum = 0;
#pragma omp target
  ;
  fputs("begin\n", stderr);
#pragma omp target teams distribute parallel for map(to : Data)                \
    reduction(+ : Sum)
  for (int I = 0; I < 64; ++I)
    Sum += Data[I];
  fputs("end\n", stderr);
}
