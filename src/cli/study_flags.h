#pragma once

#include <string>
#include <vector>

#include "cli/command.h"
#include "cli/selection_flags.h"
#include "study/study.h"

namespace inquest {

/// --fleet, --machine, and the flags that select cases.
class StudyFlags {
 public:
  void add_to(std::vector<Option>& options);
  /// Reads the fleet file, if one is given.
  Setting setting(Warnings& warnings) const;
  const std::string& fleet_file() const { return fleet_file_; }

 private:
  std::string fleet_file_;
  std::string machine_;
  SelectionFlags selection_;
};

Option machine_option(std::string& key);

}  // namespace inquest
