#include "binary/search/symbol_store.h"

#include <fcntl.h>
#include <unistd.h>

#include <filesystem>

#include "base/output_file.h"
#include "base/text.h"
#include "binary/elf/elf_headers.h"
#include "binary/search/file_search.h"
#include "binary/search/non_elf_files.h"
#include "input/inputs.h"

namespace inquest {
namespace {

constexpr std::uint64_t max_file_size = 32ULL << 30;

void make_folder(const std::string& path) {
  std::error_code error;
  std::filesystem::create_directories(path, error);
  if (error) fail("cannot make the folder {}: {}", path, error.message());
}

/// A temporary copy inside the store. It keeps the file's name, which is part of some keys.
class Draft {
 public:
  Draft(const std::string& store, std::string_view name) : folder_(store + "/.adding-XXXXXX") {
    make_folder(store);
    if (mkdtemp(folder_.data()) == nullptr) fail("cannot write in {}: {}", store, system_error_text());
    path_ = fmt::format("{}/{}", folder_, name.empty() || name == "." || name == ".." ? "file" : name);
  }
  Draft(const Draft&) = delete;
  Draft& operator=(const Draft&) = delete;
  ~Draft() {
    unlink(path_.c_str());
    rmdir(folder_.c_str());
  }

  const std::string& path() const { return path_; }

  void fill(Stream& content) const {
    const File file(open(path_.c_str(), O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0644));
    if (file.descriptor() < 0) fail("cannot write {}: {}", path_, system_error_text());
    Bytes chunk(1 << 20);
    std::uint64_t size = 0;
    while (const std::size_t count = content.read(chunk)) {
      size += count;
      if (size > max_file_size) fail("it is larger than the limit of 32 GiB");
      with_context("cannot write to the store", [&] { file.write(ByteView(chunk).first(count)); });
    }
    if (!content.damage().empty()) throw Error(content.damage());
  }

  void move_to(const std::string& target) const {
    make_folder(std::string(directory_name(target)));
    if (rename(path_.c_str(), target.c_str()) != 0) fail("cannot write {}: {}", target, system_error_text());
  }

 private:
  std::string folder_;
  std::string path_;
};

/// A log may give only a program's name, which the file itself does not record.
std::string name_file_of(const std::string& stored_path) {
  return stored_path + ".name";
}

StoredFile place_elf(const std::string& store, const std::string& path) {
  const auto file = ElfFile::open(path);
  if (!file || file->is_cut_short()) fail("the ELF file is damaged or truncated");
  if (!is_build_id(file->build_id()))
    throw WrongKind("it has no build id, so it cannot be matched to a dump; link it with --build-id");
  const bool has_code = file->has_code();
  const std::string key = build_id_path(file->build_id()) + (has_code ? "" : ".debug");
  const auto held = ElfFile::open(store + "/" + key);
  return {key, file->build_id(), has_code ? "binary" : "debug",
          !held || held->is_cut_short() || held->richness() < file->richness()};
}

bool starts_like_pe_pdb_or_sym(std::string_view start) {
  return start.starts_with("MZ") || start.starts_with("Microsoft C/C++") || start.starts_with("MODULE ");
}

/// A Breakpad file keeps its id when it is regenerated from fuller symbols, so the larger file is kept.
StoredFile place_non_elf(const std::string& store, const std::string& path) {
  const std::optional<std::string> key = symbol_store_key(path);
  if (!key) throw WrongKind("it has no debug id or code id, so it cannot be matched to a dump");
  const auto held = File::open_regular(store + "/" + *key);
  return {*key, "", key->ends_with(".sym") || key->ends_with(".pdb") ? "debug" : "binary",
          !held || held->size() < File::open(path).size()};
}

}  // namespace

StoredFile add_to_store(const std::string& store, PeekableStream& content, const std::string& path) {
  const bool is_elf = elf_type(content.start()).value_or(ET_CORE) != ET_CORE;
  if (!is_elf && !starts_like_pe_pdb_or_sym(content.start()))
    throw WrongKind("it is neither a binary nor a symbol file");
  const Draft draft(store, base_name(path));
  draft.fill(content);
  StoredFile stored = is_elf ? place_elf(store, draft.path()) : place_non_elf(store, draft.path());
  if (stored.is_new) draft.move_to(store + "/" + stored.key);
  if (is_elf && stored.kind == "binary" && !path_exists(name_file_of(store + "/" + stored.key)))
    write_file(name_file_of(store + "/" + stored.key), base_name(path));
  return stored;
}

std::vector<std::string> stored_binaries(const std::string& store,
                                         const std::function<bool(std::string_view)>& has_name) {
  constexpr std::size_t max_name_size = 4096;
  std::vector<std::string> paths;
  if (store.empty()) return paths;
  for (const Input& input : list_inputs({store + "/.build-id"}).files) {
    if (contains(base_name(input.path), ".")) continue;
    const auto name = File::open_regular(name_file_of(input.path));
    const bool was_added_so =
        name && name->size() <= max_name_size && has_name(read_file(name_file_of(input.path), max_name_size));
    const auto file = was_added_so ? nullptr : ElfFile::open(input.path);
    if (was_added_so || (file && has_name(file->soname()))) paths.push_back(input.path);
  }
  return paths;
}

}  // namespace inquest
