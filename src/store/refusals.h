#pragma once

#include <cstdint>
#include <string>

#include "base/error.h"

namespace inquest {

// Error messages that all engines share.

[[noreturn]] inline void refuse_absent_store(const std::string& store) {
  fail("{}: there is no such database; make one with `inquest ingest` or `inquest import`, or name another with --db",
       store);
}

[[noreturn]] inline void refuse_absent_case(const std::string& store, const std::string& id) {
  fail("{}: there is no case {}", store, id);
}

inline void refuse_if_newer(const std::string& store, std::int64_t format, std::int64_t newest_known) {
  if (format <= newest_known) return;
  fail("{}: a newer inquest wrote it (format {}; this one reads up to {}); upgrade inquest", store, format,
       newest_known);
}

}  // namespace inquest
