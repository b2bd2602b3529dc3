#pragma once

#include <cstdint>
#include <optional>
#include <string>

#include "dump/process_image.h"

namespace inquest {

// These read glibc's private state through its exported symbols, so they need no debug information.
// Each checks the layout before believing it.

/// What assert(), malloc or the stack protector printed before aborting; else empty.
std::string read_abort_message(ProcessImage& image);

/// The CPU that a thread last ran on, from its restartable-sequence area.
std::optional<std::int64_t> read_last_cpu(ProcessImage& image, const Registers& registers);

struct CpuModel {
  std::string_view vendor;
  std::int64_t family = 0;
  std::int64_t model = 0;
  std::int64_t stepping = 0;
};

/// What the loader learnt from CPUID.
std::optional<CpuModel> read_cpu_model(ProcessImage& image);

}  // namespace inquest
