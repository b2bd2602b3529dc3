#include "binary/breakpad/breakpad_binary.h"

#include "base/file.h"
#include "binary/breakpad/symbol_index.h"
#include "binary/remembered.h"

namespace inquest {
namespace {

class BreakpadBinary final : public Binary {
 public:
  BreakpadBinary(const File& file, std::shared_ptr<Binary> code, const Architecture& architecture)
      : text_(file), code_(std::move(code)), architecture_(architecture) {}

  Address link_base() const override { return code_ ? code_->link_base() : 0; }
  std::string soname() const override { return code_ ? code_->soname() : ""; }
  const std::vector<Section>& sections() const override { return code_ ? code_->sections() : no_sections_; }
  bool has_debug_info() override { return index().has_lines(); }

  const UnwindRule* unwind_rule(Address address) override {
    // The binary's own tables also cover epilogues and signal frames, which .sym files leave out.
    if (const UnwindRule* own = code_ ? code_->unwind_rule(address) : nullptr) return own;
    const auto& rule = rules_.get(address, [&] { return index().unwind_rule(address - link_base(), architecture_); });
    return rule ? &*rule : nullptr;
  }

  const std::vector<SourceFrame>& describe(Address address) override {
    const auto& frames = descriptions_.get(address, [&] { return index().describe(address - link_base()); });
    return frames.back().function.empty() && code_ ? code_->describe(address) : frames;
  }

  std::optional<Range> function_at(Address address) override {
    const auto range = index().function_at(address - link_base());
    if (range) return Range{range->start + link_base(), range->end + link_base()};
    return code_ ? code_->function_at(address) : std::nullopt;
  }

  std::optional<Address> find_symbol(const std::string& name) override {
    return code_ ? code_->find_symbol(name) : std::nullopt;
  }
  std::string variable_at(Address address) override { return code_ ? code_->variable_at(address) : ""; }

 private:
  const SymbolIndex& index() { return index_ ? *index_ : index_.emplace(as_text(text_.bytes())); }

  MappedFile text_;
  std::shared_ptr<Binary> code_;
  const Architecture& architecture_;
  std::vector<Section> no_sections_;
  std::optional<SymbolIndex> index_;
  Remembered<std::optional<UnwindRule>> rules_;
  Remembered<std::vector<SourceFrame>> descriptions_;
};

}  // namespace

std::shared_ptr<Binary> make_breakpad_binary(const std::string& path, std::shared_ptr<Binary> code,
                                             const Architecture& architecture) {
  const auto file = File::open_regular(path);
  return file ? std::make_shared<BreakpadBinary>(*file, std::move(code), architecture) : nullptr;
}

}  // namespace inquest
