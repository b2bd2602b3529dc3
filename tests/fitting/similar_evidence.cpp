// Prints the evidence that the similar search weighs, for bench/similar_fit.py.
// Usage: similar_evidence FILE... < PASTES, with a form feed after each paste.
// Each paste gives a line for "none of these", a line for each candidate, and an empty line.

#include <fmt/format.h>

#include <iostream>
#include <ranges>

#include "locate/similar/similar_search.h"
#include "locate/snippet/snippet.h"

int main(int argc, char** argv) try {
  using namespace inquest;
  constexpr std::size_t max_candidates = 25;
  LocateResult counts;
  SearchedFiles files({argv + 1, argv + argc}, {}, nullptr, counts);
  files.for_each([](CodeImage&, SearchedFiles::ImageId) { return true; });
  for (std::string paste; std::getline(std::cin, paste, '\f');) {
    const std::vector<Snippet> runs = read_paste(paste);
    const Snippet& snippet = runs[best_run(runs)];
    SimilarSearch search(snippet, **files.architectures().begin());
    files.for_each([&](CodeImage& image, SearchedFiles::ImageId id) {
      search.add(image, id);
      return true;
    });
    const std::vector<SimilarSearch::Candidate> candidates = search.rank(files);
    fmt::print("- {:.3f}\n", fmt::join(evidence_for_none(search.paste()), " "));
    for (const SimilarSearch::Candidate& candidate : candidates | std::views::take(max_candidates))
      fmt::print("{} {:.3f}\n", candidate.symbol.empty() ? "?" : candidate.symbol,
                 fmt::join(candidate.alignment.evidence, " "));
    fmt::print("\n");
  }
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return 1;
}
