#include "app/gdb/link_folder.h"

#include <algorithm>

#include "base/error.h"
#include "base/output_file.h"
#include "base/text.h"
#include "binary/search/file_search.h"

namespace inquest {
namespace {

namespace fs = std::filesystem;

/// `inside` cannot lead out of the folder. If two modules want one path, the first keeps it.
void link_to(const std::string& target, const fs::path& folder, const std::string& inside) {
  if (target.empty()) return;
  const fs::path link = folder / fs::path("/" + inside).lexically_normal().relative_path();
  std::error_code ignored;
  fs::create_directories(link.parent_path(), ignored);
  fs::create_symlink(fs::absolute(target, ignored), link, ignored);
}

}  // namespace

std::string LinkFolder::add(const Module& module, Binary& binary) {
  const BinaryFiles files = binary.files();
  const std::string& file = files.code.empty() ? files.debug : files.code;
  if (file.empty()) return {};
  link_to(files.code, root(), module.path);
  // gdb asks for a library by the name that the loader used, which is often a link to the name that the dump has.
  std::string name(base_name(module.path));
  for (const std::string& asked_for : {name, binary.soname()}) link_to(file, libraries(), asked_for);
  if (is_build_id(module.build_id) && files.debug != files.code)
    link_to(files.debug, debug_files(), build_id_path(module.build_id) + ".debug");
  if (is_build_id(files.shared_id)) link_to(files.shared, debug_files(), build_id_path(files.shared_id) + ".debug");
  std::ranges::replace_if(name, [](char c) { return !is_word_char(c) && c != '.' && c != '-' && c != '+'; }, '_');
  const std::string inside = fmt::format("modules/{}/{}", ++count_, name);
  link_to(file, folder_.path(), inside);
  return folder_.path() / inside;
}

std::string LinkFolder::add_script(const std::string& commands) {
  std::string path = folder_.path() / fmt::format("{}.gdb", ++count_);
  write_file(path, commands);
  return path;
}

}  // namespace inquest
