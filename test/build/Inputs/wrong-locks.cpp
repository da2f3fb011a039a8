// Each function breaks a rule for the locks, and must not compile.
#include "Check/Observe/LockedModel.h"
#include "Cure/Mirror.h"

using namespace llvm::omp::target::force_sync;

bool useModelWithoutLock(LockedModelTy &Model) {
  return Model.Graph.takeHasForgotten();
}

void takeLocksInTheWrongOrder() {
  const GuardTy Leaf(ModelLock);
  const GuardTy Outer(SystemLock);
}

void mirrorWithoutLock(MirrorCureTy &Mirror, BufferTy &Buffer) {
  Mirror.forget(Buffer);
}

void carryUnderTheLeafLock() {
  const GuardTy Leaf(ModelLock);
  const GuardTy Outer(CarryLock);
}
