#include "arch/aarch64.h"
#include "locate/cpu/aarch64/aarch64.h"
#include "locate/cpu/aarch64/text_pattern.h"
#include "locate/search/text_matching.h"

namespace inquest::locate_aarch64 {

void Aarch64::find_text(const Snippet& snippet, CodeImage& image, DisassemblySearch& search) const {
  if (snippet.architecture != &aarch64::architecture) return;
  const std::vector<TextPattern> patterns(snippet.instructions.begin(), snippet.instructions.end());
  for (const CodeBlock& block : image.blocks) {
    for (Address at = block.start; at < block.end; at += aarch64::instruction_size)
      match_patterns(snippet, patterns, image, at, search);
  }
}

}  // namespace inquest::locate_aarch64
