#include "binary/file_search.h"

#include <elfutils/libdwelf.h>
#include <zlib.h>

#include "base/inputs.h"
#include "base/text.h"

namespace inquest {

std::vector<std::string> FileSearch::folders() const {
  std::vector<std::string> all = paths_.symbol_folders;
  if (is_directory(paths_.store)) all.push_back(paths_.store);
  return all;
}

std::vector<std::string> FileSearch::paths_by_build_id(const std::string& build_id) {
  if (build_id.size() < 4) return {};
  if (!symbol_folder_index_) {
    symbol_folder_index_.emplace();
    for (const Input& input : list_inputs(paths_.symbol_folders).files) {
      if (const auto file = ElfFile::open(input.path)) symbol_folder_index_->emplace(file->build_id(), input.path);
    }
  }
  std::vector<std::string> paths;
  const auto [first, last] = symbol_folder_index_->equal_range(build_id);
  for (auto entry = first; entry != last; ++entry) paths.push_back(entry->second);
  const std::string link =
      fmt::format("/usr/lib/debug/.build-id/{}/{}.debug", build_id.substr(0, 2), build_id.substr(2));
  if (!paths_.sysroot.empty()) paths.push_back(paths_.sysroot + link);
  paths.push_back(link);
  return paths;
}

FileSearch::Result FileSearch::find_binary(const std::string& path, const std::string& build_id, bool is_program) {
  std::vector<std::string> expected;
  // With a build id to check, --exe may be offered for any module, and so also serves for a library.
  if (!paths_.executable.empty() && (is_program || !build_id.empty())) expected.push_back(paths_.executable);
  if (!paths_.sysroot.empty()) expected.push_back(paths_.sysroot + path);
  if (paths_.sysroot.empty() || !build_id.empty()) expected.push_back(path);

  Result result;
  for (const std::string& candidate : expected) {
    auto file = ElfFile::open(candidate);
    if (!file) continue;
    if (build_id.empty() || file->build_id() == build_id) return {std::move(file), result.refused};
    if (result.refused.empty() && (is_program || candidate != paths_.executable)) result.refused = candidate;
  }
  for (const std::string& candidate : paths_by_build_id(build_id)) {
    auto file = ElfFile::open(candidate);
    if (file && file->build_id() == build_id && (!result.file || file->has_code())) result.file = std::move(file);
  }
  return result;
}

std::unique_ptr<ElfFile> FileSearch::find_debug_file(const std::string& build_id) {
  for (const std::string& candidate : paths_by_build_id(build_id)) {
    auto file = ElfFile::open(candidate);
    if (file && file->build_id() == build_id && file->has_dwarf()) return file;
  }
  return nullptr;
}

std::unique_ptr<ElfFile> FileSearch::find_debug_file(const ElfFile& binary) {
  if (auto file = find_debug_file(binary.build_id())) return file;
  GElf_Word checksum = 0;
  const char* link = dwelf_elf_gnu_debuglink(binary.handle(), &checksum);
  if (link == nullptr) return nullptr;

  const std::string folder(directory_name(absolute_path(binary.path())));
  const std::string root = paths_.sysroot.empty() ? "" : absolute_path(paths_.sysroot);
  const std::string inside_root = folder.starts_with(root) ? folder.substr(root.size()) : folder;
  std::vector<std::string> places = {folder, folder + "/.debug", root + "/usr/lib/debug/" + inside_root};
  places.insert(places.end(), paths_.symbol_folders.begin(), paths_.symbol_folders.end());
  for (const std::string& place : places) {
    auto file = ElfFile::open(fmt::format("{}/{}", place, base_name(link)));
    if (!file || file->build_id() != binary.build_id() || !file->has_dwarf()) continue;
    if (!binary.build_id().empty() || crc32_z(0, file->bytes().data(), file->bytes().size()) == checksum) return file;
  }
  return nullptr;
}

}  // namespace inquest
