#pragma once

#include <unordered_map>

#include "base/bytes.h"

namespace inquest {

/// Memoizes one result per address. References to the results stay valid.
template <typename Answer>
class Remembered {
 public:
  template <typename Work>
  const Answer& get(Address address, const Work& work) {
    const auto found = answers_.find(address);
    return (found != answers_.end() ? found : answers_.emplace(address, work()).first)->second;
  }

 private:
  std::unordered_map<Address, Answer> answers_;
};

}  // namespace inquest
