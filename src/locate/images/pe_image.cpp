#include "binary/pe/pe_file.h"
#include "locate/images/formats.h"
#include "locate/images/linked_image.h"
#include "locate/images/pe_names.h"

namespace inquest {
namespace {

class PeImage final : public LinkedImage {
 public:
  PeImage(const std::string& path, SharedMapping mapping, std::span<const std::string> debug_files)
      : file_(path, std::move(mapping)), debug_files_(debug_files) {
    if (!file_.architecture->is_x86()) throw WrongKind("its code is not x86 or x86-64");
    pointer_size = file_.architecture->pointer_size;
    absolute_addresses_ = extent_ = file_.extent;
    for (const PeSection& section : file_.sections) {
      if (section.executable || !section.discardable)
        (section.executable ? blocks : data_).push_back({section, section.bytes});
    }
    if (blocks.empty()) throw WrongKind("it holds no code");
  }

  std::optional<Routine> routine_at(Address address) override {
    const CodeBlock* block = find_range(blocks, address);
    return block != nullptr ? names().routine_at(address, *block) : std::nullopt;
  }

  std::vector<SourcePlace> source_at(Address address) override { return names().source_at(address); }
  std::string variable_at(Address address) override { return names().vtable_at(address); }

  bool is_address(Address operand, std::uint64_t value) const override {
    // MSVC's x64 code indexes tables by their distance from the image base.
    const bool is_relative_to_base =
        pointer_size == 8 && value >= blocks.front().start - extent_.start && value < extent_.size();
    const ByteView before = code_at(operand - 2);
    const bool is_indexed = before.size() > 1 && (before[0] & 0xc7) == 0x84 && (before[1] & 0x38) != 0x20;
    return (is_relative_to_base && is_indexed) || LinkedImage::is_address(operand, value);
  }

 private:
  Imports read_imports() override {
    Imports found;
    for (const auto& [symbol, slot] : file_.imports()) found.emplace(symbol, Import{slot});
    return found;
  }

  PeNames& names() {
    if (names_) return *names_;
    const std::vector<RuntimeFunction> functions = file_.runtime_functions();
    PeIdentity identity{name,
                        extent_.start,
                        pointer_size,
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

std::unique_ptr<CodeImage> open_pe(const std::string& path, SharedMapping mapping,
                                   std::span<const std::string> debug_files) {
  return std::make_unique<PeImage>(path, std::move(mapping), debug_files);
}

}  // namespace inquest
