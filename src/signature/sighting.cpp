#include "signature/sighting.h"

#include <fmt/core.h>

#include <algorithm>

#include "base/hash.h"
#include "base/text.h"
#include "signature/accounts.h"
#include "signature/function_name.h"

namespace inquest {
namespace {

constexpr int page_bits = 12;
/// In seconds: between two lines that one death causes, and between a death and the end of its dump.
constexpr Time same_moment = 2, same_death = 10, time_to_dump = 600;
/// Containers reuse the lowest pids all the time.
constexpr std::int64_t lowest_telling_pid = 1000;

/// Fixed addresses are those of a program that is not position-independent, of Go's heap, and of a run under gdb.
bool is_random(Address address) {
  // Many AArch64 kernels give a process 39 bits of address.
  if (address >> 32 == 0x55 || address >> 32 == 0x7f) return address >> 20 != 0x55555 && address >> 28 != 0x7ff;
  return address >> 40 != 0 && address >> 48 == 0 && address >> 28 != 0x55555 && address >> 28 != 0x7ffff;
}

std::vector<Address> code_pages_of(const Derived& derived) {
  constexpr std::size_t max_pages = 24;
  const std::vector<Frame>& frames = derived.crashing_frames();
  std::vector<Address> pages;
  const auto add = [&](const Frame& frame) {
    const Address address = frame.address.value_or(0);
    if (is_random(address) && pages.size() < max_pages && std::ranges::count(pages, address >> page_bits) == 0)
      pages.push_back(address >> page_bits);
  };
  if (frames.empty()) return pages;
  add(frames.front());
  if (const auto site = std::ranges::find(frames, derived.site, bare_label); site != frames.end()) add(*site);
  add(frames.back());
  std::ranges::for_each(frames, add);
  return pages;
}

template <typename T>
bool differ(const T& one, const T& other) {
  return one != T() && other != T() && one != other;
}

template <typename T>
bool agree(const T& one, const T& other) {
  return one != T() && one == other;
}

bool one_starts_the_other(std::string_view one, std::string_view other) {
  return one.starts_with(other) || other.starts_with(one);
}

class SightingPair {
 public:
  /// If only one is from a log, it is `a_`.
  SightingPair(const Sighting& one, const Sighting& other)
      : a_(one.account ? one : other),
        b_(one.account ? other : one),
        text_a_(a_.account ? *a_.account : none()),
        text_b_(b_.account ? *b_.account : none()) {}

  bool are_distinct() const {
    if (!a_.account) return a_.id != b_.id;
    if (differ(short_host(a_), short_host(b_)) || gap() > time_to_dump || have_other_addresses()) return true;
    if (have_one_reporter()) return are_distinct_for_one_reporter();
    const bool is_survivable = text_a_.may_have_survived || text_b_.may_have_survived;
    if (is_survivable && a_.has_stack && b_.has_stack && differ(a_.site, b_.site) && !messages_agree()) return true;
    // The kernel and systemd-coredump give a contained process the pid that it has on the host.
    return have_other_pids() &&
           !(addresses_agree() && is_near(6 * same_death) && (is_from_host(a_) || is_from_host(b_)));
  }

  int likeness() const {
    if (a_.id == b_.id || is_reread() || is_repeat()) return 5;
    const bool pid_is_telling =
        std::max(a_.pid, a_.thread) >= lowest_telling_pid || std::max(b_.pid, b_.thread) >= lowest_telling_pid;
    if (pids_agree() &&
        (addresses_agree() || (programs_may_agree() && (is_near(pid_is_telling ? seconds_per_day : same_death) ||
                                                        (pid_is_telling && (!a_.time || !b_.time))))))
      return 4;
    if (addresses_agree()) return 3;
    if (have_one_reporter())
      return agree(text_a_.stamped_lines, text_b_.stamped_lines) ||
                     (agree(text_a_.writer_pid, text_b_.writer_pid) && gap())
                 ? 3
                 : 0;
    if (!programs_may_agree()) return 0;
    const bool look_alike =
        agree(a_.site, b_.site) || messages_agree() ||
        (a_.site.empty() && a_.mechanism == b_.mechanism && !b_.account && !differ(a_.message, b_.message));
    if (look_alike && is_near(gap() ? same_death : time_to_dump)) return 2;
    return is_witnessed() ? 1 : 0;
  }

  /// The seconds between the two, by whatever times they have.
  std::optional<Time> distance() const {
    if (const auto exact = gap()) return exact;
    if (!a_.time || !b_.time) return std::nullopt;
    return std::max<Time>(
        {0, *a_.time - text_b_.latest_time.value_or(*b_.time), *b_.time - text_a_.latest_time.value_or(*a_.time)});
  }

 private:
  static const TextAccount& none() {
    static const TextAccount empty;
    return empty;
  }
  static std::string_view short_host(const Sighting& one) {
    const std::string_view host = one.host;
    return host.empty() || is_digit(host.front()) ? host : host.substr(0, host.find('.'));
  }
  static bool is_from_host(const Sighting& one) {
    return one.account &&
           (one.account->is_seen_from_outside || std::ranges::count(one.account->reporters, "systemd-coredump") > 0);
  }

