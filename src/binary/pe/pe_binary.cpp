#include "binary/pe/pe_binary.h"

#include <set>
#include "binary/pe/routine_name.h"
#include "binary/pe/x64_unwind.h"
#include "binary/remembered.h"

namespace inquest {
namespace {

class PeBinary final : public Binary {
 public:
  PeBinary(std::unique_ptr<PeFile> file, std::unique_ptr<PdbFile> pdb, const Architecture& architecture)
      : file_(std::move(file)), pdb_(std::move(pdb)), architecture_(architecture) {
    if (!file_) return;
    sections_.assign(file_->sections.begin(), file_->sections.end());
    runtime_functions_ = unless_damaged([&] { return file_->runtime_functions(); });
  }

  Address link_base() const override { return file_ ? file_->extent.start : 0; }
  std::string soname() const override { return {}; }
  const std::vector<Section>& sections() const override { return sections_; }
  bool has_debug_info() override { return pdb_ != nullptr; }

  const UnwindRule* unwind_rule(Address address) override {
    const auto& rule = rules_.get(address, [&] { return unless_damaged([&] { return read_rule(address); }); });
    return rule ? &*rule : nullptr;
  }

  const std::vector<SourceFrame>& describe(Address address) override {
    return descriptions_.get(address, [&] {
      std::vector<SourceFrame> frames;
      if (pdb_) frames = unless_damaged([&] { return pdb_->source_at(address); });
      if (!frames.empty()) return frames;
      std::string name = pdb_ ? unless_damaged([&] { return symbol_at(address, true); }) : "";
      if (name.empty() && file_) name = unless_damaged([&] { return symbol_at(address, false); });
      frames.push_back({.function = std::move(name)});
      return frames;
    });
  }

  std::optional<Range> function_at(Address address) override {
    if (const RuntimeFunction* function = find_range(runtime_functions_, address)) return *function;
    return pdb_ ? unless_damaged([&] { return pdb_->procedure_at(address); }) : std::nullopt;
  }

  std::optional<Address> find_symbol(const std::string& /*name*/) override { return std::nullopt; }
  std::string variable_at(Address /*address*/) override { return {}; }

  std::vector<std::string> problems() override { return {problems_.begin(), problems_.end()}; }

 private:
  /// A damaged table gives an empty result, so that the rest of the analysis can go on.
  template <typename Read>
  std::invoke_result_t<Read> unless_damaged(const Read& read) {
    try {
      return read();
    } catch (const Error& error) {
      problems_.insert(error.what());
      return {};
    }
  }

  std::optional<UnwindRule> read_rule(Address address) {
    if (architecture_.windows.unwind_data == WindowsUnwindData::frame_data && pdb_) {
      if (!frame_data_) frame_data_.emplace(pdb_->frame_data());
      return frame_data_->rule_at(address);
    }
    const Section* section = find_range(sections_, address);
    if (runtime_functions_.empty() || section == nullptr || !section->executable) return std::nullopt;
    return x64_unwind_rule(*file_, find_range(runtime_functions_, address), address);
  }

  std::string symbol_at(Address address, bool in_pdb) {
    std::optional<PublicSymbols>& symbols = in_pdb ? public_symbols_ : exports_;
    if (!symbols) symbols = in_pdb ? pdb_->public_symbols() : file_->exports();
    const auto next = symbols->upper_bound(address);
    if (next == symbols->begin()) return {};
    const auto& [start, symbol] = *std::prev(next);
    // Most routines are not exported, so the nearest export is usually wrong. A PDB's public symbols leave few gaps.
    const RuntimeFunction* function = find_range(runtime_functions_, address);
    const bool covers =
        function != nullptr
            ? start >= function->start
            : start == address || (in_pdb && !unless_damaged([&] { return pdb_->procedure_at(start); }));
    return covers ? routine_name(symbol, in_pdb && architecture_.windows.decorates_c_names) : "";
  }

  std::unique_ptr<PeFile> file_;
  std::unique_ptr<PdbFile> pdb_;
  const Architecture& architecture_;
  std::vector<Section> sections_;
  std::vector<RuntimeFunction> runtime_functions_;
  std::optional<FrameDataTable> frame_data_;
  std::optional<PublicSymbols> public_symbols_;
  std::optional<PublicSymbols> exports_;
  std::set<std::string> problems_;
  Remembered<std::optional<UnwindRule>> rules_;
  Remembered<std::vector<SourceFrame>> descriptions_;
};

}  // namespace

std::shared_ptr<Binary> make_pe_binary(std::unique_ptr<PeFile> file, std::unique_ptr<PdbFile> pdb,
                                       const Architecture& architecture) {
  return std::make_shared<PeBinary>(std::move(file), std::move(pdb), architecture);
}

}  // namespace inquest
