#include "binary/elf/elf_binary.h"

#include <algorithm>
#include <unordered_map>

#include "arch/architecture.h"
#include "base/text.h"
#include "binary/demangle.h"
#include "binary/dwarf/call_frame_info.h"
#include "binary/dwarf/compiled_source.h"
#include "binary/dwarf/debug_info.h"
#include "binary/elf/go_table.h"
#include "binary/elf/symbol_table.h"
#include "binary/remembered.h"
#include "input/inflating_stream.h"
#include "signature/function_name.h"

namespace inquest {
namespace {

/// MiniDebugInfo: a small xz-compressed ELF file with function names, in .gnu_debugdata (GDB manual, "MiniDebugInfo").
std::unique_ptr<ElfFile> open_mini_debug_info(const ElfFile& file) {
  const ByteView packed = file.content(file.find_section(".gnu_debugdata"));
  if (packed.empty()) return nullptr;
  constexpr std::size_t max_size = 256 << 20;
  std::optional<Bytes> image = inflate_all(packed, max_size);
  return image ? ElfFile::from_image(std::move(*image)) : nullptr;
}

std::optional<NamedRange> first_of(const std::vector<const Symbol*>& symbols) {
  if (symbols.empty()) return std::nullopt;
  return NamedRange{{symbols.front()->start, symbols.front()->end}, demangle(symbols.front()->name)};
}

class ElfBinary final : public Binary {
 public:
  ElfBinary(std::unique_ptr<ElfFile> file, const Architecture& architecture, std::shared_ptr<FileSearch> search)
      : file_(std::move(file)),
        architecture_(architecture),
        search_(std::move(search)),
        sections_(file_->loaded_sections()),
        soname_(file_->soname()),
        eh_frame_(dwarf_getcfi_elf(file_->handle()), dwarf_cfi_end),
        go_table_(GoTable::of(*file_)) {}

  Address link_base() const override { return file_->link_base(); }
  std::string soname() const override { return soname_; }
  const std::vector<Section>& sections() const override { return sections_; }
  bool has_debug_info() override { return debug_file() != nullptr && debug_file()->has_dwarf(); }

  const UnwindRule* unwind_rule(Address address) override {
    const auto& rule = rules_.get(address, [&] {
      if (go_table_ && go_table_->function_at(address)) return go_table_->unwind_rule(address, architecture_);
      auto from_eh_frame = read_unwind_rule(eh_frame_.get(), address, architecture_);
      if (from_eh_frame || !has_debug_info()) return from_eh_frame;
      return read_unwind_rule(debug_info().debug_frame(), address, architecture_);
    });
    return rule ? &*rule : nullptr;
  }

  const std::vector<SourceFrame>& describe(Address address) override {
    return descriptions_.get(address, [&] {
      const std::vector<const Symbol*> symbols = symbol_table().functions_at(address);
      const std::string_view symbol = symbols.empty() ? "" : symbols.front()->name;
      std::vector<SourceFrame> frames;
      if (has_debug_info()) frames = debug_info().describe(address, symbol);
      if (go_table_ && go_table_->function_at(address)) {
        if (frames.empty() || frames.back().function.empty()) frames = {go_table_->describe(address)};
        for (SourceFrame& frame : frames) frame.is_go = true;
        return frames;
      }
      if (frames.empty()) frames.push_back({.function = demangle(symbol)});
      add_aliases(symbols, frames.back());
      frames.back().in_static_libc = frames.back().line == 0 && is_static_libc(symbols);
      return frames;
    });
  }

  std::optional<Range> function_at(Address address) override {
    if (const auto extent = go_table_ ? go_table_->function_at(address) : std::nullopt) return extent;
    if (const auto extent = function_extent_from_eh_frame(*file_, address)) return extent;
    const std::vector<const Symbol*> symbols = symbol_table().functions_at(address);
    if (symbols.empty() || !symbols.front()->contains(address)) return std::nullopt;
    return Range{symbols.front()->start, symbols.front()->end};
  }

  std::optional<Address> find_symbol(const std::string& name) override {
    const auto [entry, is_new] = addresses_.try_emplace(name);
    if (is_new) entry->second = symbol_table().address_of(name);
    return entry->second;
  }

  std::optional<NamedRange> data_symbol_at(Address address) override {
    return first_of(symbol_table().variables_at(address));
  }

  std::optional<NamedRange> code_symbol_at(Address address) override {
    auto symbol = first_of(symbol_table().functions_at(address));
    // A template's name starts with its return type.
    const std::size_t start = symbol ? symbol->name.find(bare_name(symbol->name)) : std::string::npos;
    if (symbol && start != std::string::npos) symbol->name.erase(0, start);
    return symbol;
  }

  std::string variable_at(Address address) override {
    const auto symbol = data_symbol_at(address);
    return symbol ? symbol->name + (address == symbol->start ? "" : "+" + hex(address - symbol->start)) : "";
  }

  bool is_offset_table(Address address) const override { return file_->is_offset_table(address); }

  std::string import_at(Address slot) override {
    return imports_.get(slot, [&] { return demangle(file_->import_at(slot)); });
  }

  DebugInfo* dwarf() override { return has_debug_info() ? &debug_info() : nullptr; }

