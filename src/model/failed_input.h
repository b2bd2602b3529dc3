#pragma once

#include <string>

namespace inquest {

struct FailedInput {
  std::string path;
  std::string error;
};

}  // namespace inquest
