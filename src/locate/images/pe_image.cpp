#include "base/scanner.h"
#include "binary/pe/pe_file.h"
#include "locate/cpu/instruction_set.h"
#include "locate/images/formats.h"
#include "locate/images/linked_image.h"
#include "locate/images/pe_names.h"

namespace inquest {
namespace {

class PeImage final : public LinkedImage {
 public:
  PeImage(PeFile file, std::span<const std::string> debug_files)
      : LinkedImage(*file.architecture), file_(std::move(file)), debug_files_(debug_files) {
    if (!instruction_set.supports_windows())
      throw WrongKind(fmt::format("locate cannot search PE files for {}", architecture.name));
    layout = {
        .extent = file_.extent, .absolute_addresses = file_.extent, .uses_rvas = true, .base = file_.extent.start};
    for (const PeSection& section : file_.sections) {
      if (section.executable || !section.discardable)
        (section.executable ? blocks : data_).push_back({section, section.bytes});
    }
    constants_ = data_;
    if (blocks.empty()) throw WrongKind("it holds no code");
  }

  std::optional<Routine> routine_at(Address address) override {
    const CodeBlock* block = find_range(blocks, address);
    return block != nullptr ? names().routine_at(address, *block) : std::nullopt;
  }

  std::vector<SourcePlace> source_at(Address address) override { return names().source_at(address); }
  std::string variable_at(Address address) override { return table_at(address).value_or(PointerTable()).name; }
  std::optional<PointerTable> table_at(Address address) override { return names().vtable_at(address); }
  std::vector<Address> routine_starts() override { return names().routine_starts(); }
  std::string identity_of_names() override { return std::to_string(names().routine_starts().size()); }

  std::vector<std::string> classes_of(const PointerTable& vtable) override {
    Scanner text(vtable.name);
    text.skip("const ");
    return {std::string(text.rest().substr(0, text.rest().find("::`vftable'")))};
  }

 private:
  std::string symbol_at(Address address) override {
    const auto routine = routine_at(address);
    return routine && routine->start == address ? routine->name : "";
  }

  Imports read_imports() override {
    Imports found;
    for (const auto& [symbol, slot] : file_.imports()) found.emplace(symbol, Import{slot});
    return found;
  }

  PeNames& names() {
    if (names_) return *names_;
    const std::vector<RuntimeFunction> functions = file_.runtime_functions();
    PeIdentity identity{name,
                        layout.extent.start,
                        instruction_set.decorates_c_names(architecture),
                        file_.timestamp,
                        blocks.front().size(),
                        file_.debug_id,
                        file_.pdb_name,
                        file_.exports(),
                        {functions.begin(), functions.end()}};
    return names_.emplace(std::move(identity), std::vector(debug_files_.begin(), debug_files_.end()), caveats);
  }

  PeFile file_;
  std::span<const std::string> debug_files_;
  std::optional<PeNames> names_;
};

}  // namespace

std::unique_ptr<CodeImage> open_pe(const std::string& path, const SharedMapping& mapping,
                                   std::span<const std::string> debug_files) {
  auto image = std::make_unique<PeImage>(PeFile(path, mapping), debug_files);
  image->mapping = mapping;
  return image;
}

}  // namespace inquest
