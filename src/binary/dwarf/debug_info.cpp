#include "binary/dwarf/debug_info.h"

#include <elfutils/libdwelf.h>
#include <sys/stat.h>

#include "base/hash.h"
#include "base/own_program.h"
#include "base/text.h"

namespace inquest {
namespace {

// A smaller file is as fast to read again as its cache entry.
constexpr std::size_t min_cached_size = 512 << 10;
constexpr std::string_view image_kind = "dwarf3";

/// Changes whenever the file does, so that a file with a copied build id cannot poison the real file's cache entry.
std::string identity_of(const File& file) {
  struct stat status{};
  if (fstat(file.descriptor(), &status) != 0) return {};
  return fmt::format("{}:{}:{}.{}", status.st_ino, status.st_size, status.st_ctim.tv_sec, status.st_ctim.tv_nsec);
}

/// Empty for a file that is not worth caching.
std::string cache_key(const ElfFile& file, std::string_view kind, const std::string& also = {}) {
  if (file.build_id().empty() || file.content(file.find_section(".debug_info")).size() < min_cached_size) return {};
  const std::string identity = identity_of(file.file());
  return identity.empty() ? "" : fmt::format("{}.{}", hash_in_hex(file.build_id() + identity + also, 32), kind);
}

}  // namespace

DebugInfo::Opened::Opened(const ElfFile& file, const DiskCache& cache) {
  if (InflatedDwarf::is_needed_for(file)) inflated.emplace(file, cache, cache_key(file, image_kind));
  dwarf.reset(dwarf_begin_elf(inflated ? inflated->handle() : file.handle(), DWARF_C_READ, nullptr));
}

DebugInfo::DebugInfo(const ElfFile& file, FileSearch& search) : file_(file), search_(search) {
  // Another build of inquest may name things differently.
  answers_key_ = cache_key(file, "names", own_build());
  reload_answers();
}

void DebugInfo::reload_answers() {
  if (!answers_key_.empty()) answers_.emplace(cache_, answers_key_);
}

std::uint64_t DebugInfo::unread_size() const {
  return !main_ && answers_ && answers_->empty() ? file_.content(file_.find_section(".debug_info")).size() : 0;
}

void DebugInfo::prepare(InflatedDwarf::Region region) {
  if (InflatedDwarf::is_needed_for(file_))
    InflatedDwarf::fill_cache(file_, cache_, cache_key(file_, image_kind), region);
  // The search for dwz's shared file is not thread-safe.
  const bool stands_alone = file_.find_section(".gnu_debugaltlink") == nullptr;
  if (region == InflatedDwarf::Region::main && stands_alone && unread_size() > 0) index();
}

Dwarf* DebugInfo::dwarf() {
  if (main_) return main_->dwarf.get();
  Dwarf* main = main_.emplace(file_, cache_).dwarf.get();
  const char* name = nullptr;
  const void* id = nullptr;
  const ssize_t length = main != nullptr ? dwelf_dwarf_gnu_debugaltlink(main, &name, &id) : 0;
  if (length <= 0) return main;
  // libdw would look for dwz's shared file only on this machine, not in a sysroot or a symbol folder.
  shared_file_ = search_.find_shared_file(
      hex_bytes({static_cast<const std::uint8_t*>(id), static_cast<std::size_t>(length)}), file_, name);
  lacks_shared_file_ = !shared_file_ || !shared_.emplace(*shared_file_, cache_).dwarf;
  if (!lacks_shared_file_) dwarf_setalt(main, shared_->dwarf.get());
  return main;
}

DwarfIndex* DebugInfo::index() {
  if (!index_ && dwarf() != nullptr && main_) {
    index_.emplace(dwarf(), SplitUnits(main_->inflated ? &*main_->inflated : nullptr, cache_));
    release_pages();
  }
  return index_ ? &*index_ : nullptr;
}

/// A large program's units are each read once or twice. Split DWARF is left alone, as its skeletons may be changed.
void DebugInfo::release_pages() {
  constexpr std::size_t min_size = 32 << 20;
  if (main_->inflated && !index_->is_split() && main_->inflated->bytes().size() >= min_size)
    main_->inflated->release_pages();
}

ByteView DebugInfo::section(std::string_view name) const {
  return main_ && main_->inflated ? main_->inflated->section(name) : file_.content(file_.find_section(name));
}

DebugScopes* DebugInfo::scopes(const Declarations::FindCode& find_code) {
  if (!scopes_ && index() != nullptr) {
    if (main_ && main_->inflated) main_->inflated->load_location_lists();
    scopes_.emplace(dwarf(), *index(), section(".debug_info").size(), find_code);
  }
  if (!scopes_) return nullptr;
  release_pages();
  return &*scopes_;
}

const ElfFile* DebugInfo::shared_file() {
  if (file_.find_section(".gnu_debugaltlink") != nullptr) dwarf();
  return shared_file_.get();
}

std::vector<SourceFrame> DebugInfo::describe(Address address, std::string_view symbol) {
  if (auto known = answers_ ? answers_->find(address) : std::nullopt) return std::move(*known);
  if (index() == nullptr) return {};
  std::vector<SourceFrame> frames = index()->describe(address, symbol);
  release_pages();
  // Answers that depend on a missing or split file are not cached: that file may be available next time.
  if (answers_ && !lacks_shared_file_ && !index()->is_split()) answers_->add(address, frames);
  return frames;
}

std::vector<std::string> DebugInfo::problems() const {
  std::vector<std::string> found = index_ ? index_->split_units().problems() : std::vector<std::string>();
  if (main_ && !main_->dwarf) found.push_back(fmt::format("the DWARF in {} is damaged", file_.path()));
  if (lacks_shared_file_) found.push_back(fmt::format("the dwz file that {} refers to was not found", file_.path()));
  return found;
}

Dwarf_CFI* DebugInfo::debug_frame() {
  return file_.find_section(".debug_frame") != nullptr ? dwarf_getcfi(dwarf()) : nullptr;
}

}  // namespace inquest
