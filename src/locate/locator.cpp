#include "locate/locator.h"

#include <algorithm>
#include <filesystem>
#include <set>
#include <utility>

#include "base/text.h"
#include "input/inputs.h"
#include "locate/callers.h"
#include "locate/cpu/instruction_set.h"
#include "locate/match_details.h"
#include "locate/search/byte_search.h"
#include "locate/search/narrowing.h"
#include "process/crash_guard.h"

namespace inquest {
namespace {

/// Further matches get a name and a line, but no listing or callers.
constexpr std::size_t max_in_detail = 20;
/// A single match does not need the narrowing table, so it is skipped if there is more code than this.
constexpr std::size_t max_size_for_optional_narrowing = 8 << 20;

/// The PDBs and linker maps among the paths go to `debug_files`.
CodeImages open_all(const std::vector<std::string>& paths, std::vector<std::string>& debug_files,
                    LocateResult& result) {
  InputList inputs = list_inputs(paths);
  result.failed = std::move(inputs.failed);
  result.skipped = inputs.skipped;
  std::erase_if(inputs.files, [&](const Input& input) {
    if (!is_debug_companion(input.path)) return false;
    debug_files.push_back(input.path);
    return true;
  });
  if (inputs.files.empty() && !debug_files.empty()) {
    fail("{}: a PDB or a linker map holds no code; give the program too", debug_files.front());
  }
  CodeImages images;
  std::set<std::string> seen;
  for (const Input& input : inputs.files) {
    // Symbolic links give one library several names.
    std::error_code unresolved;
    const std::string real_path = std::filesystem::canonical(input.path, unresolved);
    if (!unresolved && !seen.insert(real_path).second) continue;
    try {
      const CrashGuard working(input.path);
      open_images(input.path, debug_files, images);
      ++result.files_searched;
    } catch (const Error& error) {
      if (input.is_skipped_for(error)) {
        ++result.skipped;
      } else {
        result.failed.push_back({input.path, error.what()});
      }
    }
  }
  return images;
}

/// Symbols are read lazily, so damage may show during the search. The error then fails only that file.
class FileErrorGuard {
 public:
  explicit FileErrorGuard(std::vector<FailedInput>& failed) : failed_(failed) {}

  template <typename Action>
  void operator()(const CodeImage& image, const Action& action) const {
    try {
      const CrashGuard working(image.name);
      action();
    } catch (const Error& error) {
      if (std::ranges::count(failed_, image.name, &FailedInput::path) == 0)
        failed_.push_back({image.name, error.what()});
    }
  }

 private:
  std::vector<FailedInput>& failed_;
};

struct Found {
  Hits hits;
  std::optional<Hit> nearest_miss;
};

Found search_bytes(const Snippet& snippet, const std::vector<CodeImage*>& images, LocateResult& result) {
  const FileErrorGuard guard(result.failed);
  Found found;
  for (const MatchTier tier : {MatchTier::exact, MatchTier::masked, MatchTier::clipped}) {
    for (CodeImage* image : images) guard(*image, [&] { find_bytes(snippet, tier, *image, found.hits); });
    if (found.hits.count == 0) continue;
    result.tier = tier;
    std::size_t code_size = 0;
    for (const CodeImage* image : images) {
      for (const CodeBlock& block : image->blocks) code_size += block.size();
    }
    const Hit& first = found.hits.kept.front();
    if (found.hits.count > 1 || code_size <= max_size_for_optional_narrowing) {
      guard(*first.image, [&] { result.narrowing = narrowing_of(snippet, tier, first, images); });
    }
    return found;
  }
  found.nearest_miss = find_nearest_miss(snippet, images);
  return found;
}

Found search_text(const Snippet& snippet, const std::vector<CodeImage*>& images, LocateResult& result,
                  Warnings& warnings) {
  DisassemblySearch search;
  for (const PastedInstruction& instruction : snippet.instructions) search.narrowing.push_back({instruction.text});
  for (const InstructionSet* set : all_instruction_sets()) set->find_text(snippet, images_using(*set, images), search);
  if (!search.unknown_mnemonics.empty()) {
    warnings.push_back("only operands and length were compared for these unknown mnemonics: " +
                       list_in_words(search.unknown_mnemonics));
  }
  result.tier = MatchTier::text;
  result.narrowing = std::move(search.narrowing);
  return {std::move(search.hits), search.nearest_miss};
}

}  // namespace

LocateResult find_snippet(const Snippet& snippet, const std::vector<std::string>& paths, bool with_callers,
                          Warnings& warnings) {
  LocateResult result;
  std::vector<std::string> debug_files;
  const CodeImages owned = open_all(paths, debug_files, result);
  std::vector<CodeImage*> images;
  for (const auto& image : owned) {
    if (snippet.architecture == nullptr || snippet.architecture == &image->architecture) images.push_back(image.get());
  }
  if (images.empty() && !owned.empty()) {
    warnings.push_back(fmt::format("the snippet is {} code, but none of the files is",
                                   instruction_set_of(*snippet.architecture).name()));
  }
  const Found found =
      snippet.bytes.empty() ? search_text(snippet, images, result, warnings) : search_bytes(snippet, images, result);
  const std::vector<Hit>& hits = found.hits.kept;
  const FileErrorGuard guard(result.failed);

  result.match_count = found.hits.count;
  for (const Hit& hit : hits) {
    const bool in_detail = result.matches.size() < max_in_detail;
    Match& match = result.matches.emplace_back(Match{.file = hit.image->name});
    guard(*hit.image, [&] {
      match = describe_hit(snippet, hit, in_detail);
      const auto routine = with_callers && in_detail ? routine_of(snippet, hit) : std::nullopt;
      if (routine) match.callers = find_callers(*hit.image, *routine, images);
    });
    for (const std::string& caveat : std::exchange(hit.image->caveats, {}))
      warnings.push_back(hit.image->name + ": " + caveat);
  }
  if (hits.size() > 1) guard(*hits[0].image, [&] { result.bytes_to_narrow = bytes_to_narrow(hits, result.tier); });
  if (hits.empty() && found.nearest_miss) {
    guard(*found.nearest_miss->image, [&] { result.nearest_miss = describe_hit(snippet, *found.nearest_miss, true); });
  }
  if (hits.size() > max_in_detail) {
    warnings.push_back(fmt::format("{} match: {} are listed, and callers are searched for the first {} at most",
                                   counted(result.match_count, "place"), with_commas(hits.size()), max_in_detail));
  }
  return result;
}

}  // namespace inquest
