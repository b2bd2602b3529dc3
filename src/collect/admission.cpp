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

/// Programs are hashed onto this many budgets, so that two seldom share one.
constexpr std::uint64_t program_budgets = 4095;
/// All programs together get this many shares, so a program gains little by changing its name.
constexpr double host_shares = 16;
constexpr double burst_seconds = 600;
constexpr int max_waiting = 64;
constexpr std::chrono::seconds max_wait(60);

/// A leaky bucket: the CPU seconds used, which drain at the configured share. Stored in the spool.
struct Debt {
  double seconds = 0;
  double as_of = 0;
};

/// Returns the remainder of the budget.
double add_debt(const File& file, std::uint64_t index, double share, double seconds) {
  const double now = wall_seconds();
  const auto offset = static_cast<off_t>(index * sizeof(Debt));
  Debt debt;
  if (pread(file.descriptor(), &debt, sizeof debt, offset) != sizeof debt) debt = {};
  debt = {std::max(0.0, debt.seconds - std::max(0.0, now - debt.as_of) * share) + seconds, now};
  // On a full disk the debt is forgotten.
  [[maybe_unused]] const ssize_t written = pwrite(file.descriptor(), &debt, sizeof debt, offset);
  return burst_seconds * share - debt.seconds;
}

}  // namespace

Admission::Admission(const Directory& spool, const CollectSettings& settings, const std::string& program)
    : budget_(1 + hash64(program) % program_budgets),
      share_(settings.cpu_percent / 100.0),
      cpu_at_start_(cpu_seconds_used()) {
  const Directory locks = spool.subdirectory("state");
  budgets_ = locks.open_or_create("budgets");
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
  flock(budgets_.descriptor(), LOCK_EX);
  const double left =
      std::min(add_debt(budgets_, budget_, share_, seconds), add_debt(budgets_, 0, host_shares * share_, seconds));
  flock(budgets_.descriptor(), LOCK_UN);
  return left;
}

}  // namespace inquest
