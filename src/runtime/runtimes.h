#pragma once

#include <memory>

#include "dump/process_image.h"
#include "runtime/cxx/cxx_abi.h"
#include "runtime/heap/allocator.h"
#include "runtime/libc/libc.h"

namespace inquest {

/// The runtimes of one process. None is ever null: where inquest knows no implementation, it is the interface's own
/// class, which answers "unknown" to everything.
struct Runtimes {
  std::unique_ptr<Libc> libc;
  std::unique_ptr<Allocator> allocator;
  std::unique_ptr<CxxAbi> cxx;
};

/// The allocator is seen from the thread that has these registers. The image must outlive the result.
Runtimes identify_runtimes(ProcessImage& image, const Registers& registers = {});

}  // namespace inquest
