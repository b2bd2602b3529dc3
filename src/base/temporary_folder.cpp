#include "base/temporary_folder.h"

#include <cstdlib>

#include "base/error.h"

namespace inquest {

TemporaryFolder::TemporaryFolder(std::string_view purpose) {
  std::string path = std::filesystem::temp_directory_path() / fmt::format("inquest-{}-XXXXXX", purpose);
  if (mkdtemp(path.data()) == nullptr) fail("{}: {}", path, system_error_text());
  path_ = path;
}

TemporaryFolder::~TemporaryFolder() {
  std::error_code ignored;
  std::filesystem::remove_all(path_, ignored);
}

}  // namespace inquest
