// The JVM's thread dumps: jstack, `jcmd PID Thread.print` and `kill -QUIT`.
//
//   "one" #12 prio=5 os_prio=0 tid=0x00007efdec1312b0 nid=0x7ba1 waiting for monitor entry
//      java.lang.Thread.State: BLOCKED (on object monitor)
//       at Bank.debit(Bank.java:4)
//       - waiting to lock <0x000000069ec190e8> (a java.lang.Object)

#include "logs/crash_draft.h"

namespace inquest::dialects {
namespace {

std::optional<ThreadHeader> parse_header(std::string_view line) {
  const std::size_t name_end = line.rfind("\" ");
  if (!line.starts_with('"') || name_end == std::string_view::npos || name_end == 0) return std::nullopt;
  const std::string_view rest = line.substr(name_end + 2);
  // The second form is that of ThreadMXBean, in which servers serve their dumps.
  Scanner text(rest);
  if (!text.skip_past(" nid=") && !text.skip_past("Id=")) return std::nullopt;
  const auto id = take_thread_id(text);
  return id ? std::optional(ThreadHeader{id, line.substr(1, name_end - 1)}) : std::nullopt;
}

Marker state_marker(std::string_view state) {
  const Activity activity = state.starts_with("RUNNABLE")   ? Activity::running
                            : state.starts_with("BLOCKED")  ? Activity::lock
                            : contains(state, "(sleeping)") ? Activity::sleep
                                                            : Activity::condition;
  return {.kind = Marker::Kind::activity, .activity = activity, .is_timed = state.starts_with("TIMED_")};
}

std::optional<Marker> lock_marker(std::string_view line) {
  const auto address = Scanner(between(line, "<", '>')).address();
  if (!address) return std::nullopt;
  const std::string_view type = between(line, "(a ", ')');
  const auto is = [&](std::string_view start) { return line.starts_with(start); };
  // A thread also parks on a condition, a latch or a queue, which nobody owns.
  const bool is_wanted = is("- waiting to ") || (is("- parking ") && contains(type, "Lock$"));
  const Marker::Kind kind = is_wanted                        ? Marker::Kind::lock_wanted
                            : is("- locked ") || is("- <0x") ? Marker::Kind::lock_held
                                                             : Marker::Kind::lock_released;
  return Marker{.kind = kind, .reason = type.substr(type.rfind('.') + 1), .lock = *address};
}

std::optional<Marker> parse_marker(std::string_view line) {
  if (const auto state = field(line, "java.lang.Thread.State: ")) return state_marker(*state);
  if (line.starts_with("- ")) return lock_marker(line);
  if (line.starts_with("Full thread dump ")) return Marker{Marker::Kind::new_listing};
  // Without -l, only the JVM's own summary of a deadlock says who holds a java.util.concurrent lock.
  if (line.starts_with("Found one Java-level deadlock")) return Marker{Marker::Kind::prompt};
  if (line.starts_with("waiting for ownable synchronizer ") || line.starts_with("waiting to lock monitor "))
    return Marker{.kind = Marker::Kind::lock_named,
                  .lock = hex_after(line, contains(line, "(object ") ? "(object " : "synchronizer ").value_or(0)};
  if (line.starts_with("which is held by \""))
    return Marker{.kind = Marker::Kind::lock_owner, .reason = between(line, "\"", '"')};
  if (line.starts_with("Java stack information for the threads listed above")) return Marker{Marker::Kind::repeat};
  return std::nullopt;
}

}  // namespace

extern const Dialect jstack = {
    .name = "jstack",
    .family = java_family,
    .initials = "\"j-FJw",
    .parse_header = parse_header,
    .parse_marker = parse_marker,
    .parse_frame = parse_java_frame,
};

}  // namespace inquest::dialects
