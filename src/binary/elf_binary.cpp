#include "binary/elf_binary.h"

#include <elfutils/libdwelf.h>

#include <algorithm>
#include <unordered_map>

#include "base/inflating_stream.h"
#include "base/text.h"
#include "binary/call_frame_info.h"
#include "binary/demangle.h"
#include "binary/dwarf_image.h"
#include "binary/dwarf_index.h"
#include "binary/symbol_table.h"
#include "model/function_name.h"

namespace inquest {
namespace {

using DwarfHandle = std::unique_ptr<Dwarf, decltype(&dwarf_end)>;

/// Fedora and its kin keep a stripped binary's function names in a small ELF file inside it, compressed with xz.
std::unique_ptr<ElfFile> open_mini_debug_info(const ElfFile& file) {
  const ByteView packed = file.content(file.find_section(".gnu_debugdata"));
  if (packed.empty()) return nullptr;
  constexpr std::size_t max_size = 256 << 20;
  std::optional<Bytes> image = inflate_all(packed, max_size);
  return image ? ElfFile::from_image(std::move(*image)) : nullptr;
}

class ElfBinary final : public Binary {
 public:
  ElfBinary(std::unique_ptr<ElfFile> file, const Architecture& architecture, std::shared_ptr<FileSearch> search)
      : file_(std::move(file)),
        architecture_(architecture),
        search_(std::move(search)),
        sections_(file_->loaded_sections()),
        soname_(file_->soname()),
        eh_frame_(dwarf_getcfi_elf(file_->handle()), dwarf_cfi_end) {}

  Address link_base() const override { return file_->link_base(); }
  std::string soname() const override { return soname_; }
  const std::vector<Section>& sections() const override { return sections_; }
  bool has_debug_info() override { return debug_file() != nullptr && debug_file()->has_dwarf(); }

  const UnwindRule* unwind_rule(Address address) override {
    const auto [entry, is_new] = rules_.try_emplace(address);
    std::optional<UnwindRule>& rule = entry->second;
    if (is_new) {
      rule = read_unwind_rule(eh_frame_.get(), address, architecture_);
      const bool has_debug_frame = !rule && has_debug_info() && (debug_file()->find_section(".debug_frame") != nullptr);
      if (has_debug_frame) rule = read_unwind_rule(dwarf_getcfi(dwarf()), address, architecture_);
    }
    return rule ? &*rule : nullptr;
  }

  const std::vector<SourceFrame>& describe(Address address) override {
    const auto [entry, is_new] = descriptions_.try_emplace(address);
    std::vector<SourceFrame>& frames = entry->second;
    if (!is_new) return frames;
    const std::vector<const Symbol*> symbols = function_symbols(address);
    const std::string_view symbol = symbols.empty() ? "" : symbols.front()->name;
    if (!dwarf_index_ && dwarf() != nullptr) dwarf_index_.emplace(dwarf());
    if (dwarf_index_) frames = dwarf_index_->describe(address, symbol);
    if (frames.empty()) frames.push_back({.function = demangle(symbol)});
    add_aliases(symbols, frames.back());
    return frames;
  }

  std::optional<Range> function_at(Address address) override {
    if (const auto extent = function_extent_from_eh_frame(*file_, address)) return extent;
    const std::vector<const Symbol*> symbols = function_symbols(address);
    if (symbols.empty() || !symbols.front()->contains(address)) return std::nullopt;
    return Range{symbols.front()->start, symbols.front()->end};
  }

  std::optional<Address> find_symbol(const std::string& name) override {
    const auto [entry, is_new] = addresses_.try_emplace(name);
    std::optional<Address>& address = entry->second;
    if (is_new) {
      visit_symbols([&](const Symbol& symbol) {
        if (symbol.name == name) address = symbol.start;
      });
    }
    return address;
  }

  std::string variable_at(Address address) override {
    for (const Symbol* symbol : symbol_table().covering(address)) {
      if (symbol->is_function) continue;
      return demangle(symbol->name) + (address == symbol->start ? "" : "+" + hex(address - symbol->start));
    }
    return {};
  }

 private:
  /// The file that holds the DWARF or the full symbol table, which may be the binary itself.
  const ElfFile* debug_file() {
    if (file_->has_dwarf()) return file_.get();
    if (!separate_debug_file_) separate_debug_file_ = search_->find_debug_file(*file_);
    return separate_debug_file_->get();
  }

