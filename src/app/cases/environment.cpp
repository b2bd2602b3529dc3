#include "app/cases/environment.h"

#include "arch/architecture.h"
#include "base/text.h"

namespace inquest {
namespace {

constexpr std::size_t max_variables = 100'000;
constexpr std::size_t max_value_size = 1024;

/// At the top of the main stack lie, from low to high: argc, argv, a null, envp, a null, the auxiliary vector, and the
/// random bytes that it points to. Following envp keeps an argument such as HOSTNAME=x from passing for a variable.
class InitialStack {
 public:
  explicit InitialStack(const Snapshot& snapshot)
      : snapshot_(snapshot), word_size_(snapshot.process.architecture->pointer_size) {}

  /// The addresses of the NAME=VALUE strings, last first.
  std::optional<std::vector<Address>> variables() const {
    auto at = auxiliary_vector();
    if (!at) return std::nullopt;
    // unsetenv leaves further nulls at the end.
    Address slot = *at - word_size_;
    for (std::size_t nulls = 0; nulls < max_variables && word(slot) == 0U; ++nulls) slot -= word_size_;
    std::vector<Address> strings;
    for (; strings.size() < max_variables; slot -= word_size_) {
      const auto pointer = word(slot);
      if (!pointer) return std::nullopt;
      if (*pointer == 0) return strings;
      // That is argc, so the environment was empty and these were the arguments.
      if (*pointer < (1 << 20)) return std::vector<Address>();
      strings.push_back(*pointer);
    }
    return std::nullopt;
  }

  std::string text(Address address, std::size_t limit) const {
    std::string result;
    for (char c = 0; result.size() < limit; result += c) {
      if (snapshot_.memory->read(address + result.size(), writable_bytes(c)) != ReadStatus::ok) return {};
      if (c == '\0') break;
    }
    return result;
  }

 private:
  std::optional<std::uint64_t> word(Address address) const {
    std::uint64_t value = 0;
    const ReadStatus status = snapshot_.memory->read(address, writable_bytes(value).first(word_size_));
    return status == ReadStatus::ok ? std::optional(value) : std::nullopt;
  }

  std::optional<Address> auxiliary_vector() const {
    constexpr std::uint64_t reach = 16 << 10;
    constexpr std::uint64_t max_key = 255;
    const auto random = snapshot_.process.auxiliary_value(auxv::random_bytes);
    if (!random || *random < reach) return std::nullopt;
    for (Address at = *random / word_size_ * word_size_; at > *random - reach; at -= word_size_) {
      if (word(at) != auxv::random_bytes || word(at + word_size_) != random) continue;
      const auto is_key = [&](Address slot) { return word(slot).value_or(0) - 1 < max_key; };
      while (at > *random - reach && is_key(at - 2 * word_size_)) at -= 2 * word_size_;
      return at;
    }
    return std::nullopt;
  }

  const Snapshot& snapshot_;
  std::size_t word_size_;
};

}  // namespace

Labels labels_from_environment(const Snapshot& snapshot, const std::vector<std::string>& requests,
                               std::vector<std::string>& warnings) {
  if (requests.empty()) return {};
  const InitialStack stack(snapshot);
  const auto variables = stack.variables();
  if (!variables) {
    warnings.emplace_back("the dump does not hold the environment, so --env-label gave nothing");
    return {};
  }
  Labels labels;
  for (const std::string& request : requests) {
    const std::string start = request.substr(request.find('=') + 1) + "=";
    for (const Address variable : *variables) {
      if (stack.text(variable, start.size()) == start)
        labels[request.substr(0, request.find('='))] = stack.text(variable + start.size(), max_value_size);
    }
  }
  return labels;
}

void check_environment_requests(const std::vector<std::string>& requests) {
  for (const std::string& request : requests) {
    if (request.empty() || request.starts_with('=') || request.ends_with('=') || split(request, '=').size() > 2)
      fail("--env-label '{}': write it as NAME or LABEL=NAME", request);
  }
}

}  // namespace inquest
