#include "binary/search/non_elf_files.h"

#include <algorithm>
#include <array>
#include <set>

#include "base/text.h"
#include "binary/breakpad/breakpad_binary.h"
#include "binary/pe/pe_binary.h"
#include "binary/search/debug_id.h"

namespace inquest {
namespace {

struct Identity {
  /// "pe", "pdb" or "sym".
  std::string kind;
  std::string name;
  std::string debug_id;
  std::string code_id;
};

std::unique_ptr<PeFile> open_pe(const std::string& path) {
  return std::make_unique<PeFile>(path, std::make_shared<const MappedFile>(File::open(path)));
}

/// A Breakpad symbol file starts with a line such as "MODULE windows x86 ID crash.pdb".
std::optional<Identity> identify_symbol_file(std::string_view start) {
  const std::string_view line = trim(start.substr(0, start.find('\n')));
  const std::vector<std::string_view> words = split_words(line);
  if (words.size() < 5 || !std::ranges::all_of(words[3], is_hex_digit)) return std::nullopt;
  return Identity{"sym", std::string(base_name(line.substr(words[4].data() - line.data()))), std::string(words[3])};
}

/// `problem` is set for a file that is meant to hold symbols, but cannot be read.
std::optional<Identity> identify(const std::string& path, std::string& problem) try {
  const auto file = File::open_regular(path);
  std::array<std::uint8_t, 512> buffer{};
  const std::string_view start = as_text(buffer).substr(0, file ? file->read_at(0, buffer) : 0);
  const std::string name(base_name(path));
  if (start.starts_with("MODULE ")) return identify_symbol_file(start);
  if (PdbFile::starts_like_one(start)) return Identity{"pdb", name, PdbFile::open(path, 0)->debug_id()};
  if (start.starts_with("MSCF")) problem = "it is compressed, as symbol servers store files; unpack it with cabextract";
  if (start.starts_with("Microsoft C/C++ program database 2")) problem = "it is from Visual C++ 6 or older";
  if (start.starts_with("\177ELF")) problem = "it is a damaged ELF file";
  if (!start.starts_with("MZ")) return std::nullopt;
  const auto program = open_pe(path);
  return Identity{"pe", name, program->debug_id, program->code_id};
} catch (const Error& error) {
  problem = error.what();
  return std::nullopt;
}

/// "crash" for crash.exe, crash.pdb and crash.pd_.
std::string stem_of(std::string_view path) {
  const std::string_view name = base_name(path);
  return to_lower(name.substr(0, name.find('.')));
}

std::string key_of(std::string_view kind, std::string_view id) {
  return fmt::format("{}:{}", kind, to_lower(id));
}

}  // namespace

std::optional<std::string> symbol_store_key(const std::string& path) {
  std::string problem;
  const auto identity = identify(path, problem);
  if (!problem.empty()) throw Error(problem);
  if (!identity) return std::nullopt;
  std::string name = identity->name.empty() || identity->name.starts_with('.') ? "_" + identity->name : identity->name;
  std::ranges::replace(name, '\0', '_');
  if (identity->kind == "pe")
    return fmt::format("{0}/{1}/{0}", name, identity->debug_id.empty() ? identity->code_id : identity->debug_id);
  if (identity->kind == "pdb") return fmt::format("{0}/{1}/{0}", name, identity->debug_id);
  return fmt::format("{}/{}/{}.sym", name, identity->debug_id,
                     name.ends_with(".pdb") ? name.substr(0, name.size() - 4) : name);
}

const std::string* NonElfFiles::find(const std::string& key) {
  if (!paths_) {
    paths_.emplace();
    for (const std::string& path : search_.non_elf_candidates()) {
      std::string problem;
      const auto identity = identify(path, problem);
      if (!problem.empty()) unreadable_.emplace(stem_of(path), fmt::format("{} was not used: {}", path, problem));
      if (!identity) continue;
      if (!identity->debug_id.empty()) paths_->emplace(key_of(identity->kind, identity->debug_id), path);
      if (!identity->code_id.empty()) paths_->emplace(key_of(to_lower(identity->name), identity->code_id), path);
      paths_->emplace(key_of("name", identity->name), path);
      if (identity->kind == "sym") paths_->emplace(key_of("sym-name", identity->name), path);
    }
  }
  const auto found = paths_->find(key);
  return found != paths_->end() ? &found->second : nullptr;
}

std::shared_ptr<Binary> NonElfFiles::windows_module(const Module& module, const Architecture& architecture) {
  // A PE file's TimeDateStamp is in whole seconds, so it identifies the file only together with its name.
  const std::string* program = find(module.debug_id.empty() ? key_of(to_lower(base_name(module.path)), module.code_id)
                                                            : key_of("pe", module.debug_id));
  std::unique_ptr<PeFile> file = program != nullptr ? open_pe(*program) : nullptr;
  if (file && file->architecture != &architecture) file.reset();
  const std::string* database = find(key_of("pdb", file ? file->debug_id : module.debug_id));
  std::unique_ptr<PdbFile> pdb =
      database != nullptr ? PdbFile::open(*database, file ? file->extent.start : 0) : nullptr;
  return file || pdb ? make_pe_binary(std::move(file), std::move(pdb), architecture) : nullptr;
}

std::shared_ptr<Binary> NonElfFiles::with_symbol_file(std::shared_ptr<Binary> code, const Module& module,
                                                      const Architecture& architecture) {
  const bool is_elf = module.code_id.empty() && module.debug_id.empty();
  const std::string* path = find(key_of("sym", is_elf ? debug_id_of_build_id(module.build_id) : module.debug_id));
  if (path == nullptr || (code && code->has_debug_info())) return code;
  const std::shared_ptr<Binary> both = make_breakpad_binary(*path, code, architecture);
  return both ? both : code;
}

std::vector<std::string> NonElfFiles::passed_over(const Module& module, const std::string& debug_id) {
  std::vector<std::string> reasons;
  const std::string name(module.debug_file.empty() ? base_name(module.path) : module.debug_file);
  const std::string* same_name = find(key_of(module.debug_file.empty() ? "sym-name" : "name", name));
  if (same_name != nullptr && find(key_of("pdb", debug_id)) == nullptr && find(key_of("sym", debug_id)) == nullptr)
    reasons.push_back(fmt::format("{} was not used: it is for another build than {}", *same_name, debug_id));
  for (const std::string& stem : std::set{stem_of(module.path), stem_of(name)}) {
    const auto [first, last] = unreadable_.equal_range(stem);
    for (auto entry = first; entry != last; ++entry) reasons.push_back(entry->second);
  }
  return reasons;
}

std::string NonElfFiles::file_with_same_name(const Module& module) {
  for (const std::string_view name : {base_name(module.path), std::string_view(module.debug_file)}) {
    if (const std::string* path = find(key_of("name", name))) return *path;
  }
  return {};
}

}  // namespace inquest
