#include "locate/images/pe_names.h"

#include <algorithm>
#include <array>
#include <filesystem>

#include "base/file.h"
#include "base/text.h"

namespace inquest {
namespace {

std::string stem_of(const std::string& path) {
  const std::string_view name = base_name(path);
  return to_lower(name.substr(0, name.rfind('.')));
}

}  // namespace

PeNames::PeNames(PeIdentity identity, std::vector<std::string> debug_files, std::vector<std::string>& caveats)
    : identity_(std::move(identity)) {
  const std::filesystem::path program(identity_.path);
  for (const auto& beside :
       {program.parent_path() / base_name(identity_.pdb_name), std::filesystem::path(program).replace_extension(".pdb"),
        std::filesystem::path(program).replace_extension(".map")}) {
    if (std::ranges::count(debug_files, beside.string()) == 0 && is_debug_companion(beside))
      debug_files.push_back(beside);
  }
  // A folder may hold thousands of programs, and each cannot try all their PDBs.
  constexpr std::size_t max_of_other_names = 64;
  const auto others = std::ranges::stable_partition(
      debug_files, [&, own = stem_of(identity_.path), pdb = stem_of(identity_.pdb_name)](const std::string& path) {
        const std::string stem = stem_of(path);
        return stem == own || stem == pdb;
      });
  if (others.size() > max_of_other_names) debug_files.erase(others.begin(), others.end());
  std::vector<std::string> refusals;
  for (const std::string& path : debug_files) {
    try {
      const bool expected = debug_files.size() == 1 || stem_of(path) == stem_of(identity_.path);
      if (!try_debug_file(path) && expected) refusals.push_back(path + " belongs to another build, and was not used");
    } catch (const Error& error) {
      refusals.push_back(fmt::format("{} was not used: {}", path, error.what()));
    }
    if (pdb_) return;
  }
  caveats.insert(caveats.end(), refusals.begin(), refusals.end());
  if (!unverified_map_.empty())
    caveats.push_back(unverified_map_ +
                      " has no timestamp; it was matched to this build only by its name and code size");
  if (symbols_.empty()) caveats.emplace_back("no PDB or linker map of this build was found; add one with --in");
}

bool PeNames::try_debug_file(const std::string& path) {
  std::array<std::uint8_t, 1024> start{};
  File::open(path).read_at(0, start);
  if (PdbFile::starts_like_one(as_text(start))) {
    auto pdb = PdbFile::open(path, identity_.image_base);
    if (pdb->debug_id() != identity_.debug_id) return false;
    symbols_ = pdb->public_symbols();
    pdb_ = std::move(pdb);
    return true;
  }
  LinkerMap map = read_linker_map(path);
  // A timestamp counts whole seconds, so two programs of one build can share it.
  const bool same_name =
      stem_of(map.program + ".map") == stem_of(identity_.path) || stem_of(path) == stem_of(identity_.path);
  const bool same_size = map.code_size == identity_.code_size;
  const bool belongs =
      map.timestamp == 0 ? same_name && same_size : map.timestamp == identity_.timestamp && (same_name || same_size);
  if (!belongs) return false;
  unverified_map_ = map.timestamp == 0 ? path : "";
  symbols_ = std::move(map.symbols);
  return true;
}

std::optional<Routine> PeNames::extent_at(Address address, Range section) {
  if (auto procedure = pdb_ ? pdb_->procedure_at(address) : std::nullopt) return Routine{*procedure, procedure->name};
  const auto next = symbols_.upper_bound(address);
  const Range* unwound = find_range(identity_.unwind_extents, address);
  const Address last = next != symbols_.begin() ? std::prev(next)->first : 0;
  if (unwound != nullptr && last <= unwound->start) return Routine{*unwound};
  // Only symbols are extended to the next one. Most routines are not exported, so the nearest export is usually wrong.
  if (!section.contains(last) || (pdb_ && pdb_->procedure_at(last))) return std::nullopt;
  Routine routine{{last, next != symbols_.end() ? std::min(next->first, section.end) : section.end}};
  routine.end_is_assumed = true;
  return routine;
}

std::optional<Routine> PeNames::routine_at(Address address, Range section) {
  std::optional<Routine> routine = extent_at(address, section);
  if (!routine) return routine;
  const auto add_name = [&](const std::string& symbol, bool has_c_decoration) {
    std::string name = routine_name(symbol, has_c_decoration);
    if (routine->name.empty()) routine->name = name;
    if (routine->symbol.empty() && name == routine->name) {
      routine->symbol = symbol;
    } else if (name != routine->name && std::ranges::count(routine->aliases, name) == 0) {
      routine->aliases.push_back(std::move(name));
    }
  };
  for (auto [entry, end] = symbols_.equal_range(routine->start); entry != end; ++entry) {
    add_name(entry->second, identity_.has_c_decoration);
  }
  // A PDB and the demangler spell some names differently. With one symbol, that is not identical code folding.
  if (symbols_.count(routine->start) == 1) {
    routine->symbol = symbols_.find(routine->start)->second;
    routine->aliases.clear();
  }
  for (auto [entry, end] = identity_.exports.equal_range(routine->start); entry != end; ++entry) {
    if (symbols_.empty()) add_name(entry->second, false);
    routine->exports.push_back(entry->second);
  }
  return routine;
}

std::vector<SourcePlace> PeNames::source_at(Address address) {
  std::vector<SourcePlace> places;
  if (!pdb_) return places;
  for (const SourceFrame& frame : pdb_->source_at(address)) places.push_back({frame.function, frame.file, frame.line});
  return places;
}

std::optional<PointerTable> PeNames::vtable_at(Address address) const {
  const auto next = symbols_.upper_bound(address);
  if (next == symbols_.begin() || !std::prev(next)->second.starts_with("??_7")) return std::nullopt;
  const auto& [start, symbol] = *std::prev(next);
  // MSVC's symbol is at the first routine. clang's is too, although its type information comes just before.
  return PointerTable{{start, address + 1}, routine_name(symbol, false), start};
}

std::vector<Address> PeNames::routine_starts() const {
  std::vector<Address> starts;
  for (const auto* symbols : {&symbols_, &identity_.exports}) {
    for (const auto& [start, symbol] : *symbols) starts.push_back(start);
  }
  for (const Range extent : identity_.unwind_extents) starts.push_back(extent.start);
  return starts;
}

}  // namespace inquest
