#pragma once

#include <optional>
#include <string>

#include "collect/directory.h"
#include "collect/settings.h"

namespace inquest {

/// Keeps a crash loop from overloading the host: few analyses run at once, and each program has a budget of CPU time.
class Admission {
 public:
  /// Waits for a slot, unless too many are waiting already.
  Admission(const Directory& spool, const CollectSettings& settings, const std::string& program);
  Admission(const Admission&) = delete;
  Admission& operator=(const Admission&) = delete;
  /// Charges the CPU time used since construction to the program's budget.
  ~Admission();

  /// Why the crash may only be counted; empty if it may be analysed.
  const std::string& refusal() const { return refusal_; }
  int slot() const { return slot_; }

 private:
  /// Takes `seconds` from the program's budget and the host's, and returns the smaller remainder.
  double spend(double seconds) const noexcept;
  bool take_slot(const Directory& locks, int slots);

  File budgets_;
  /// The program's place in that file. The host's is 0.
  std::uint64_t budget_;
  double share_;
  double cpu_at_start_;
  std::optional<File> slot_lock_;
  int slot_ = 0;
  std::string refusal_;
};

}  // namespace inquest
