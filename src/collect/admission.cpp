#include "collect/admission.h"

#include <sys/file.h>
#include <unistd.h>

#include <algorithm>
#include <chrono>
#include <thread>

#include "base/hash.h"
#include "collect/host_facts.h"
#include "process/child_process.h"

namespace inquest {
namespace {

/// Programs are hashed onto this many budgets, so a program gains little by changing its name.
constexpr std::uint64_t budgets = 16;
constexpr double burst_seconds = 600;
constexpr int max_waiting = 64;
constexpr std::chrono::seconds max_wait(60);

/// A leaky bucket: the CPU seconds used, which drain at the configured share. Stored in the spool.
struct Debt {
  double seconds = 0;
  double as_of = 0;
};

}  // namespace

Admission::Admission(const Directory& spool, const CollectSettings& settings, const std::string& program)
    : share_(settings.cpu_percent / 100.0), cpu_at_start_(cpu_seconds_used()) {
  const Directory locks = spool.subdirectory("state");
  budget_ = locks.open_or_create(fmt::format("budget{}", hash64(program) % budgets));
  if (spend(0) <= 0) {
    refusal_ = "the program's crashes had used up their share of CPU time";
    return;
  }
  if (take_slot(locks, settings.analysers)) return;
  std::optional<File> queue_lock;
  for (int i = 0; i < max_waiting && !queue_lock; ++i) queue_lock = locks.try_lock(fmt::format("waiting{}", i));
  for (const auto end = std::chrono::steady_clock::now() + max_wait;
       queue_lock && std::chrono::steady_clock::now() < end;) {
    std::this_thread::sleep_for(std::chrono::milliseconds(50));
    if (take_slot(locks, settings.analysers)) return;
  }
  refusal_ = "too many crashes arrived at once";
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
  return burst_seconds * share_ - debt.seconds;
}

}  // namespace inquest
