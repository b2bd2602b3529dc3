#include "app/cases/environment.h"

#include "base/text.h"
#include "dump/core/initial_stack.h"

namespace inquest {
Labels labels_from_environment(const Snapshot& snapshot, const std::vector<std::string>& requests,
                               std::vector<std::string>& warnings) {
  if (requests.empty()) return {};
  constexpr std::size_t max_value_size = 1024;
  const InitialStack stack(snapshot.process, *snapshot.memory);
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
