#pragma once

#include <map>

#include "app/repeated_warnings.h"
#include "app/stacks.h"
#include "dump/live/job.h"
#include "dump/live/kernel_waits.h"

namespace inquest {

/// Samples live processes.
class LiveSampler {
 public:
  /// The arguments must outlive this object.
  LiveSampler(const StacksOptions& options, BinaryCache& binaries, const RuntimeFrames& runtime)
      : options_(options), binaries_(binaries), runtime_(runtime) {}

  /// Takes the samples that the options ask for, and adds each process as it was in the last.
  void add_processes(ThreadTable& table, std::vector<FailedInput>& failed, RepeatedWarnings& warnings);

 private:
  ProcessRow read(const JobMember& member, KernelWaits& kernel, ThreadTable& table, Warnings& warnings);
  BinaryCache& binaries_of(ThreadId pid);

  const StacksOptions& options_;
  BinaryCache& binaries_;
  const RuntimeFrames& runtime_;
  std::map<ThreadId, BinaryCache> own_binaries_;
};

}  // namespace inquest
