#include "locate/similar/feature_index.h"

#include <algorithm>

#include "base/disk_cache.h"
#include "base/hash.h"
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

// An index is a checksum, then for each piece its header and its features. Every field has 32 bits.
using Words = std::vector<std::uint32_t>;
enum HeaderField : std::uint8_t { start_low, start_high, code_size, starts_routine, feature_count, header_size };

std::uint32_t checksum(std::span<const std::uint32_t> words) {
  return static_cast<std::uint32_t>(hash64({reinterpret_cast<const char*>(words.data()), words.size_bytes()}));
}

class IndexBuilder {
 public:
  explicit IndexBuilder(CodeImage& image) : image_(image), flow_(image.architecture, &image) {}

  Words build() {
    constexpr std::size_t max_traced = 256 << 10, release_every = 8 << 20;
    // Untouched pages cost nothing, whereas growing would copy the index.
    words_.reserve(image_.code_size());
    words_.push_back(0);
    std::vector<Address> starts = image_.routine_starts();
    std::ranges::sort(starts);
    std::size_t since_release = 0;
    for (const CodeBlock& block : image_.blocks) {
      for (Address at = block.start; at < block.end && !image_.is_linkage_stub(at);) {
        const auto next = std::ranges::upper_bound(starts, at);
        const Range routine{at, std::min({next != starts.end() ? *next : block.end, block.end, at + max_traced})};
        add_routine(routine);
        at = routine.end;
        if ((since_release += routine.size()) < release_every || !image_.mapping) continue;
        image_.mapping->release_pages();
        since_release = 0;
      }
    }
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
  return fmt::format("{}-{}-{}.features{}", id, image.code_size(), image.identity_of_names(), index_version);
}

void visit_pieces(std::span<const std::uint32_t> words, const std::function<void(const IndexedPiece&)>& visit) {
  for (words = words.subspan(1); words.size() >= header_size && words[feature_count] <= words.size() - header_size;
       words = words.subspan(header_size + words[feature_count])) {
    const Address start = words[start_low] | Address{words[start_high]} << 32;
    visit({{start, start + words[code_size]},
           words[starts_routine] != 0,
           words.subspan(header_size, words[feature_count])});
  }
}

}  // namespace

void for_each_piece(CodeImage& image, const std::function<void(const IndexedPiece&)>& visit) {
  if (image.code_size() < min_cached_size) return visit_pieces(IndexBuilder(image).build(), visit);
  const DiskCache cache;
  const std::string name = cache_name(image);
  if (image.mapping) image.mapping->release_pages();
  if (const auto file = cache.open(name)) {
    const MappedFile mapped(*file);
    const std::span words(reinterpret_cast<const std::uint32_t*>(mapped.bytes().data()), mapped.bytes().size() / 4);
    if (!words.empty() && words[0] == checksum(words.subspan(1))) return visit_pieces(words, visit);
  }
  const Words words = IndexBuilder(image).build();
  cache.store(name, {reinterpret_cast<const std::uint8_t*>(words.data()), words.size() * sizeof words[0]});
  visit_pieces(words, visit);
}

}  // namespace inquest
