#pragma once

#include <string>
#include <vector>

#include "cli/command.h"
#include "model/selection.h"

namespace inquest {

/// --since, --until and --label, for the commands that work on some of a store's cases.
class SelectionFlags {
 public:
  void add_to(std::vector<Option>& options);
  /// An error names the flag.
  Selection selection() const;

 private:
  std::string since_;
  std::string until_;
  std::vector<std::string> labels_;
};

}  // namespace inquest
