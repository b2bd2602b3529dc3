#include "app/cases/environment.h"

#include <algorithm>

#include "arch/architecture.h"
#include "base/text.h"
#include "dump/core/initial_stack.h"
#include "dump/process_image.h"

namespace inquest {
namespace {

constexpr std::size_t max_variables = 100'000;
constexpr std::size_t max_value_size = 1024;

/// Redis, PostgreSQL and others copy the environment to the heap, and write their process title over the original.
bool is_overwritten(const InitialStack& stack, const std::vector<Address>& variables) {
  return std::ranges::any_of(variables, [&](Address variable) {
    const auto text = stack.text(variable, 256);
    return text && !contains(*text, "=");
  });
}

/// What the C library's `environ` leads to, last first. A program that uses the symbol holds the copy that counts.
std::optional<std::vector<Address>> current_variables(const Snapshot& snapshot, BinaryCache& binaries) {
  // This image is not the diagnosis's, so the case keeps nothing of what is read here.
  ProcessImage image(snapshot, binaries);
  for (const Module& module : snapshot.process.modules) {
    const std::string_view name = base_name(module.path);
    if (!module.is_program && !name.starts_with("libc.") && !name.starts_with("libc-") && !name.starts_with("ld-musl"))
      continue;
    const auto symbol = image.symbol_in(module, "__environ");
    Address next = symbol ? image.peek_word(*symbol).value_or(0) : 0;
    for (std::vector<Address> variables; variables.size() < max_variables; next += image.architecture().pointer_size) {
      const auto variable = next != 0 ? image.peek_word(next) : std::nullopt;
      if (!variable) break;
      if (*variable == 0) return std::vector(variables.rbegin(), variables.rend());
      variables.push_back(*variable);
    }
  }
  return std::nullopt;
}

}  // namespace

Labels labels_from_environment(const Snapshot& snapshot, BinaryCache& binaries,
                               const std::vector<std::string>& requests, std::vector<std::string>& warnings) {
  if (requests.empty()) return {};
  const InitialStack stack(snapshot.process, *snapshot.memory);
  auto variables = stack.variables();
  if (!variables) {
    warnings.emplace_back("the dump does not hold the environment, so --env-label gave nothing");
    return {};
  }
  if (is_overwritten(stack, *variables)) {
    if (auto moved = current_variables(snapshot, binaries)) {
      variables = std::move(moved);
    } else {
      warnings.emplace_back(
          "the program wrote over its environment, and the copy could not be found without its binaries and heap, so "
          "--env-label may have missed a variable");
    }
  }
  Labels labels;
  for (const std::string& request : requests) {
    const std::string start = request.substr(request.find('=') + 1) + "=";
    const std::string label = request.substr(0, request.find('='));
    bool may_be_lost = false;
    for (const Address variable : *variables) {
      const auto name = stack.text(variable, start.size());
      const auto value = name == start ? stack.text(variable + start.size(), max_value_size) : std::nullopt;
      if (value) labels[label] = *value;
      may_be_lost |= !name || (name == start && !value);
    }
    if (may_be_lost && !labels.contains(label))
      warnings.push_back(
          fmt::format("the dump holds only part of the environment, so --env-label {} gave nothing", request));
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
