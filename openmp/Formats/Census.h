//===- Census.h -------------------------------------------------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
//
// The census: a folder in which each process tells omp-sync that the runtime is
// in play, which sites it has met and what it has reported. Its size is bounded
// by the number of sites. The format is private to a release.
//
//===----------------------------------------------------------------------===//

#ifndef OMPSYNC_FORMATS_CENSUS_H
#define OMPSYNC_FORMATS_CENSUS_H

#include "Formats/CensusFolder.h"
#include "Formats/Cures.h"
#include "Formats/Log.h"
#include "Support/Symbolizer.h"

#include <map>
#include <vector>

namespace llvm::omp::target::force_sync {

struct SiteRecordTy {
  /// Selects this site and no other.
  std::string Selector;
  std::string File, Function, Module;
  unsigned Line = 0, Column = 0;
  bool IsNowait = false, IsCall = false;
  /// Whether it was met on the program's own runtime.
  bool IsOwnRuntime = false;

  /// The call stacks that a check saw it under, each from its nearest caller.
  std::vector<std::vector<FrameTy>> Callers;

  bool isKnown() const { return Line != 0; }

  /// A search's journal holds sites in this form too.
  static SiteRecordTy fromJSON(const json::Object &Object);
  json::Object toJSON() const;
};

class CensusWriterTy {
public:
  /// Opens this process's file if omp-sync has asked for one.
  CensusWriterTy(const ProcessTy &Process, StringRef Folder);
  bool isOpen() const { return File.isOpen(); }
  bool wantsLines() const { return WantsLines; }
  bool wantsControl() const { return WantsControl; }

  void noteStart(bool CanForceNowait, bool IsOwn);
  void noteObstacle(StringRef Reason);
  /// Async-signal-safe.
  void noteLibompCrash();
  void noteDevices(int Count);
  void noteSite(const LocationTy &Location, CodeAddressTy Address, bool IsCall,
                bool IsNowait);
  void noteCallers(const LocationTy &Site, ArrayRef<FrameTy> Callers);
  void noteDelay(uint64_t Milliseconds);
  void noteUnchecked(StringRef Reason);
  /// With \p IsOfRuntime, it is no loss but what this runtime never offers.
  void noteGap(StringRef Gap, bool IsOfRuntime = false);
  /// A later call replaces an earlier. \p GapIfLast counts if none follows.
  void noteProgress(const CheckCountsTy &Counts, StringRef GapIfLast);
  /// A later call replaces an earlier.
  void noteReplays(const ReplayCountsTy &Counts);
  /// A later record of one finding replaces an earlier.
  void write(const FindingRecordTy &Finding, bool IsShown);
  void write(const CureRecordTy &Cure);
  /// \p Text says where a cure could not be applied, and why.
  void noteCureLeftOut(StringRef Text);
  /// This statement of the host has used the bytes of the probe with this
  /// number.
  void noteHostLine(uint64_t Probe, const SideTy &Statement);
  void write(const ReportRecordTy &Report) { Report.writeTo(File); }

private:
  JSONLinesFileTy File;
  bool WantsLines = false, WantsControl = false, IsOwnRuntime = false;
};

/// What all the processes of one run have written.
struct CensusTy {
  static CensusTy read(StringRef Folder);

  /// Those with a nowait first, then in the order of the source.
  std::vector<SiteRecordTy> Sites;
  uint64_t DelayMs = 0, NumProcesses = 0;
  bool HasStarted = false, HasDeviceWork = false;
  bool HasProcessWithoutDevice = false, HasUnpatchedLibomp = false;
  /// The file name of an OpenMP runtime that was left alone.
  std::string ForeignRuntime;
  /// Why the mode was not fully in force in some process.
  std::string Obstacle;
  /// Whether a process died inside the program's own libomp.
  bool HasLibompCrash = false;

  /// The text of the first report, and whether any was of a timeout.
  std::string Report;
  bool HasTimeout = false;

  /// Of a check. Those of all processes with the same call stacks are one.
  std::vector<FindingRecordTy> Findings;
  CoverageTy Coverage;
  bool HasChecked = false;
  /// Each cure that has changed something is here once, the lightest first.
  std::vector<CureRecordTy> Cures;
  std::vector<std::string> CuresLeftOut;
  /// These are for a run with probes, by the number of each.
  std::map<uint64_t, SideTy> HostLines;
  /// Why some process has stopped writing its census.
  std::error_code WriteFailure;
  /// Why a process could not be checked.
  std::string Unchecked;
};

} // namespace llvm::omp::target::force_sync

#endif // OMPSYNC_FORMATS_CENSUS_H
