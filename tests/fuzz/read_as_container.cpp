#include <filesystem>

#include "base/file.h"
#include "binary/image/unpacked_image.h"
#include "input/form_data.h"
#include "targets.h"

namespace inquest::fuzz {

void read_as_form_or_image(const Files& files) {
  const std::string content = read_file(files[0], 2 << 20);
  if (content.starts_with("--")) {
    for (const FormField& field : read_form("multipart/form-data; boundary=--b", content))
      require(field.content.size() < content.size(), "a field is a part of its form");
    return;
  }
  const UnpackedImage image(files[0]);
  require(std::filesystem::is_directory(std::filesystem::symlink_status(image.root())), "the root is a folder");
}

}  // namespace inquest::fuzz
