#include "collect/admission.h"

#include <sys/file.h>
#include <unistd.h>

#include <algorithm>
#include <chrono>
#include <thread>

#include "base/hash.h"
#include "collect/child.h"
#include "collect/host_facts.h"

namespace inquest {
namespace {

/// Programs share this many budgets, so that one which keeps changing its name gains little.
constexpr std::uint64_t budgets = 16;
constexpr double saved_up_seconds = 600;
constexpr int max_waiting = 64;
constexpr std::chrono::seconds max_wait(60);

struct Debt {
  double seconds = 0;
  double as_of = 0;
};

}  // namespace

Admission::Admission(const Directory& spool, const CollectSettings& settings, const std::string& program)
    : share_(settings.cpu_percent / 100.0), cpu_at_start_(cpu_seconds_used()) {
  const Directory locks = spool.subfolder("state");
  budget_ = locks.open_or_create(fmt::format("budget{}", hash64(program) % budgets));
  if (spend(0) <= 0) {
    refusal_ = "the program's crashes had used up their share of CPU time";
    return;
  }
  if (take_slot(locks, settings.analysers)) return;
  std::optional<File> place;
  for (int i = 0; i < max_waiting && !place; ++i) place = locks.try_lock(fmt::format("waiting{}", i));
  for (const auto end = std::chrono::steady_clock::now() + max_wait; place && std::chrono::steady_clock::now() < end;) {
    std::this_thread::sleep_for(std::chrono::milliseconds(50));
    if (take_slot(locks, settings.analysers)) return;
  }
  refusal_ = "too many crashes came at once";
}

Admission::~Admission() {
  if (refusal_.empty()) spend(cpu_seconds_used() - cpu_at_start_);
}

bool Admission::take_slot(const Directory& locks, int slots) {
  for (slot_ = 0; slot_ < slots; ++slot_) {
    slot_lock_ = locks.try_lock(fmt::format("slot{}", slot_));
    if (slot_lock_) return true;
  }
  return false;
}

double Admission::spend(double seconds) const noexcept {
  const double now = wall_seconds();
  flock(budget_.descriptor(), LOCK_EX);
  Debt debt;
  if (pread(budget_.descriptor(), &debt, sizeof debt, 0) != sizeof debt) debt = {};
  debt = {std::max(0.0, debt.seconds - std::max(0.0, now - debt.as_of) * share_) + seconds, now};
  write_at_start(budget_, writable_bytes(debt));
  flock(budget_.descriptor(), LOCK_UN);
  return saved_up_seconds * share_ - debt.seconds;
}

}  // namespace inquest
