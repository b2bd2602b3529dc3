#include "locate/cpu/x86/text_pattern.h"
#include "locate/cpu/x86/x86.h"
#include "locate/search/text_matching.h"

namespace inquest::locate_x86 {
namespace {

/// Calls `visit` for each instruction that passes the pattern's quick test.
template <typename Visit>
void sweep(const CodeImage& image, const TextPattern& pattern, const Visit& visit) {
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
      if (decoded && pattern.may_match(outline)) visit(block.start + at);
      at += decoded ? outline.length : 1;
    }
  }
}

}  // namespace

void X86::find_text(const Snippet& snippet, const std::vector<CodeImage*>& images, DisassemblySearch& search) const {
  // Every other reader records its architecture. x86 text cannot, because it may be either 32-bit or 64-bit.
  if (snippet.architecture != nullptr) return;
  const std::vector<TextPattern> patterns(snippet.instructions.begin(), snippet.instructions.end());
  for (std::size_t i = 0; i < patterns.size(); ++i) {
    if (!patterns[i].knows_mnemonic()) search.unknown_mnemonics.push_back("'" + snippet.instructions[i].text + "'");
  }
  match_patterns(
      patterns, images, [&](const CodeImage& image, const auto& visit) { sweep(image, patterns.front(), visit); },
      search);
}

}  // namespace inquest::locate_x86
