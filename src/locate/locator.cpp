#include "locate/locator.h"

#include <algorithm>
#include <utility>

#include "base/text.h"
#include "locate/callers/caller_tree.h"
#include "locate/cpu/instruction_set.h"
#include "locate/match_details.h"
#include "locate/search/address_search.h"
#include "locate/search/byte_search.h"
#include "locate/search/narrowing.h"
#include "locate/similar/similar_search.h"

namespace inquest {
namespace {

using ImageId = SearchedFiles::ImageId;

/// Further matches get a name and a line, but no listing or callers.
constexpr std::size_t max_in_detail = 20;
/// A single match does not need the narrowing table, so it is skipped if there is more code than this.
constexpr std::size_t max_size_for_optional_narrowing = 8 << 20;

class Locator {
 public:
  Locator(const Snippet& snippet, const SnippetSearch& search, Warnings& warnings)
      : snippet_(snippet),
        search_(search),
        warnings_(warnings),
        files_(search.files, search.paths, snippet.architecture, result_) {}

  LocateResult run() {
    if (!snippet_.has_code()) {
      search_address();
    } else if (snippet_.bytes.empty()) {
      search_text();
    } else {
      search_bytes();
    }
    if (snippet_.architecture != nullptr && files_.has_only_other_architectures()) {
      warnings_.push_back(fmt::format("the snippet is {} code, but none of the files is",
                                      instruction_set_of(*snippet_.architecture).name()));
    }
    if (snippet_.has_code() && hits_.count == 0 && search_.with_inexact) search_near();
    describe_hits();
    return std::move(result_);
  }

 private:
  void search_address() {
    result_.tier = MatchTier::address;
    for (AddressHit& found : find_address(*snippet_.place, files_, search_.files_are_chosen, warnings_)) {
      if (!found.is_contradicted) {
        hits_.add(found.hit);
        notes_.push_back(std::move(found.notes));
      } else if (!result_.nearest_miss) {
        describe_nearest_miss(found.hit);
        if (result_.nearest_miss) result_.nearest_miss->notes = std::move(found.notes);
      }
    }
    if (hits_.count == 0 || !result_.nearest_miss) return;
    warnings_.push_back(
        fmt::format("{} was left out. {}", result_.nearest_miss->file, result_.nearest_miss->notes.front()));
    result_.nearest_miss.reset();
  }

  /// True if the image has hits that are kept, and so must stay open.
  bool find_in(CodeImage& image, MatchTier tier, Hits& hits) const {
    const std::size_t before = hits.kept.size();
    find_bytes(snippet_, tier, image, hits);
    return hits.kept.size() > before;
  }

  void search_bytes() {
    files_.for_each([&](CodeImage& image, ImageId) { return find_in(image, MatchTier::exact, hits_); });
    if (hits_.count == 0 && search_.with_inexact) {
      Hits clipped;
      files_.for_each([&](CodeImage& image, ImageId) {
        return find_in(image, MatchTier::masked, hits_) ||
               (hits_.count == 0 && find_in(image, MatchTier::clipped, clipped));
      });
      result_.tier = hits_.count > 0 ? MatchTier::masked : MatchTier::clipped;
      if (hits_.count == 0) hits_ = std::move(clipped);
    }
    keep_hits_at_kernel_address();
    if (!search_.with_inexact || hits_.count == 0 ||
        (hits_.count == 1 && files_.code_size() > max_size_for_optional_narrowing))
      return;
    result_.narrowing = narrowing_of(snippet_, result_.tier, hits_.kept.front(), files_);
  }

  void keep_hits_at_kernel_address() {
    Hits agreeing;
    for (const Hit& hit : hits_.kept) {
      if (snippet_.place && has_kernel_address(*hit.image, *snippet_.place, hit.fault(snippet_).value_or(0)))
        agreeing.add(hit);
    }
    if (agreeing.count > 0) hits_ = std::move(agreeing);
  }

  DisassemblySearch find_text(bool may_be_quick) {
    DisassemblySearch search;
    for (const PastedInstruction& instruction : snippet_.instructions) search.narrowing.push_back({instruction.text});
    files_.for_each([&](CodeImage& image, ImageId) {
      const auto kept = [&] {
        return search.hits.kept.size() + search.hits_from_inside.kept.size() + search.nearest_miss_length;
      };
      const std::size_t before = kept();
      search.is_quick = may_be_quick && files_.code_size() > max_size_for_optional_narrowing;
      image.instruction_set.find_text(snippet_, image, search);
      return kept() > before;
    });
    return search;
  }

