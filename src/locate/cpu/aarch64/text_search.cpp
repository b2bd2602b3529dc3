#include "arch/aarch64.h"
#include "locate/cpu/aarch64/aarch64.h"
#include "locate/cpu/aarch64/text_pattern.h"
#include "locate/search/text_matching.h"

namespace inquest::locate_aarch64 {

void Aarch64::find_text(const Snippet& snippet, const std::vector<CodeImage*>& images,
                        DisassemblySearch& search) const {
  if (snippet.architecture != &aarch64::architecture) return;
  const auto sweep = [](const CodeImage& image, const auto& visit) {
    for (const CodeBlock& block : image.blocks) {
      for (Address at = block.start; at < block.end; at += aarch64::instruction_size) visit(at);
    }
  };
  const std::vector<TextPattern> patterns(snippet.instructions.begin(), snippet.instructions.end());
  match_patterns(patterns, images, sweep, search);
}

}  // namespace inquest::locate_aarch64
