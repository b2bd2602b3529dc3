#include "dump/core/initial_stack.h"

#include <algorithm>

#include "arch/architecture.h"
#include "base/text.h"

namespace inquest {
namespace {

constexpr std::size_t max_pointers = 100'000;

}  // namespace

InitialStack::InitialStack(const Process& process, Memory& memory)
    : process_(process), memory_(memory), word_size_(process.architecture->pointer_size) {}

std::optional<std::uint64_t> InitialStack::word(Address address) const {
  std::uint64_t value = 0;
  const ReadStatus status = memory_.read(address, writable_bytes(value).first(word_size_));
  return status == ReadStatus::ok ? std::optional(value) : std::nullopt;
}

std::optional<Address> InitialStack::auxiliary_vector() const {
  constexpr std::uint64_t reach = 16 << 10;
  constexpr std::uint64_t max_key = 255;
  const auto random = process_.auxiliary_value(auxv::random_bytes);
  if (!random || *random < reach) return std::nullopt;
  for (Address at = *random / word_size_ * word_size_; at > *random - reach; at -= word_size_) {
    if (word(at) != auxv::random_bytes || word(at + word_size_) != random) continue;
    const auto is_key = [&](Address slot) { return word(slot).value_or(0) - 1 < max_key; };
    while (at > *random - reach && is_key(at - 2 * word_size_)) at -= 2 * word_size_;
    return at;
  }
  return std::nullopt;
}

std::optional<InitialStack::Pointers> InitialStack::pointers_below(std::optional<Address> address) const {
  if (!address) return std::nullopt;
  // unsetenv leaves further nulls at the end.
  Pointers found{.end = *address - word_size_};
  for (std::size_t nulls = 0; nulls < max_pointers && word(found.end) == 0U; ++nulls) found.end -= word_size_;
  for (; found.list.size() < max_pointers; found.end -= word_size_) {
    const auto pointer = word(found.end);
    if (!pointer) return std::nullopt;
    found.ends_at_count = *pointer != 0;
    if (*pointer <= max_pointers) return found;
    found.list.push_back(*pointer);
  }
  return std::nullopt;
}

std::optional<std::vector<Address>> InitialStack::variables() const {
  const auto last = pointers_below(auxiliary_vector());
  if (!last) return std::nullopt;
  // If argc comes next, the environment was empty and those were the arguments.
  return last->ends_at_count ? std::vector<Address>() : last->list;
}

std::optional<std::vector<Address>> InitialStack::arguments() const {
  auto found = pointers_below(auxiliary_vector());
  if (found && !found->ends_at_count) found = pointers_below(found->end);
  if (!found || word(found->end) != found->list.size()) return std::nullopt;
  // getopt reorders the pointers, but not the strings.
  const Address strings = process_.auxiliary_value(auxv::random_bytes).value_or(0);
  std::ranges::reverse(found->list);
  if (std::ranges::all_of(found->list, [&](Address argument) { return argument > strings; }))
    std::ranges::sort(found->list);
  return std::move(found->list);
}

std::optional<std::string> InitialStack::text(Address address, std::size_t limit) const {
  std::string result;
  for (char c = 0; result.size() < limit; result += c) {
    if (memory_.read(address + result.size(), writable_bytes(c)) != ReadStatus::ok) return std::nullopt;
    if (c == '\0') break;
  }
  return result;
}

void read_command_line(Process& process, Memory& memory) {
  constexpr std::size_t max_size = 16 << 10;
  const InitialStack stack(process, memory);
  const std::string file = stack.text(process.auxiliary_value(auxv::started_file).value_or(0), max_size).value_or("");
  // A program that is started through a descriptor, or that starts itself again, has no name there.
  if (!file.starts_with("/proc/") && !file.starts_with("/dev/fd/")) process.started_as = base_name(file);

  const auto arguments = stack.arguments();
  if (!arguments || arguments->empty()) return;
  std::vector<std::string> command_line;
  std::size_t room = max_size;
  for (const Address address : *arguments) {
    const auto argument = stack.text(address, room);
    // The notes have already given the start of the command line.
    if (!argument) return;
    room = saturating_sub(room, command_line.emplace_back(*argument).size() + 1);
    if (room > 0) continue;
    command_line.emplace_back("...");
    break;
  }
  process.command_line = std::move(command_line);
}

}  // namespace inquest
