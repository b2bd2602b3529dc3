#include "runtime/runtimes.h"

#include "runtime/cxx/itanium.h"
#include "runtime/cxx/msvc.h"
#include "runtime/heap/glibc_malloc.h"
#include "runtime/heap/listed_allocator.h"
#include "runtime/heap/unread_allocator.h"
#include "runtime/libc/glibc.h"

namespace inquest {
namespace {

/// Each implementation has a function that returns null unless the process has that runtime. The first one wins.
template <typename Interface, typename Detector, typename... Arguments>
std::unique_ptr<Interface> first_detected(std::initializer_list<Detector> detectors, Arguments&... arguments) {
  for (const auto detect : detectors) {
    if (auto found = detect(arguments...)) return found;
  }
  return std::make_unique<Interface>();
}

}  // namespace

Runtimes identify_runtimes(ProcessImage& image, const Registers& registers) {
  // The GNU runtimes come last in each list. They are assumed for any Linux process, because a static or stripped
  // program does not name its runtimes; that is safe only because each checks every layout before it believes it.
  Runtimes runtimes;
  runtimes.libc = first_detected<Libc>({detect_glibc}, image);
  runtimes.allocator = first_detected<Allocator>(
      {detect_jemalloc, detect_tcmalloc, detect_mimalloc, detect_unread_allocator, detect_glibc_malloc}, image,
      registers);
  runtimes.cxx = first_detected<CxxAbi>({detect_msvc, detect_itanium}, image, *runtimes.libc);
  return runtimes;
}

}  // namespace inquest
