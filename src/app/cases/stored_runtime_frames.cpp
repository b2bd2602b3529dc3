#include "app/cases/stored_runtime_frames.h"

#include "base/file.h"
#include "base/unicode.h"
#include "signature/runtime_frames.h"
#include "store/store.h"

namespace inquest {

std::vector<std::string> read_runtime_frame_files(const std::vector<std::string>& paths) {
  constexpr std::size_t max_file_size = 1 << 20;
  std::vector<std::string> lines;
  for (const std::string& path : paths) {
    const std::vector<std::string> more =
        with_context(path, [&] { return parse_runtime_frame_lines(decode_text(read_file(path, max_file_size))); });
    lines.insert(lines.end(), more.begin(), more.end());
  }
  return lines;
}

void warn_of_outdated_sites(Store& store, Warnings& warnings) {
  if (store.case_ids("", 1).empty()) return;
  warnings.emplace_back(
      "the store's runtime frames changed, but the cases that were already stored keep their sites; `inquest "
      "rediagnose` updates the cases that came from dumps");
}

}  // namespace inquest
