#include "locate/similar/feature_index.h"

#include <algorithm>

#include "base/disk_cache.h"
#include "base/hash.h"
#include "base/parallel.h"
#include "base/text.h"
#include "binary/search/file_search.h"
#include "locate/cpu/instruction_set.h"

namespace inquest {
namespace {

/// Change this whenever a feature's hash changes.
constexpr int index_version = 1;
constexpr std::size_t instructions_per_piece = 48;
/// Less code than this is traced as fast as an index is found.
constexpr std::size_t min_cached_size = 32 << 10;
/// Each part of an image's code has an index of its own, which bounds the memory and lets threads share the work.
constexpr std::size_t code_per_part = 2 << 20;

// An index is a checksum, then for each piece its header and its features. Every field has 32 bits.
using Words = std::vector<std::uint32_t>;
enum HeaderField : std::uint8_t { start_low, start_high, code_size, starts_routine, feature_count, header_size };

std::uint32_t checksum(std::span<const std::uint32_t> words) {
  return static_cast<std::uint32_t>(hash64({reinterpret_cast<const char*>(words.data()), words.size_bytes()}));
}

/// The routines that start in each part.
std::vector<std::vector<Range>> routines_by_part(CodeImage& image, std::size_t part_count) {
  constexpr std::size_t max_traced = 256 << 10;
  std::vector<Address> starts = image.routine_starts();
  std::ranges::sort(starts);
  std::vector<std::vector<Range>> parts(part_count);
  std::size_t code_before = 0;
  for (const CodeBlock& block : image.blocks) {
    for (Address at = block.start; at < block.end && !image.is_linkage_stub(at);) {
      const auto next = std::ranges::upper_bound(starts, at);
      const Range routine{at, std::min({next != starts.end() ? *next : block.end, block.end, at + max_traced})};
      parts[std::min(code_before / code_per_part, part_count - 1)].push_back(routine);
      code_before += routine.size();
      at = routine.end;
    }
  }
  return parts;
}

class IndexBuilder {
 public:
  explicit IndexBuilder(CodeImage& image) : image_(image), flow_(image.architecture, &image) {}

  Words build(const std::vector<Range>& routines) {
    // Untouched pages cost nothing, whereas growing would copy the index.
    words_.reserve(std::min(image_.code_size(), code_per_part));
    words_.push_back(0);
    for (const Range& routine : routines) add_routine(routine);
    words_[0] = checksum(std::span(words_).subspan(1));
    return std::move(words_);
  }

 private:
  void add_routine(Range routine) {
    flow_.restart();
    image_.instruction_set.trace_code(image_, routine, flow_);
    const std::vector<TracedInstruction>& instructions = flow_.trace().instructions;
    for (std::size_t first = 0, i = 0; i < instructions.size(); ++i) {
      if (i + 1 < instructions.size() && i + 1 - first < instructions_per_piece && !instructions[i].ends_routine)
        continue;
      add_piece({first, i + 1}, first == 0 || instructions[first - 1].ends_routine);
      first = i + 1;
    }
  }

  void add_piece(Range indexes, bool is_first) {
    const Trace& trace = flow_.trace();
    const Range code{trace.instructions[indexes.start].start, trace.instructions[indexes.end - 1].end};
    const std::size_t header = words_.size();
    words_.insert(words_.end(), {static_cast<std::uint32_t>(code.start), static_cast<std::uint32_t>(code.start >> 32),
                                 static_cast<std::uint32_t>(code.size()), is_first, 0});
    // A collision in this table only lets a feature be stored twice.
    std::array<Feature, 1024> seen{};
    for (const Feature feature : trace.features_of(indexes)) {
      if (is_indexed(feature) && std::exchange(seen.at(feature >> 22), feature) != feature) words_.push_back(feature);
    }
    words_[header + feature_count] = static_cast<std::uint32_t>(words_.size() - header - header_size);
  }

  CodeImage& image_;
  DataFlow flow_;
  Words words_;
};

std::string cache_name(CodeImage& image) {
  std::string id = image.build_id;
  if (!is_build_id(id)) {
    std::string hashes;
    for (const CodeBlock& block : image.blocks)
      hashes += fmt::format("{} {} ", block.start, hash64(as_text(block.bytes)));
    id = hash_in_hex(hashes, 32);
  }
  return fmt::format("{}-{}-{}", id, image.code_size(), image.identity_of_names());
}

std::vector<IndexedPiece> pieces_in(std::span<const std::uint32_t> words, const PasteFeatures& paste) {
  constexpr std::size_t usual_words_per_piece = 40;
  std::vector<IndexedPiece> pieces;
  pieces.reserve(words.size() / usual_words_per_piece);
  for (words = words.subspan(1); words.size() >= header_size && words[feature_count] <= words.size() - header_size;
       words = words.subspan(header_size + words[feature_count])) {
    const Address start = words[start_low] | Address{words[start_high]} << 32;
    pieces.push_back({{start, start + words[code_size]},
                      words[starts_routine] != 0 || pieces.empty(),
                      paste.find(words.subspan(header_size, words[feature_count]))});
  }
  return pieces;
}

std::optional<std::vector<IndexedPiece>> cached_pieces(const DiskCache& cache, const std::string& name,
                                                       const PasteFeatures& paste) {
  const auto file = cache.open(name);
  if (!file) return std::nullopt;
  const MappedFile mapped(*file);
  const std::span words(reinterpret_cast<const std::uint32_t*>(mapped.bytes().data()), mapped.bytes().size() / 4);
  if (words.empty() || words[0] != checksum(words.subspan(1))) return std::nullopt;
  return pieces_in(words, paste);
}

}  // namespace

std::vector<std::vector<IndexedPiece>> indexed_pieces(CodeImage& image, const PasteFeatures& paste) {
  std::vector<std::vector<IndexedPiece>> parts(image.code_size() / code_per_part + 1);
  const bool is_cached = image.code_size() >= min_cached_size;
  const DiskCache cache;
  const std::string stem = is_cached ? cache_name(image) : "";
  const auto name_of = [&](std::size_t part) { return fmt::format("{}-{}.features{}", stem, part, index_version); };
  const std::size_t threads = image.instruction_set.max_tracing_threads(image);
  std::vector<std::uint8_t> is_read(parts.size());
  for_each_in_parallel(is_cached ? parts.size() : 0, threads, [&](std::size_t part) {
    auto pieces = cached_pieces(cache, name_of(part), paste);
    is_read[part] = pieces ? 1 : 0;
    if (pieces) parts[part] = std::move(*pieces);
  });
  if (std::ranges::count(is_read, 0) == 0) return parts;

  const std::vector<std::vector<Range>> routines = routines_by_part(image, parts.size());
  std::mutex storing;
  for_each_in_parallel(parts.size(), threads, [&](std::size_t part) {
    if (is_read[part] != 0) return;
    if (image.mapping && part % 4 == 1) image.mapping->release_pages();
    const Words words = IndexBuilder(image).build(routines[part]);
    parts[part] = pieces_in(words, paste);
    const std::scoped_lock lock(storing);
    if (is_cached)
      cache.store(name_of(part), {reinterpret_cast<const std::uint8_t*>(words.data()), words.size() * sizeof words[0]});
  });
  return parts;
}

}  // namespace inquest
