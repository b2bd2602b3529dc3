#include "model/wait.h"

#include <fmt/core.h>
#include <array>

#include "base/scanner.h"
#include "base/text.h"

namespace inquest {
namespace {

struct KindWords {
  std::string_view name;
  std::string_view noun;
};

constexpr auto kind_words = std::to_array<KindWords>({
    {"mutex", "mutex"},
    {"rwlock", "rwlock"},
    {"join", "the end of a thread"},
    {"static-guard", "the guard of the static variable"},
    {"once", "pthread_once"},
    {"stdio", "the stdio lock"},
    {"loader", "the loader's lock"},
    {"malloc", "malloc's lock"},
    {"libc-lock", "the C library's lock"},
    {"gil", "the GIL"},
    {"python-rlock", "Python RLock"},
    {"ownerless-lock", "lock"},
    {"spin-lock", "spin lock"},
    {"barrier", "barrier"},
    {"future", "future"},
    {"condition", "condition"},
    {"file-lock", "the lock on"},
    {"pipe", "pipe"},
    {"socket", "socket"},
    {"child", "a child process to end"},
    {"send", ""},
    {"receive", ""},
    {"collective", "the other ranks"},
    {"requests", "pending operations"},
});

std::string message_in_words(const Wait& wait) {
  const std::string rank = wait.peer ? fmt::format("rank {}", *wait.peer) : "another rank";
  const std::string message = wait.tag ? fmt::format("message with tag {}", *wait.tag) : "message";
  return wait.kind == Wait::Kind::send ? fmt::format("{} to receive its {}", rank, message)
                                       : fmt::format("a {} from {}", message, rank);
}

}  // namespace

std::string_view wait_kind_name(Wait::Kind kind) {
  return kind_words.at(static_cast<std::size_t>(kind)).name;
}

std::string call_in_words(const Wait& wait) {
  return wait.name.empty() || wait.name == world_communicator ? wait.label : wait.label + " on " + wait.name;
}

std::string wait_target(const Wait& wait) {
  using enum Wait::Kind;
  const std::string_view noun = kind_words.at(static_cast<std::size_t>(wait.kind)).noun;
  if (wait.kind == join && wait.owner != 0) return fmt::format("the end of thread {}", wait.owner);
  if (wait.kind == child && wait.processes.size() == 1) return fmt::format("the end of process {}", wait.processes[0]);
  if (wait.kind == join || wait.kind == child || wait.kind == gil || wait.kind == loader) return std::string(noun);
  if (wait.is_between_ranks()) {
    return fmt::format("{} in {}", noun.empty() ? message_in_words(wait) : noun, call_in_words(wait));
  }
  const std::string_view what = wait.label.empty() ? noun : wait.label;
  if (wait.name.empty() && wait.address == 0) return fmt::format("an unnamed {}", what);
  if (Scanner name(wait.name); wait.kind == guard && name.skip("guard variable for "))
    return fmt::format("{} {}", what, name.rest());
  return fmt::format("{} {}", what, wait.name.empty() ? hex(wait.address) : wait.name);
}

}  // namespace inquest
