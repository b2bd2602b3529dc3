#include "locate/similar/similar_search.h"

#include <algorithm>
#include <cmath>
#include <set>

#include "base/parallel.h"
#include "locate/cpu/instruction_set.h"
#include "signature/function_name.h"

namespace inquest {
namespace {

/// Fewer instructions than this are like too much other code.
constexpr std::size_t min_instructions = 4;
constexpr std::size_t max_listed = 4;
/// The best must reach the first score for any to be listed.
constexpr double min_best_score = 0.05, min_later_score = 0.0005;
/// No test of ours can show that a routine is more certain than this.
constexpr double max_score = 0.99;
/// The paste's own name for its code may be that of a neighbour, so it only multiplies the odds by 20.
constexpr double weight_of_pasted_name = 3;

/// The counterpart that stands for the whole: the faulting instruction's or the nearest to it, else the strongest.
Address focus_of(const PasteFeatures& paste, const Alignment& alignment) {
  const auto fault = std::ranges::find(paste.instructions, true, &PasteFeatures::Instruction::is_faulting);
  Address focus = 0;
  double best = -HUGE_VAL;
  for (std::size_t i = 0; i < alignment.counterparts.size(); ++i) {
    const auto& counterpart = alignment.counterparts[i];
    if (!counterpart) continue;
    const auto distance = std::abs(paste.instructions.begin() + static_cast<std::ptrdiff_t>(i) - fault);
    const double merit = fault != paste.instructions.end() ? -static_cast<double>(distance) : counterpart->weight;
    if (merit > best) focus = counterpart->address;
    best = std::max(best, merit);
  }
  return focus;
}

}  // namespace

const Architecture* architecture_for(const Snippet& snippet, const std::set<const Architecture*>& offered) {
  if (snippet.architecture != nullptr) return offered.contains(snippet.architecture) ? snippet.architecture : nullptr;
  if (offered.size() == 1 && snippet.instructions.empty()) return *offered.begin();
  const Architecture* fallback = nullptr;
  for (const Architecture* architecture : offered) {
    const Architecture* guess = instruction_set_of(*architecture).guess_architecture(snippet);
    if (guess == architecture) return guess;
    if (guess != nullptr) fallback = architecture;
  }
  return fallback;
}

SimilarSearch::SimilarSearch(const Snippet& snippet, const Architecture& architecture)
    : paste_(snippet, architecture), shortlist_(paste_, snippet.symbol) {}

void SimilarSearch::add(CodeImage& image, SearchedFiles::ImageId id) {
  if (&image.architecture == &paste_.architecture && paste_.instructions.size() >= min_instructions)
    shortlist_.add(image, id);
}

std::vector<SimilarSearch::Candidate> SimilarSearch::rank(SearchedFiles& files) {
  const std::vector<Shortlist::Entry> entries = shortlist_.take_best();
  std::vector<SearchedFiles::ImageId> images;
  for (const Shortlist::Entry& entry : entries) {
    if (images.empty() || images.back() != entry.image) images.push_back(entry.image);
  }
  std::vector<Candidate> candidates;
  files.for_each_of(images, [&](CodeImage& image, SearchedFiles::ImageId id) {
    const std::span own(std::ranges::equal_range(entries, id, {}, &Shortlist::Entry::image));
    std::vector<Alignment> alignments(own.size());
    for_each_in_parallel(own.size(), image.instruction_set.max_tracing_threads(image), [&](std::size_t i) {
      DataFlow flow(image.architecture, &image);
      image.instruction_set.trace_code(image, own[i].code, flow);
      alignments[i] = align(paste_, flow.trace());
    });
    for (std::size_t i = 0; i < own.size(); ++i) {
      Alignment& alignment = alignments[i];
      if (std::ranges::none_of(alignment.counterparts, [](const auto& one) { return one.has_value(); })) continue;
      const auto routine = image.routine_at(focus_of(paste_, alignment));
      const double log_odds = weigh(alignment.evidence) + (own[i].has_pasted_name ? weight_of_pasted_name : 0);
      candidates.push_back(
          {id, routine ? std::string(without_clone_suffix(routine->symbol)) : "", std::move(alignment), log_odds});
    }
    return false;
  });
  std::ranges::stable_sort(candidates, std::greater(), &Candidate::log_odds);
  std::set<std::string> seen;
  std::erase_if(candidates,
                [&](const Candidate& one) { return !one.symbol.empty() && !seen.insert(one.symbol).second; });
  return candidates;
}

SimilarRoutine SimilarSearch::describe(const Candidate& candidate, CodeImage& image) const {
  const Address focus = focus_of(paste_, candidate.alignment);
  const Routine routine = image.routine_at(focus).value_or(Routine{{focus, focus}});
  SimilarRoutine similar{image.name, routine.name, routine.symbol};
  if (image.linked) similar.address = focus;
  similar.source = source_chain(image, focus, routine.name);
  for (std::size_t i = 0; i < paste_.instructions.size(); ++i) {
    ComparedInstruction& row = similar.comparison.emplace_back(
        ComparedInstruction{paste_.instructions[i].text, paste_.instructions[i].is_faulting});
    const auto& counterpart = candidate.alignment.counterparts[i];
    if (!counterpart) continue;
    const Address at = counterpart->address;
    row.offset = static_cast<std::int64_t>(at - routine.start);
    row.text = image.instruction_text(at);
    if (row.text.empty())
      row.text = image.instruction_set.list_instruction(image, at, image.linked ? at : at - routine.start).text;
    if (const std::vector<SourcePlace> chain = image.source_at(at); !chain.empty()) row.place = chain.front();
  }
  return similar;
}

std::vector<SimilarRoutine> SimilarSearch::likeliest(SearchedFiles& files) {
  const std::vector<Candidate> candidates = rank(files);
  std::vector<SimilarRoutine> listed;
  if (candidates.empty()) return listed;
  const double best = candidates.front().log_odds;
  double total = std::exp(weigh(evidence_for_none(paste_)) - best);
  for (const Candidate& candidate : candidates) total += std::exp(candidate.log_odds - best);
  for (std::size_t i = 0; i < std::min(max_listed, candidates.size()); ++i) {
    const double score = std::exp(candidates[i].log_odds - best) / total;
    if (score < (i == 0 ? min_best_score : min_later_score)) break;
    files.for_each_of({&candidates[i].image, 1}, [&](CodeImage& image, SearchedFiles::ImageId) {
      listed.push_back(describe(candidates[i], image));
      listed.back().score = std::min(score, max_score);
      return false;
    });
  }
  return listed;
}

}  // namespace inquest