  DebugScopes* debug_scopes() override {
    if (!has_debug_info()) return nullptr;
    return debug_info().scopes([this](const std::string& name) { return symbol_table().constructor_of(name); });
  }

  std::string source_path(Address address, const std::string& file) override {
    DwarfIndex* index = has_debug_info() && !file.starts_with('/') ? debug_info().index() : nullptr;
    return index != nullptr ? path_of_source(*index, address, file) : file;
  }

  CompiledSource compiled_source(Address address, const std::string& file) override {
    DwarfIndex* index = has_debug_info() ? debug_info().index() : nullptr;
    return index != nullptr ? read_compiled_source(*index, debug_info().section(".debug_line"), address, file)
                            : CompiledSource();
  }

  /// "ELF Handling For Thread-Local Storage", section 3.4.
  std::optional<std::int64_t> thread_local_block() override {
    const auto segment = std::ranges::find(file_->segments(), PT_TLS, &GElf_Phdr::p_type);
    if (segment == file_->segments().end() || segment->p_align == 0) return std::nullopt;
    const auto aligned = [&](std::uint64_t size) { return size + -size % segment->p_align; };
    return architecture_.tls_variant == TlsVariant::below_thread_pointer ? -aligned(segment->p_memsz)
                                                                         : aligned(2ULL * architecture_.pointer_size);
  }

  BinaryFiles files() override {
    const ElfFile* shared = has_debug_info() ? debug_info().shared_file() : nullptr;
    return {.code = file_->has_code() ? file_->path() : "",
            .debug = debug_file() != nullptr ? debug_file()->path() : "",
            .shared = shared != nullptr ? shared->path() : "",
            .shared_id = shared != nullptr ? shared->build_id() : ""};
  }

  bool has_go_code() const override { return go_table_.has_value(); }

  std::vector<std::string> problems() override {
    return debug_info_ ? debug_info_->problems() : std::vector<std::string>();
  }

 private:
  /// The file that holds the DWARF or the full symbol table, which may be the binary itself.
  const ElfFile* debug_file() {
    if (file_->has_dwarf()) return file_.get();
    if (!separate_debug_file_) separate_debug_file_ = search_->find_debug_file(*file_);
    return separate_debug_file_->get();
  }

  DebugInfo& debug_info() { return debug_info_ ? *debug_info_ : debug_info_.emplace(*debug_file(), *search_); }

  SymbolTable& symbol_table() {
    if (symbol_table_) return *symbol_table_;
    if (debug_file() == nullptr) mini_debug_info_ = open_mini_debug_info(*file_);
    const ElfFile* more = debug_file() != nullptr ? debug_file() : mini_debug_info_.get();
    return symbol_table_.emplace(*file_, more != file_.get() ? more : nullptr);
  }

  /// Linkers put the C library after the program's own objects, starting with __libc_start_main. The maths library
  /// comes earlier, but each of its functions has a reserved alias, such as __remquo for remquo.
  bool is_static_libc(const std::vector<const Symbol*>& symbols) {
    if (symbols.empty() || !soname_.empty() || file_->find_section(".interp") != nullptr) return false;
    const std::string_view name = symbols.front()->name;
    const auto first = find_symbol("__libc_start_main");
    if (!first || name.starts_with("_Z") || name.starts_with("_R") || name == "main") return false;
    return symbols.front()->start >= *first || std::ranges::any_of(symbols, [&](const Symbol* alias) {
             return std::string_view(alias->name).starts_with("__") && std::string_view(alias->name).ends_with(name);
           });
  }

  /// Omits a library's internal aliases of one name, such as __read and __libc_read for read.
  static void add_aliases(const std::vector<const Symbol*>& symbols, SourceFrame& frame) {
    for (const Symbol* symbol : symbols) {
      std::string name = demangle(symbol->name);
      if (name == frame.function || name.starts_with('_') || frame.function.starts_with('_')) continue;
      if (std::find(frame.aliases.begin(), frame.aliases.end(), name) == frame.aliases.end()) {
        frame.aliases.push_back(std::move(name));
      }
    }
  }

  // Members are destroyed in reverse order, so each may refer only to those above it.
  std::unique_ptr<ElfFile> file_;
  const Architecture& architecture_;
  std::shared_ptr<FileSearch> search_;
  std::vector<Section> sections_;
  std::string soname_;
  std::unique_ptr<Dwarf_CFI, decltype(&dwarf_cfi_end)> eh_frame_;
  std::optional<GoTable> go_table_;
  std::optional<std::unique_ptr<ElfFile>> separate_debug_file_;
  std::unique_ptr<ElfFile> mini_debug_info_;
  std::optional<DebugInfo> debug_info_;
  std::optional<SymbolTable> symbol_table_;
  Remembered<std::optional<UnwindRule>> rules_;
  Remembered<std::vector<SourceFrame>> descriptions_;
  Remembered<std::string> imports_;
  std::unordered_map<std::string, std::optional<Address>> addresses_;
};

}  // namespace

std::unique_ptr<Binary> make_elf_binary(std::unique_ptr<ElfFile> file, const Architecture& architecture,
                                        std::shared_ptr<FileSearch> search) {
  return std::make_unique<ElfBinary>(std::move(file), architecture, std::move(search));
}

}  // namespace inquest
