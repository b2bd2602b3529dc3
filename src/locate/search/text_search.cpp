#include "locate/search/text_search.h"

#include "locate/search/aarch64_pattern.h"
#include "locate/search/text_pattern.h"

namespace inquest {
namespace {

/// Calls `visit` for each instruction that passes the pattern's quick test.
template <typename Visit>
void sweep(const CodeImage& image, const TextPattern& pattern, const Visit& visit) {
  ZydisDecoder decoder = zydis_decoder(image.pointer_size);
  ZydisDecoderEnableMode(&decoder, ZYDIS_DECODER_MODE_MINIMAL, ZYAN_TRUE);
  ZydisDecodedInstruction outline;
  for (const CodeBlock& block : image.blocks) {
    bool in_zeros = false;
    for (std::size_t at = 0; at < block.bytes.size();) {
      const ByteView code = block.bytes.subspan(at);
      // Linkers pad with zeros, and an odd number of them would swallow the start of the next routine.
      in_zeros = code[0] == 0 && (in_zeros || (code.size() > 1 && code[1] == 0));
      const bool decoded = !in_zeros && ZYAN_SUCCESS(ZydisDecoderDecodeInstruction(&decoder, nullptr, code.data(),
                                                                                   code.size(), &outline));
      if (decoded && pattern.may_match(outline)) visit(block.start + at);
      at += decoded ? outline.length : 1;
    }
  }
}

template <typename Visit>
void sweep(const CodeImage& image, const Aarch64Pattern& /*pattern*/, const Visit& visit) {
  for (const CodeBlock& block : image.blocks) {
    for (Address at = block.start; at < block.end; at += aarch64::instruction_size) visit(at);
  }
}

template <typename Pattern>
void match_all(const std::vector<Pattern>& patterns, const std::vector<CodeImage*>& images, TextSearch& search) {
  std::size_t max_matched = std::max<std::size_t>(1, (patterns.size() - 1) / 2);
  for (CodeImage* image : images) {
    if (image->is_aarch64 != std::is_same_v<Pattern, Aarch64Pattern>) continue;
    sweep(*image, patterns.front(), [&](Address start) {
      Hit hit{image, start, {start, start}};
      std::size_t matched = 0;
      for (; matched < patterns.size(); ++matched) {
        const std::size_t length = patterns[matched].match(*image, hit.compared.end);
        if (length == 0) break;
        hit.compared.end += length;
        ++search.narrowing[matched].candidates;
      }
      if (matched == patterns.size()) {
        search.hits.add(hit);
      } else if (matched > max_matched) {
        max_matched = matched;
        search.nearest_miss = hit;
      }
    });
  }
}

}  // namespace

TextSearch find_instructions(const Snippet& snippet, const std::vector<CodeImage*>& images) {
  TextSearch search;
  for (const PastedInstruction& instruction : snippet.instructions) search.narrowing.push_back({instruction.text});
  if (snippet.is_aarch64) {
    match_all(std::vector<Aarch64Pattern>(snippet.instructions.begin(), snippet.instructions.end()), images, search);
    return search;
  }
  const std::vector<TextPattern> patterns(snippet.instructions.begin(), snippet.instructions.end());
  for (std::size_t i = 0; i < patterns.size(); ++i) {
    if (!patterns[i].knows_mnemonic()) search.unknown_mnemonics.push_back("'" + snippet.instructions[i].text + "'");
  }
  match_all(patterns, images, search);
  return search;
}

}  // namespace inquest