  DwarfHandle open_dwarf(const ElfFile* file) {
    if (file == nullptr) return {nullptr, dwarf_end};
    if (auto mended = mended_for_libdw(*file)) file = mended_files_.emplace_back(std::move(mended)).get();
    return {dwarf_begin_elf(file->handle(), DWARF_C_READ, nullptr), dwarf_end};
  }

  Dwarf* dwarf() {
    if (!dwarf_) {
      dwarf_ = open_dwarf(debug_file());
      if (*dwarf_) attach_shared_dwarf(dwarf_->get());
    }
    return dwarf_->get();
  }

  /// libdw would look for dwz's shared file only on this machine, not in a sysroot or a symbol folder.
  void attach_shared_dwarf(Dwarf* main) {
    const char* name = nullptr;
    const void* id = nullptr;
    const ssize_t length = dwelf_dwarf_gnu_debugaltlink(main, &name, &id);
    if (length <= 0) return;
    const ByteView build_id(static_cast<const std::uint8_t*>(id), static_cast<std::size_t>(length));
    shared_file_ = search_->find_shared_file(hex_bytes(build_id), *debug_file(), name);
    shared_dwarf_ = open_dwarf(shared_file_.get());
    if (shared_dwarf_) dwarf_setalt(main, shared_dwarf_.get());
  }

  void visit_symbols(const std::function<void(const Symbol&)>& visit) {
    for_each_symbol(*file_, visit);
    if (debug_file() == file_.get()) return;
    if (debug_file() == nullptr && !mini_debug_info_) mini_debug_info_ = open_mini_debug_info(*file_);
    const ElfFile* more = debug_file() != nullptr ? debug_file() : mini_debug_info_.get();
    if (more != nullptr) for_each_symbol(*more, visit);
  }

  const SymbolTable& symbol_table() {
    if (!symbol_table_) {
      std::vector<Symbol> symbols;
      visit_symbols([&](const Symbol& symbol) { symbols.push_back(symbol); });
      symbol_table_.emplace(std::move(symbols));
    }
    return *symbol_table_;
  }

  std::vector<const Symbol*> function_symbols(Address address) {
    std::vector<const Symbol*> symbols = symbol_table().covering(address);
    if (symbols.empty()) {
      // Assembly often leaves a symbol without a size; its unwind entry then gives the extent.
      if (const auto extent = function_extent_from_eh_frame(*file_, address))
        symbols = symbol_table().covering(extent->start);
      std::erase_if(symbols, [](const Symbol* symbol) { return symbol->size() > 0; });
    }
    std::erase_if(symbols, [](const Symbol* symbol) { return !symbol->is_function; });
    return symbols;
  }

  /// Names that differ only as a library's own aliases do (read, __read, __libc_read) are not worth listing.
  static void add_aliases(const std::vector<const Symbol*>& symbols, SourceFrame& frame) {
    for (const Symbol* symbol : symbols) {
      std::string name = demangle(symbol->name);
      if (name == frame.function || name.starts_with('_') || frame.function.starts_with('_')) continue;
      if (std::find(frame.aliases.begin(), frame.aliases.end(), name) == frame.aliases.end()) {
        frame.aliases.push_back(std::move(name));
      }
    }
  }

  // Members are destroyed from the last up, and each refers only to those above it.
  std::unique_ptr<ElfFile> file_;
  const Architecture& architecture_;
  std::shared_ptr<FileSearch> search_;
  std::vector<Section> sections_;
  std::string soname_;
  std::unique_ptr<Dwarf_CFI, decltype(&dwarf_cfi_end)> eh_frame_;
  std::optional<std::unique_ptr<ElfFile>> separate_debug_file_;
  std::unique_ptr<ElfFile> mini_debug_info_;
  std::unique_ptr<ElfFile> shared_file_;
  std::vector<std::unique_ptr<ElfFile>> mended_files_;
  DwarfHandle shared_dwarf_{nullptr, dwarf_end};
  std::optional<DwarfHandle> dwarf_;
  std::optional<DwarfIndex> dwarf_index_;
  std::optional<SymbolTable> symbol_table_;
  std::unordered_map<Address, std::optional<UnwindRule>> rules_;
  std::unordered_map<Address, std::vector<SourceFrame>> descriptions_;
  std::unordered_map<std::string, std::optional<Address>> addresses_;
};

}  // namespace

std::unique_ptr<Binary> make_elf_binary(std::unique_ptr<ElfFile> file, const Architecture& architecture,
                                        std::shared_ptr<FileSearch> search) {
  return std::make_unique<ElfBinary>(std::move(file), architecture, std::move(search));
}

}  // namespace inquest
