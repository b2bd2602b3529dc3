#include "signature/accounts.h"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <utility>

#include "base/text.h"
#include "signature/runtime_frames.h"

namespace inquest {
namespace {

using namespace mechanisms;

bool is_wide(std::string_view mechanism) {
  return std::ranges::count(wide, mechanism) > 0;
}

/// The kernel's line gives the very instruction, where a trace may have only an interpreter's frames.
bool has_better_site(const Derived& other, const Derived& base) {
  const std::vector<Frame>& frames = other.crashing_frames();
  if (other.site.empty() || frames.empty() || RuntimeFrames::built_in().matches(frames.back())) return false;
  const std::vector<Frame>& own = base.crashing_frames();
  return base.site.empty() || (!own.empty() && own.front().is_interpreted() && !frames.front().is_interpreted());
}

void combine_verdicts(Derived& base, const Derived& other) {
  const bool takes_site = has_better_site(other, base) && is_local(base.mechanism) && is_wide(base.mechanism);
  if (takes_site) {
    base.site = other.site;
    base.site_module = other.site_module;
    base.identity = other.identity;
    if (!base.threads.empty())
      base.threads.front().frames.insert(base.threads.front().frames.begin(), other.crashing_frames().begin(),
                                         other.crashing_frames().end());
  }
  const bool is_narrower =
      base.mechanism == unknown ||
      (is_wide(base.mechanism) && (other.confidence > base.confidence || other.mechanism == wild_jump) &&
       base.confidence == Confidence::low);
  if (is_narrower) {
    base.mechanism = other.mechanism;
    base.confidence = other.confidence;
    std::erase_if(base.evidence,
                  [](const std::string& sentence) { return sentence.starts_with("The log does not give"); });
  }
  if (is_narrower && !is_local(base.mechanism)) {
    base.site = base.site_module = "";
    base.identity = other.identity;
  }
  for (const std::string& sentence : other.evidence) {
    const bool is_outdone =
        sentence.starts_with("The log does not") || (!is_narrower && !takes_site && !sentence.starts_with("Line "));
    if (!is_outdone && std::ranges::count(base.evidence, sentence) == 0) base.evidence.push_back(sentence);
  }
}

void combine_facts(Derived& base, Derived& other, TextAccount& account, const TextAccount& others) {
  if (!other.program.empty() && (base.program.empty() || (account.is_program_guessed && !others.is_program_guessed))) {
    base.program = other.program;
    account.is_program_guessed = others.is_program_guessed;
  }
  if (base.signal.empty()) base.signal = other.signal;
  if (base.signal == other.signal && !base.fault_address) {
    base.fault_address = other.fault_address;
    if (base.signal_code.empty()) base.signal_code = other.signal_code;
  }
  if (base.message.empty()) base.message = other.message;
  if (!base.pid) base.pid = other.pid;
  if (!base.threads.empty() && !other.threads.empty() && base.threads.front().id == 0)
    base.threads.front().id = other.threads.front().id;
  if (base.modules.size() < other.modules.size()) base.modules = std::move(other.modules);
  base.measurements.merge(other.measurements);
  for (const std::string& reporter : others.reporters) {
    if (std::ranges::count(account.reporters, reporter) == 0) account.reporters.push_back(reporter);
  }
  base.measurements[std::string(reporter_trait)] = join(account.reporters, ", ");
  account.is_seen_from_outside = account.is_seen_from_outside && others.is_seen_from_outside;
  account.may_have_survived = account.may_have_survived && others.may_have_survived;
  if (!account.may_have_survived) std::erase(base.evidence, "The log does not show whether the process went on.");
  if (!account.writer_pid) account.writer_pid = others.writer_pid;
  if (!account.thread_pointer) account.thread_pointer = others.thread_pointer;
}

}  // namespace

std::string summarise_account(const Derived& derived) {
  constexpr auto deeds = std::to_array<std::pair<std::string_view, std::string_view>>({
      {null_dereference, "accessed memory through a null pointer"},
      {null_call, "called a null pointer"},
      {wild_call, "called something that is not code"},
      {wild_jump, "jumped to something that is not code"},
      {return_address_overwritten, "had its return address overwritten"},
      {wild_pointer, "accessed memory that does not allow it"},
      {use_after_free, "used an object that had been freed"},
      {misaligned_access, "used a misaligned pointer"},
      {stack_overflow, "ran out of stack"},
      {truncated_mapping, "accessed a mapped file past its end"},
      {mechanisms::abort, "aborted"},
      {assertion, "failed a check"},
      {uncaught_exception, "threw an exception that was not caught"},
      {heap_corruption, "freed a block wrongly, or met a damaged heap"},
      {stack_smash, "overflowed a buffer on its stack"},
      {division_by_zero, "divided by zero"},
      {illegal_instruction, "ran an illegal instruction or a trap"},
      {external_signal, "was killed by a signal from outside"},
      {deadlock, "had every thread blocked"},
      {out_of_memory, "ran out of memory"},
      {panic, "panicked"},
      {buffer_overflow, "went past the bounds of a buffer"},
  });
  const auto* deed = std::ranges::find_if(deeds, [&](const auto& one) { return one.first == derived.mechanism; });
  const bool is_line = derived.account && derived.account->has_site_from_message && contains(derived.site, ":") &&
                       !contains(derived.site, "::");
  const std::string subject = derived.site.empty() ? "The process"
                              : is_line            ? "The code at " + derived.site
                                                   : derived.site;
  if (derived.mechanism == wild_pointer && derived.confidence == Confidence::low)
    return fmt::format("{} got {}, at an address that the log does not give.", subject, derived.signal);
  return fmt::format("{} {}.", subject, deed != deeds.end() ? deed->second : "crashed, and the log does not show how");
}

int detail_of(const Derived& derived) {
  constexpr int max_counted = 100;
  int frames = 0;
  for (const Frame& frame : derived.crashing_frames())
    frames += 1 + (frame.function.empty() ? 0 : 1) + (frame.line == 0 ? 0 : 1);
  const bool has_own_site = !derived.site.empty() && derived.crashing_frames().size() > 1;
  // A program's own report knows why it died, where a trace by another knows only where.
  return (derived.message.empty() ? 0 : 2 * max_counted) + (has_own_site ? 4 * max_counted : 0) +
         std::min(frames, max_counted) +
         static_cast<int>(std::min<std::size_t>(
             derived.evidence.size() + derived.threads.size() + derived.message.size() / 16, max_counted / 2));
}

Derived combine_accounts(Derived earlier, Derived later) {
  const TextAccount first = earlier.account.value_or(TextAccount());
  const bool is_reread = later.account && std::ranges::all_of(later.account->reporters, [&](const std::string& name) {
                           return std::ranges::count(first.reporters, name) > 0;
                         });
  if (detail_of(later) > detail_of(earlier)) std::swap(earlier, later);
  Derived base = std::move(earlier);
  TextAccount account = base.account.value_or(TextAccount());
  const TextAccount others = later.account.value_or(TextAccount());
  // A second copy by the same reporter, or the first part of one, has no other verdict to give.
  if (!is_reread || account.reporters != others.reporters) combine_verdicts(base, later);
  if (!later.message.empty() && base.message.empty() && !is_wide(later.mechanism) && is_wide(base.mechanism)) {
    base.mechanism = later.mechanism;
    base.confidence = later.confidence;
    base.identity.check = later.identity.check;
  }
  combine_facts(base, later, account, others);
  account.first_line = first.first_line;
  account.stamped_lines = first.stamped_lines;
  account.last_line = std::max(account.last_line, others.last_line);
  base.account = std::move(account);
  base.summary = summarise_account(base);
  return base;
}

}  // namespace inquest
