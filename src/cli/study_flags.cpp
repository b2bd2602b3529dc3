#include "cli/study_flags.h"

#include "app/study/fleet_file.h"
#include "base/text.h"

namespace inquest {

void StudyFlags::add_to(std::vector<Option>& options) {
  options.push_back({"--fleet", &fleet_file_, "FILE",
                     "A CSV of all hosts: `host`, and optionally `hours`, `from`, `until` and labels (default: the "
                     "hosts' own reports)"});
  options.push_back(machine_option(machine_));
  selection_.add_to(options);
}

Setting StudyFlags::setting(Warnings& warnings) const {
  Setting setting{.selection = selection_.selection(), .machine = std::string(trim(machine_))};
  if (!fleet_file_.empty()) setting.fleet = read_fleet(fleet_file_, warnings);
  return setting;
}

Option machine_option(std::string& key) {
  return {"--machine", &key, "KEY", "The label that names the physical machine, where `host` is a pod or a container"};
}

}  // namespace inquest