  /// Only between exact times. One without a zone may be off by a zone's offset.
  std::optional<Time> gap() const {
    constexpr Time step = Time{15} * 60, max_offset = Time{14} * 3600;
    if (!a_.time || !b_.time || !a_.is_time_exact || !b_.is_time_exact) return std::nullopt;
    const Time apart = std::abs(*a_.time - *b_.time);
    const bool may_shift =
        text_a_.is_time_local != text_b_.is_time_local && apart <= max_offset && (pids_agree() || addresses_agree());
    return may_shift ? std::min(apart % step, step - apart % step) : apart;
  }
  bool is_near(Time seconds) const { return distance() && distance() <= seconds; }

  bool have_one_reporter() const {
    return std::ranges::find_first_of(text_a_.reporters, text_b_.reporters) != text_a_.reporters.end();
  }
  bool is_reread() const {
    return b_.account && a_.path == b_.path && text_a_.first_line == text_b_.first_line && have_one_reporter();
  }
  bool is_repeat() const {
    return text_a_.is_printed_repeatedly && text_b_.is_printed_repeatedly &&
           agree(a_.thread_pointer, b_.thread_pointer);
  }

  bool pids_agree() const {
    const std::int64_t writer_a = text_a_.writer_pid.value_or(0), writer_b = text_b_.writer_pid.value_or(0);
    const auto is_of = [](std::int64_t id, const Sighting& one) { return agree(id, one.pid) || agree(id, one.thread); };
    return is_of(a_.pid, b_) || is_of(a_.thread, b_) || is_of(writer_a, b_) || is_of(writer_b, a_);
  }
  /// Only the kernel's line has a thread without its process.
  bool have_other_pids() const {
    const auto is_bare_thread = [](const Sighting& one) { return one.pid == 0 && is_from_host(one); };
    return differ(a_.pid, b_.pid) ||
           ((is_bare_thread(a_) || is_bare_thread(b_)) && differ(a_.thread, b_.thread) && a_.pid + b_.pid != 0);
  }
  bool pages_agree() const { return std::ranges::find_first_of(a_.code_pages, b_.code_pages) != a_.code_pages.end(); }
  /// On AArch64 the thread pointer is a little past pthread_t.
  bool threads_agree() const { return a_.thread_pointer != 0 && a_.thread_pointer - b_.thread_pointer + 4096 < 8192; }
  bool addresses_agree() const { return pages_agree() || threads_agree(); }
  bool have_other_addresses() const {
    const bool are_comparable = !b_.account || (a_.has_stack && b_.has_stack) || have_one_reporter();
    const bool have_other_pages = !a_.code_pages.empty() && !b_.code_pages.empty() && are_comparable;
    return (have_other_pages || differ(a_.thread_pointer, b_.thread_pointer)) && !addresses_agree();
  }
  /// The kernel cuts a name to 15 characters.
  bool programs_may_agree() const {
    return text_a_.is_program_guessed || text_b_.is_program_guessed || one_starts_the_other(a_.program, b_.program);
  }
  bool messages_agree() const {
    constexpr std::size_t min_size = 8;
    return a_.message.size() >= min_size && b_.message.size() >= min_size &&
           (contains(a_.message, b_.message) || contains(b_.message, a_.message));
  }

  bool are_distinct_for_one_reporter() const {
    if (is_repeat()) return false;
    if (differ(a_.pid, b_.pid) || differ(a_.thread, b_.thread) || differ(text_a_.writer_pid, text_b_.writer_pid))
      return true;
    // A log that was read while it was being written may have ended within a line.
    const auto whole = [](const TextAccount& text) {
      return std::string_view(text.outline).substr(0, saturating_sub(text.outline.size(), 2));
    };
    const bool is_same_report =
        text_a_.reporters != text_b_.reporters ||
        (one_starts_the_other(whole(text_a_), whole(text_b_)) && one_starts_the_other(a_.message, b_.message));
    if (!is_same_report || gap() > (a_.has_stack == b_.has_stack ? same_moment : time_to_dump)) return true;
    return a_.path == b_.path && !is_reread() &&
           !(gap() && (pids_agree() || agree(text_a_.writer_pid, text_b_.writer_pid)));
  }

