#include "app/cases/case_choice.h"

#include "base/text.h"

namespace inquest {

Circumstances labels_from_flags(const std::vector<std::string>& flags, const std::string& flag_name) {
  Circumstances labels;
  for (const std::string& flag : flags) {
    const std::size_t equals = flag.find('=');
    if (equals == std::string::npos || trim(flag.substr(0, equals)).empty())
      fail("{} '{}': write it as KEY=VALUE", flag_name, flag);
    with_context(flag_name, [&] { add_label(labels, flag.substr(0, equals), flag.substr(equals + 1)); });
  }
  return labels;
}

}  // namespace inquest
