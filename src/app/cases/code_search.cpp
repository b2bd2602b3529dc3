#include "app/cases/code_search.h"

#include "base/error.h"
#include "base/file.h"
#include "locate/locator.h"

namespace inquest {

CodeSearch code_search_in(const SearchPaths& paths) {
  std::vector<std::string> files = paths.symbol_folders;
  if (!paths.executable.empty()) files.push_back(paths.executable);
  if (is_directory(paths.store)) files.push_back(paths.store);
  if (files.empty()) return {};
  return [files](ByteView code, std::size_t marked) -> std::optional<LocatedCode> {
    const Snippet snippet{
        .bytes = {code.begin(), code.end()}, .known = std::vector(code.size(), true), .marked = marked};
    try {
      Warnings ignored;
      const LocateResult result =
          find_snippet(snippet, {.files = files, .with_callers = false, .with_inexact = false}, ignored);
      if (result.tier != MatchTier::exact || result.match_count != 1) return std::nullopt;
      const Match& match = result.matches.front();
      return match.address ? std::optional(LocatedCode{match.file, *match.address}) : std::nullopt;
    } catch (const Error&) {
      // The files hold no code to search, and the case will say that its binary was not found.
      return std::nullopt;
    }
  };
}

}  // namespace inquest