  /// The kernel or a supervisor saw a death by the same signal at that moment, or on the next lines of the same log.
  bool is_witnessed() const {
    constexpr std::uint64_t max_lines = 40;
    if (!text_a_.is_seen_from_outside && !text_b_.is_seen_from_outside) return false;
    const auto signal_of = [](const Sighting& one) {
      return one.signal.empty() && one.mechanism != mechanisms::unknown ? "SIGABRT" : one.signal;
    };
    // A handler may end with abort, whatever it caught.
    if (differ(signal_of(a_), signal_of(b_)) &&
        !((a_.signal == "SIGABRT" && b_.has_stack) || (b_.signal == "SIGABRT" && a_.has_stack)) &&
        !(a_.signal == "SIGTRAP" && b_.signal.empty()) && !(b_.signal == "SIGTRAP" && a_.signal.empty()))
      return false;
    const bool is_next_in_log = b_.account && a_.path == b_.path &&
                                text_a_.first_line <= text_b_.last_line + max_lines &&
                                text_b_.first_line <= text_a_.last_line + max_lines;
    if (gap()) return gap() <= same_death;
    return is_next_in_log || (!b_.account && is_near(same_death));
  }

  const Sighting& a_;
  const Sighting& b_;
  const TextAccount& text_a_;
  const TextAccount& text_b_;
};

std::string pid_mark(std::int64_t pid) {
  return fmt::format("pid {}", pid);
}

std::string time_mark(Time time) {
  return fmt::format("time {}", time / time_to_dump);
}

std::vector<std::string> common_marks(const Sighting& sighting, std::size_t pages) {
  const TextAccount account = sighting.account.value_or(TextAccount());
  std::vector<std::string> marks;
  for (const std::int64_t pid : {sighting.pid, sighting.thread, account.writer_pid.value_or(0)}) {
    if (pid >= lowest_telling_pid) marks.push_back(pid_mark(pid));
  }
  for (const Address page : std::span(sighting.code_pages).first(std::min(pages, sighting.code_pages.size())))
    marks.push_back(fmt::format("page {:x}", page));
  if (sighting.thread_pointer != 0) marks.push_back(fmt::format("page {:x}", sighting.thread_pointer >> page_bits));
  if (sighting.account)
    marks.push_back(fmt::format("line {:x}", hash64(fmt::format("{} {}", account.first_line, sighting.path))));
  if (!account.stamped_lines.empty()) marks.push_back("line " + account.stamped_lines);
  for (const auto time : {sighting.time, account.latest_time}) {
    if (time) marks.push_back(time_mark(*time));
  }
  return marks;
}

std::vector<std::string> distinct(std::vector<std::string> marks) {
  std::ranges::sort(marks);
  marks.erase(std::ranges::unique(marks).begin(), marks.end());
  return marks;
}

}  // namespace

Sighting sighting_of(const std::string& id, const Circumstances& circumstances, const Derived& derived,
                     const DumpedProcess& dump) {
  constexpr std::size_t max_text_size = 200;
  const auto host = circumstances.labels.find("host");
  const Address thread_pointer = derived.account ? derived.account->thread_pointer.value_or(0) : dump.thread_pointer;
  const ThreadId thread = derived.threads.empty() ? 0 : derived.threads.front().id;
  // A goroutine's number, a debugger's own, or a pthread_t is no thread id.
  const bool is_system_id = !derived.account ||
                            (thread >= lowest_telling_pid && thread <= INT32_MAX &&
                             std::ranges::count(derived.account->reporters, "Go") == 0) ||
                            derived.account->is_seen_from_outside;
  return {.id = id,
          .holder = id,
          .account = derived.account,
          .detail = detail_of(derived),
          .path = circumstances.path,
          .host = host != circumstances.labels.end() ? host->second : "",
          .time = circumstances.time,
          .is_time_exact = circumstances.time_source == TimeSource::label,
          .pid = derived.pid.value_or(dump.pid),
          .thread = is_system_id ? thread : 0,
          .thread_pointer = is_random(thread_pointer) ? thread_pointer : 0,
          .program = derived.program,
          .signal = derived.signal,
          .mechanism = derived.mechanism,
          .site = derived.site.substr(0, max_text_size),
          .message = derived.message.substr(saturating_sub(derived.message.size(), 4 * max_text_size)),
          .has_stack = derived.crashing_frames().size() > 1,
          .code_pages = code_pages_of(derived)};
}

bool are_distinct(const Sighting& one, const Sighting& other) {
  return one.id != other.id && SightingPair(one, other).are_distinct();
}

std::int64_t likeness(const Sighting& one, const Sighting& other) {
  constexpr Time far = Time{1} << 32;
  const SightingPair pair(one, other);
  const int strength = pair.likeness();
  return strength == 0 ? 0 : strength * 2 * far - std::min(pair.distance().value_or(far), far);
}

std::vector<std::string> marks_of(const Sighting& sighting) {
  constexpr std::size_t filed_pages = 3;
  return distinct(common_marks(sighting, filed_pages));
}

std::vector<std::string> marks_to_look_up(const Sighting& sighting) {
  std::vector<std::string> marks = common_marks(sighting, SIZE_MAX);
  for (const auto time : {sighting.time, sighting.account ? sighting.account->latest_time : std::nullopt}) {
    if (time) marks.insert(marks.end(), {time_mark(*time - time_to_dump), time_mark(*time + time_to_dump)});
  }
  return distinct(std::move(marks));
}

}  // namespace inquest
