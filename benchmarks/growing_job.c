// usage: growing_job SHAPE SIZE [wrong]
// Jobs whose work is in proportion to SIZE. With "wrong" one lacks an upload,
// which gives a search something to find.
#include <stdlib.h>
#include <string.h>

enum { Width = 512 };

/// Each kernel is given one row of a large mapping.
static int sweepRows(long NumRows, long NumKernels) {
  double *Table = calloc(NumRows * Width, sizeof(double));
#pragma omp target data map(Table[ : NumRows * Width])
  for (long Kernel = 0; Kernel < NumKernels; ++Kernel) {
    double *Row = Table + Kernel % NumRows * Width;
#pragma omp target map(Row[ : Width])
    for (int I = 0; I < Width; ++I)
      Row[I] += 1;
  }
  const int IsRight = Table[Width - 1] * (double)NumRows == (double)NumKernels;
  free(Table);
  return IsRight;
}

/// All the blocks are mapped at once. Either each has a kernel, or all are
/// freed before they are unmapped.
static int mapBlocks(long Count, int FreesFirst) {
  double **Blocks = (double **)malloc(Count * sizeof(double *)), Total = 0;
  for (long I = 0; I < Count; ++I) {
    double *Block = Blocks[I] = calloc(8, sizeof(double));
#pragma omp target enter data map(to : Block[ : 8])
  }
  for (long I = 0; I < Count; ++I) {
    double *Block = Blocks[I];
    if (FreesFirst) {
      free(Block);
      continue;
    }
#pragma omp target map(Total)
    Total += ++Block[0];
  }
  for (long I = 0; I < Count; ++I) {
    double *Block = Blocks[I];
#pragma omp target exit data map(delete : Block[ : 8])
    if (!FreesFirst)
      free(Block);
  }
  free((void *)Blocks);
  return FreesFirst || Total == (double)Count;
}

static int scale(int IsWrong) {
  static double Factor[1];
  double Seen = 0;
#pragma omp target data map(to : Factor)
  {
    Factor[0] = 2;
#pragma omp target update to(Factor) if (!IsWrong)
#pragma omp target map(Seen)
    Seen = Factor[0];
  }
  return Seen == 2;
}

int main(int Argc, char **Argv) {
  const long Size = Argc > 2 ? atol(Argv[2]) : 0;
  if (Size < 1)
    return 2;
  const char *Shape = Argv[1];
  const int IsRight = !strcmp(Shape, "rows")      ? sweepRows(Size, Size)
                      : !strcmp(Shape, "kernels") ? sweepRows(16, 16 * Size)
                      : !strcmp(Shape, "mappings")
                          ? mapBlocks(Size, /*FreesFirst=*/0)
                          : mapBlocks(Size, /*FreesFirst=*/1);
  return !(IsRight && scale(Argc > 3));
}
