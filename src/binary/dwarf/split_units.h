#pragma once

#include <elfutils/libdw.h>

#include <map>
#include <set>
#include <string>
#include <vector>

#include "binary/dwarf/inflated_dwarf.h"

namespace inquest {

/// With split DWARF, a program has only a skeleton of each unit, whose entries are in a .dwo file (DWARF 5, section
/// 3.1.2). This finds them.
class SplitUnits {
 public:
  SplitUnits() = default;
  /// `skeletons` is the program's DWARF, if it had to be decompressed. Both must outlive this object.
  SplitUnits(const InflatedDwarf* skeletons, const DiskCache& cache) : skeletons_(skeletons), cache_(&cache) {}

  /// The unit itself, unless it is a skeleton whose .dwo file can be read.
  Dwarf_Die full_unit(Dwarf_Die unit);
  std::vector<std::string> problems() const { return {problems_.begin(), problems_.end()}; }

 private:
  File redirect_to_inflated_copy(Dwarf_Attribute& name, const std::string& path);

  const InflatedDwarf* skeletons_ = nullptr;
  const DiskCache* cache_ = nullptr;
  std::map<const void*, Dwarf_Die> full_units_;
  std::set<std::string> problems_;
};

}  // namespace inquest
