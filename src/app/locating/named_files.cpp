#include "app/locating/named_files.h"

#include <set>
#include "base/text.h"
#include "binary/search/file_search.h"
#include "binary/search/symbol_store.h"
#include "locate/search/address_search.h"

namespace inquest {

std::vector<std::string> files_named_by(const Snippet& snippet, const SearchPaths& paths) {
  if (!snippet.place || snippet.place->module.empty()) {
    if (!paths.executable.empty()) return {paths.executable};
    fail("the snippet does not name its file, so give the files to search with --in");
  }
  const PastedAddress& place = *snippet.place;
  FileSearch search(paths);
  if (is_build_id(place.build_id)) {
    const auto file = search.find_binary(place.module, place.build_id, !contains(place.module, ".so")).file;
    if (file && file->has_code()) return {file->path()};
  }
  const std::string name(base_name(place.module));
  std::vector<std::unique_ptr<ElfFile>> found = search.files_named(place.module);
  // The usual folders may also have the library for 32-bit programs, or for another CPU.
  const auto machine = found.empty() ? EM_NONE : found.front()->header().e_machine;
  std::erase_if(found, [&](const auto& file) { return file->header().e_machine != machine; });
  std::vector<std::string> files;
  if (File::open_regular(name)) {
    files.push_back(name);
    if (auto here = ElfFile::open(name)) found.insert(found.begin(), std::move(here));
  }
  for (const std::string& path :
       stored_binaries(paths.store, [&](std::string_view own) { return is_file_of_module(own, name); }))
    found.push_back(ElfFile::open(path));
  std::set<std::string> builds;
  for (const auto& file : found) {
    if (file && (file->build_id().empty() || builds.insert(file->build_id()).second)) files.push_back(file->path());
  }
  // Bytes prove themselves in a file of any name.
  if (files.empty() && !snippet.bytes.empty() && is_directory(paths.store)) files.push_back(paths.store);
  if (files.empty())
    fail("{} was not found here, in the usual folders or in the symbol store; give it with --in", name);
  return files;
}

}  // namespace inquest
