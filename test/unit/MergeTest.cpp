//===- MergeTest.cpp ------------------------------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
//
// Which bytes a mirror carries from one end of a mapping to the other.
//
//===----------------------------------------------------------------------===//

#include "Cure/Merge.h"

#include <cstring>
#include <gtest/gtest.h>

using namespace llvm::omp::target::force_sync;

namespace {
constexpr long SomePointer = 0x7F1234567890;

struct OnePointerTy final : AddressTestTy {
  RangeTy getHull() override { return RangeTy::at(SomePointer, 1); }
  bool isAddress(uintptr_t Word) override { return Word == SomePointer; }
};

template <typename Ty, size_t Count = 1025> struct TwoEndsTy {
  Ty Host[Count] = {}, Device[Count] = {};
  std::unique_ptr<MergeTy> Merge = MergeTy::create(sizeof(Host));
  bool Overrules = false, IsSourceLater = true;

  TwoEndsTy() { std::memset(Merge->getBase(), 0, sizeof(Host)); }

  MergeTy::ResultTy carry(bool IsUpload) {
    MergeTy::ResultTy Result;
    OnePointerTy Addresses;
    Merge->carry(
        {IsUpload, Overrules, IsSourceLater, /*IsTargetOurs=*/false, Addresses},
        {0, sizeof(Host)}, {0, sizeof(Host)}, reinterpret_cast<char *>(Host),
        reinterpret_cast<char *>(Device), Result);
    return Result;
  }
  MergeTy::ResultTy upload() { return carry(/*IsUpload=*/true); }
  MergeTy::ResultTy download() { return carry(/*IsUpload=*/false); }
};

template <typename Ty> void expectNeighboursGoOppositeWays() {
  TwoEndsTy<Ty> Ends;
  Ends.Device[0] = 5, Ends.Host[1] = 7, Ends.Device[1024] = 9;
  EXPECT_FALSE(Ends.upload().HasConflict);
  EXPECT_EQ(Ends.Device[0], 5);
  EXPECT_EQ(Ends.Device[1], 7);
  EXPECT_EQ(Ends.Host[0], 0);
  EXPECT_FALSE(Ends.download().HasConflict);
  EXPECT_TRUE(std::equal(Ends.Host, std::end(Ends.Host), Ends.Device));
}
} // namespace

TEST(Merge, NeighboursGoOppositeWays) {
  expectNeighboursGoOppositeWays<char>();
  expectNeighboursGoOppositeWays<short>();
  expectNeighboursGoOppositeWays<int>();
  expectNeighboursGoOppositeWays<float>();
}

TEST(Merge, MixesNoElement) {
  for (const bool Overrules : {false, true}) {
    TwoEndsTy<double> Ends;
    Ends.Overrules = Overrules;
    Ends.Device[3] = 0.1, Ends.Host[3] = 2;
    EXPECT_EQ(Ends.upload().HasConflict, !Overrules);
    Ends.download();
    EXPECT_EQ(Ends.Host[3], 2);
    EXPECT_EQ(Ends.Device[3], Overrules ? 2 : 0.1);
  }
}

TEST(Merge, MixesNoElementWhoseOrderIsUnknown) {
  TwoEndsTy<int> Ends;
  Ends.IsSourceLater = false;
  Ends.Device[3] = 0x200, Ends.Host[3] = 1;
  EXPECT_TRUE(Ends.upload().HasConflict);
  EXPECT_EQ(Ends.Device[3], 0x200);
}

TEST(Merge, OverrulesNoNeighbour) {
  TwoEndsTy<char, 1024> Ends;
  Ends.Overrules = true;
  Ends.Device[8] = 44, Ends.Device[9] = 1, Ends.Host[8] = 5;
  Ends.upload();
  EXPECT_EQ(Ends.Device[8], 5);
  EXPECT_EQ(Ends.Device[9], 1);
}

TEST(Merge, TakesAFirstWriteWholeThoughAByteIsAsItWas) {
  TwoEndsTy<int> Ends;
  constexpr int Filling = 0x11223344;
  Ends.Merge->Filling = Filling;
  std::fill(Ends.Device, std::end(Ends.Device), Filling);
  std::memcpy(Ends.Merge->getBase(), Ends.Device, sizeof(Ends.Device));
  std::fill(Ends.Host, std::end(Ends.Host), 9);
  Ends.Device[1] = 0, Ends.Device[2] = 0x44;
  // At the end of a run, such a byte may be an element that the host owns.
  Ends.Device[8] = 0x44;
  Ends.download();
  EXPECT_EQ(Ends.Host[2], 0x44);
  EXPECT_EQ(Ends.Host[3], 9);
  EXPECT_EQ(Ends.Host[8], 9);
}

TEST(Merge, CarriesANumberOverAnOldPointer) {
  TwoEndsTy<long> Ends;
  Ends.Host[0] = Ends.Host[1] = SomePointer;
  Ends.upload();
  Ends.Device[0] = 7, Ends.Device[1] = 0;
  Ends.download();
  EXPECT_EQ(Ends.Host[0], 7);
  EXPECT_EQ(Ends.Host[1], SomePointer);
}

TEST(Merge, LeavesPointers) {
  TwoEndsTy<long> Ends;
  Ends.Merge->FixedWords.insert(8);
  Ends.Host[1] = 11, Ends.Device[1] = 22 << 8, Ends.Device[2] = 33,
  Ends.Device[900] = SomePointer;
  Ends.upload();
  EXPECT_TRUE(Ends.download().HasKeptPointer);
  EXPECT_EQ(Ends.Host[1], 11);
  EXPECT_EQ(Ends.Device[1], 22 << 8);
  EXPECT_EQ(Ends.Host[2], 33);
  EXPECT_EQ(Ends.Host[900], 0);
}