  void search_text() {
    DisassemblySearch search = find_text(true);
    if (search.is_quick && search.hits.count > 1) search = find_text(false);
    const bool starts_inside = search.hits.count == 0 && search.hits_from_inside.count > 0;
    if (!search.unknown_mnemonics.empty() && !starts_inside) {
      warnings_.push_back("only operands and length were compared for these unknown mnemonics: " +
                          list_in_words(search.unknown_mnemonics));
    }
    result_.tier = MatchTier::text;
    hits_ = std::move(starts_inside ? search.hits_from_inside : search.hits);
    if (!search.is_quick && !starts_inside) result_.narrowing = std::move(search.narrowing);
    if (hits_.count == 0 && search.nearest_miss) describe_nearest_miss(*search.nearest_miss);
  }

  void search_near() {
    const Architecture* architecture =
        search_.with_similar ? architecture_for(snippet_, files_.architectures()) : nullptr;
    std::optional<SimilarSearch> similar;
    if (architecture != nullptr) similar.emplace(snippet_, *architecture);
    NearestMiss nearest;
    files_.for_each([&](CodeImage& image, ImageId id) {
      if (similar) similar->add(image, id);
      if (!snippet_.bytes.empty()) image.instruction_set.find_nearest_miss(snippet_, image, nearest);
      return nearest.hit && nearest.hit->image == &image;
    });
    if (nearest.hit) describe_nearest_miss(*nearest.hit);
    if (similar) result_.similar = similar->likeliest(files_);
  }

  void describe_nearest_miss(const Hit& hit) {
    files_.guard(*hit.image, [&] { result_.nearest_miss = describe_miss(snippet_, hit); });
  }

  /// Loading moves code by whole pages, so the paste's address can tell copies of one routine apart.
  void put_likeliest_hits_first() {
    constexpr Address page_size = 4096;
    if (!snippet_.address || !snippet_.has_code()) return;
    const auto others = std::ranges::stable_partition(hits_.kept, [&](const Hit& hit) {
      return hit.image->linked && (hit.start - *snippet_.address) % page_size == 0;
    });
    if (others.empty()) return;
    notes_.assign(hits_.kept.size() - others.size(),
                  {"This match is at the same offset in its page as the pasted code, unlike some of the others."});
  }

  void describe_hit_at(std::size_t index, Match& match) {
    const Hit& hit = hits_.kept[index];
    const bool in_detail = index < max_in_detail;
    match = describe_hit(snippet_, hit, in_detail);
    if (index < notes_.size()) match.notes.insert(match.notes.end(), notes_[index].begin(), notes_[index].end());
    match.is_build_unproven = !snippet_.has_code() && (snippet_.place->build_id.empty() || hit.image->build_id.empty());
    if (match.is_build_unproven)
      match.notes.emplace_back(
          "The build is unproven: the paste has no bytes and no build id to show that this file is the one that ran.");
    const auto routine = search_.with_callers && in_detail ? routine_of(snippet_, hit) : std::nullopt;
    if (routine) match.callers = find_callers(*hit.image, *routine, files_);
  }

  void describe_hits() {
    put_likeliest_hits_first();
    const std::vector<Hit>& hits = hits_.kept;
    result_.match_count = hits_.count;
    for (std::size_t i = 0; i < hits.size(); ++i) {
      CodeImage& image = *hits[i].image;
      Match& match = result_.matches.emplace_back(Match{.file = image.name});
      files_.guard(image, [&] { describe_hit_at(i, match); });
      for (const std::string& caveat : std::exchange(image.caveats, {}))
        warnings_.push_back(image.name + ": " + caveat);
    }
    if (hits.size() > 1 && snippet_.has_code())
      files_.guard(*hits[0].image, [&] { result_.bytes_to_narrow = bytes_to_narrow(hits, result_.tier); });
    if (hits.size() > max_in_detail) {
      warnings_.push_back(fmt::format("{} match: {} are listed, and callers are searched for the first {} at most",
                                      counted(result_.match_count, "place"), with_commas(hits.size()), max_in_detail));
    }
  }

  const Snippet& snippet_;
  const SnippetSearch& search_;
  Warnings& warnings_;
  LocateResult result_;
  SearchedFiles files_;
  Hits hits_;
  /// Further notes for the first hits.
  std::vector<std::vector<std::string>> notes_;
};

}  // namespace

LocateResult find_snippet(const Snippet& snippet, const SnippetSearch& search, Warnings& warnings) {
  return Locator(snippet, search, warnings).run();
}

}  // namespace inquest
