#include "locate/cpu/x86/text_pattern.h"
#include "locate/cpu/x86/x86.h"
#include "locate/search/text_matching.h"

namespace inquest::locate_x86 {
namespace {

/// Calls `visit` with each instruction's address, mnemonic and length.
template <typename Visit>
void sweep(const CodeImage& image, const Visit& visit) {
  ZydisDecoder decoder = zydis_decoder(image.architecture.pointer_size);
  ZydisDecoderEnableMode(&decoder, ZYDIS_DECODER_MODE_MINIMAL, ZYAN_TRUE);
  ZydisDecodedInstruction outline;
  for (const CodeBlock& block : image.blocks) {
    bool in_zeros = false;
    for (std::size_t at = 0; at < block.bytes.size();) {
      const ByteView code = block.bytes.subspan(at);
      // Linkers pad with zeros. Decoding an odd number of them would consume the first byte of the next routine.
      in_zeros = code[0] == 0 && (in_zeros || (code.size() > 1 && code[1] == 0));
      const bool decoded = !in_zeros && ZYAN_SUCCESS(ZydisDecoderDecodeInstruction(&decoder, nullptr, code.data(),
                                                                                   code.size(), &outline));
      if (decoded) visit(block.start + at, outline);
      at += decoded ? outline.length : 1;
    }
  }
}

class TextSearch {
 public:
  TextSearch(const Snippet& snippet, CodeImage& image, DisassemblySearch& search)
      : snippet_(snippet),
        patterns_(snippet.instructions.begin(), snippet.instructions.end()),
        image_(image),
        search_(search) {
    search.unknown_mnemonics.clear();
    std::size_t offset = 0;
    for (std::size_t i = 0; i < patterns_.size(); offset += snippet.instructions[i++].length) {
      if (!patterns_[i].knows_mnemonic()) search.unknown_mnemonics.push_back("'" + snippet.instructions[i].text + "'");
      offsets_.push_back(offset);
      if (snippet.instructions[i].length == 0) continue;
      for (const std::uint8_t byte : patterns_[i].required_bytes())
        clues_.push_back({{offset, offset + snippet.instructions[i].length}, byte});
    }
  }

  void run() {
    if (search_.is_quick && !clues_.empty() && image_.linked && image_.architecture.pointer_size == 8) {
      for (const CodeBlock& block : image_.blocks) follow_clues(block);
      return;
    }
    sweep(image_, [&](Address at, const ZydisDecodedInstruction& outline) {
      if (patterns_.front().may_match(outline)) match_patterns(snippet_, patterns_, image_, at, search_);
      if (search_.hits.count == 0 && patterns_.back().may_match(outline)) match_from_inside(at - offsets_.back());
    });
  }

 private:
  /// A byte that lies somewhere in a range of offsets from the start of any match.
  struct Clue : Range {
    std::uint8_t byte = 0;
  };

  bool starts_instruction(Address address) const {
    const std::vector<Address> starts = image_.instruction_set.instruction_starts(image_, {address, address + 1});
    return !starts.empty() && starts.front() == address;
  }

  void follow_clues(const CodeBlock& block) {
    // A prime step does not fall in with the alignment of routines.
    constexpr std::size_t sample_step = 251;
    std::array<std::size_t, 256> counts{};
    for (std::size_t at = 0; at < block.bytes.size(); at += sample_step) ++counts.at(block.bytes[at]);
    std::ranges::sort(clues_, {}, [&](const Clue& clue) { return counts.at(clue.byte) * clue.size(); });
    const Clue rarest = clues_.front();
    const std::string_view code = as_text(block.bytes);
    std::size_t next_start = 0;
    for (std::size_t at = rarest.start; (at = code.find(static_cast<char>(rarest.byte), at)) != std::string_view::npos;
         ++at) {
      std::size_t start = std::max(next_start, saturating_sub(at + 1, rarest.end));
      for (next_start = at + 1 - rarest.start; start < next_start; ++start) {
        const auto is_there = [&](const Clue& clue) {
          for (std::size_t i = start + clue.start; i < std::min(start + clue.end, code.size()); ++i) {
            if (block.bytes[i] == clue.byte) return true;
          }
          return false;
        };
        if (!std::ranges::all_of(std::span(clues_).subspan(1), is_there)) continue;
        Hit hit{&image_, block.start + start, {block.start + start, block.start + start}};
        if (count_matching(snippet_, patterns_, hit) == patterns_.size() && starts_instruction(hit.start)) {
          search_.hits.add(hit);
        } else {
          match_from_inside(hit.start);
        }
      }
    }
  }

  /// `disassemble $rip-20` shows a few false instructions before it falls into step. The file's bytes must give those
  /// too, except that decoders disagree on what is invalid.
  void match_from_inside(Address start) {
    constexpr std::size_t max_false_bytes = 48, min_real = 2;
    if (!snippet_.address || patterns_.size() <= min_real) return;
    std::size_t after_last_mismatch = 0, mismatches = 0;
    for (std::size_t i = patterns_.size(); i-- > 0;) {
      if (patterns_[i].match(image_, start + offsets_[i]) != 0) continue;
      if (offsets_[i] >= max_false_bytes || i + min_real >= patterns_.size()) return;
      if (patterns_[i].knows_mnemonic() && ++mismatches > patterns_.size() / 6) return;
      after_last_mismatch = std::max(after_last_mismatch, i + 1);
    }
    std::size_t first_real = 0;
    while (first_real < patterns_.size() && offsets_[first_real] <= max_false_bytes &&
           !starts_instruction(start + offsets_[first_real]))
      ++first_real;
    if (first_real == 0 || first_real < after_last_mismatch || first_real + min_real > patterns_.size() ||
        offsets_[first_real] > max_false_bytes)
      return;
    const Address last = start + offsets_.back();
    search_.hits_from_inside.add(
        {&image_, start, {start + offsets_[first_real], last + patterns_.back().match(image_, last)}});
  }

  const Snippet& snippet_;
  const std::vector<TextPattern> patterns_;
  CodeImage& image_;
  DisassemblySearch& search_;
  std::vector<std::size_t> offsets_;
  std::vector<Clue> clues_;
};

}  // namespace

void X86::find_text(const Snippet& snippet, CodeImage& image, DisassemblySearch& search) const {
  // Every other reader records its architecture. x86 text cannot, because it may be either 32-bit or 64-bit.
  if (snippet.architecture == nullptr) TextSearch(snippet, image, search).run();
}

}  // namespace inquest::locate_x86
