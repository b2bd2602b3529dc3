#include "binary/search/file_search.h"

#include <elfutils/libdwelf.h>
#include <zlib.h>

#include <algorithm>
#include <filesystem>

#include "base/confined.h"
#include "base/text.h"
#include "binary/search/debuginfod.h"
#include "input/inputs.h"

namespace inquest {

namespace {

/// Where a program's libraries usually are.
std::vector<std::string> library_folders(const std::string& program_folder) {
  std::vector<std::string> folders = {program_folder, program_folder + "/../lib"};
  for (const std::string_view root : {"/usr/lib", "/lib", "/usr/local/lib"}) {
    for (const std::string_view kind : {"/x86_64-linux-gnu", "/aarch64-linux-gnu", "/i386-linux-gnu", "64", "32", ""})
      folders.push_back(fmt::format("{}{}", root, kind));
  }
  return folders;
}

}  // namespace

bool is_build_id(std::string_view text) {
  return text.size() >= 4 && text.size() <= 128 && std::all_of(text.begin(), text.end(), is_hex_digit);
}

std::string build_id_path(const std::string& build_id) {
  return fmt::format(".build-id/{}/{}", build_id.substr(0, 2), build_id.substr(2));
}

FileSearch::FileSearch(SearchPaths paths) : paths_(std::move(paths)) {
  if (!paths_.sysroot.empty()) root_ = open_folder(paths_.sysroot);
}

const FileSearch::FolderIndex& FileSearch::folder_index() {
  if (folder_index_) return *folder_index_;
  FolderIndex& index = folder_index_.emplace();
  for (const Input& input : list_inputs(paths_.symbol_folders).files) {
    if (const auto file = ElfFile::open(input.path)) {
      index.by_build_id.emplace(file->build_id(), input.path);
      index.by_name.emplace(base_name(input.path), input.path);
    } else {
      index.not_elf.push_back(input.path);
    }
  }
  return index;
}

std::vector<std::string> FileSearch::non_elf_candidates() {
  std::vector<std::string> places;
  std::error_code error;
  for (std::filesystem::directory_iterator entry(paths_.store, error), end; !error && entry != end;
       entry.increment(error)) {
    if (entry->path().filename() != ".build-id") places.push_back(entry->path());
  }
  std::ranges::sort(places);
  if (!paths_.executable.empty()) {
    places.push_back(paths_.executable);
    for (const char* extension : {".pdb", ".sym"})
      places.push_back(std::filesystem::path(paths_.executable).replace_extension(extension));
  }
  std::vector<std::string> files = folder_index().not_elf;
  for (Input& input : list_inputs(places).files) files.push_back(std::move(input.path));
  return files;
}

std::unique_ptr<ElfFile> FileSearch::open_recorded(const std::string& path) const {
  if (!paths_.open_recorded && paths_.sysroot.empty()) return ElfFile::open(path);
  auto file = paths_.open_recorded ? paths_.open_recorded(path) : open_inside(root_, path, Links::follow_inside);
  return file ? ElfFile::open(std::move(*file), paths_.sysroot + path, path) : nullptr;
}

std::unique_ptr<ElfFile> FileSearch::open_from(const ElfFile& file, const std::string& path) const {
  const bool inside = !file.recorded_path().empty();
  const std::string own = inside ? file.recorded_path() : absolute_path(file.path());
  const std::string whole = path.starts_with('/') ? path : fmt::format("{}/{}", directory_name(own), path);
  return inside || paths_.open_recorded ? open_recorded(whole) : ElfFile::open(whole);
}

bool FileSearch::search_by_build_id(const std::string& build_id, const Take& take) {
  if (!is_build_id(build_id)) return false;
  const auto offer = [&](std::unique_ptr<ElfFile> file) {
    return file && file->build_id() == build_id && take(std::move(file));
  };
  const auto [first, last] = folder_index().by_build_id.equal_range(build_id);
  if (std::any_of(first, last, [&](const auto& entry) { return offer(ElfFile::open(entry.second)); })) return true;
  const std::string key = "/" + build_id_path(build_id);
  if (!paths_.store.empty() &&
      (offer(ElfFile::open(paths_.store + key)) || offer(ElfFile::open(paths_.store + key + ".debug"))))
    return true;
  const std::string installed = "/usr/lib/debug" + key + ".debug";
  const bool has_root = paths_.open_recorded || !paths_.sysroot.empty();
  return (has_root && offer(open_recorded(installed))) || offer(ElfFile::open(installed));
}

bool FileSearch::search_by_debug_link(const ElfFile& binary, const Take& take) const {
  GElf_Word checksum = 0;
  const char* link = dwelf_elf_gnu_debuglink(binary.handle(), &checksum);
  if (link == nullptr) return false;
  const auto offer = [&](std::unique_ptr<ElfFile> file) {
    if (!file || file->build_id() != binary.build_id()) return false;
    if (binary.build_id().empty() && crc32_z(0, file->bytes().data(), file->bytes().size()) != checksum) return false;
    return take(std::move(file));
  };
  const std::string name(base_name(link));
  const std::string own = binary.recorded_path().empty() ? absolute_path(binary.path()) : binary.recorded_path();
  for (const std::string& path :
       {name, ".debug/" + name, fmt::format("/usr/lib/debug{}/{}", directory_name(own), name)}) {
    if (offer(open_from(binary, path))) return true;
  }
  return std::any_of(paths_.symbol_folders.begin(), paths_.symbol_folders.end(),
                     [&](const std::string& folder) { return offer(ElfFile::open(folder + "/" + name)); });
}

std::unique_ptr<ElfFile> FileSearch::download(const std::string& build_id, bool debug_file) const {
  if (!paths_.debuginfod || !is_build_id(build_id)) return nullptr;
  auto file = ElfFile::open(fetch_from_debuginfod(build_id, debug_file ? Served::debuginfo : Served::executable));
  return file && file->build_id() == build_id ? std::move(file) : nullptr;
}

FileSearch::Result FileSearch::find_binary(const std::string& path, const std::string& build_id, bool is_program) {
  Result result;
  const Take take = [&](std::unique_ptr<ElfFile> file) {
    const bool has_code = file && file->has_code();
    if (has_code || !result.file) result.file = std::move(file);
    return has_code;
  };
  const auto expect = [&](std::unique_ptr<ElfFile> file, bool meant_for_it) {
    if (!file) return false;
    if (build_id.empty() || file->build_id() == build_id) return take(std::move(file));
    if (result.refused.empty() && meant_for_it) result.refused = file->path();
    return false;
  };
  if (is_program) program_folder_ = directory_name(path);
  // With a build id to check, --exe may be offered for any module, and so also serves for a library.
  if ((is_program || !build_id.empty()) && expect(ElfFile::open(paths_.executable), is_program)) return result;
  if (expect(open_recorded(path), true)) return result;
  if (!paths_.sysroot.empty() && !build_id.empty() && expect(ElfFile::open(path), true)) return result;
  // Crashpad records a library by its soname alone.
  if (!build_id.empty() && !contains(path, "/")) {
    for (const std::string& folder : library_folders(program_folder_)) {
      if (expect(open_recorded(fmt::format("{}/{}", folder, path)), false)) return result;
    }
  }
  if (!search_by_build_id(build_id, take) && !take(download(build_id, false)) && !result.file)
    result.file = download(build_id, true);
  return result;
}

std::vector<std::unique_ptr<ElfFile>> FileSearch::files_named(const std::string& path) {
  constexpr std::size_t max_files = 64;
  std::vector<std::unique_ptr<ElfFile>> files;
  const auto offer = [&](std::unique_ptr<ElfFile> file) {
    const auto is_same = [&](const auto& other) {
      return !file->build_id().empty() && other->build_id() == file->build_id();
    };
    if (file && file->has_code() && files.size() < max_files && std::ranges::none_of(files, is_same))
      files.push_back(std::move(file));
  };
  const std::string_view name = base_name(path);
  offer(ElfFile::open(paths_.executable));
  const auto [first, last] = folder_index().by_name.equal_range(name);
  std::for_each(first, last, [&](const auto& entry) { offer(ElfFile::open(entry.second)); });
  if (name.empty()) return files;
  if (contains(path, "/")) offer(open_recorded(path));
  if (path.starts_with('/')) return files;
  const std::string beside_program(directory_name(paths_.executable));
  std::vector<std::string> folders = library_folders(beside_program.empty() ? "/usr/lib" : beside_program);
  folders.insert(folders.end(), {"/usr/bin", "/usr/sbin", "/usr/local/bin", "/usr/local/sbin"});
  for (const std::string& folder : folders) offer(open_recorded(fmt::format("{}/{}", folder, name)));
  return files;
}

std::unique_ptr<ElfFile> FileSearch::find_debug_file(const ElfFile& binary) {
  std::unique_ptr<ElfFile> best;
  const Take take = [&](std::unique_ptr<ElfFile> file) {
    if (file && file->richness() > (best ? *best : binary).richness()) best = std::move(file);
    return best && best->has_dwarf();
  };
  if (!search_by_build_id(binary.build_id(), take) && !search_by_debug_link(binary, take))
    take(download(binary.build_id(), true));
  return best;
}

std::unique_ptr<ElfFile> FileSearch::find_shared_file(const std::string& build_id, const ElfFile& user,
                                                      const std::string& name) {
  std::unique_ptr<ElfFile> found;
  const Take take = [&](std::unique_ptr<ElfFile> file) {
    if (file && file->build_id() == build_id) found = std::move(file);
    return found != nullptr;
  };
  if (!search_by_build_id(build_id, take) && !take(open_from(user, name)) &&
      !(name.starts_with('/') && take(open_recorded(name))))
    take(download(build_id, true));
  return found;
}

}  // namespace inquest
