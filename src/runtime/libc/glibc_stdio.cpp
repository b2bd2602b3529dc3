// A FILE is a struct _IO_FILE (libio/bits/types/struct_FILE.h): its flags, and then pointers into its buffer.

#include "runtime/libc/glibc_stdio.h"

#include "base/text.h"
#include "code/constant_texts.h"
#include "runtime/runtime_symbols.h"

namespace inquest {
namespace {

/// The words _IO_write_base, _IO_write_ptr and _IO_write_end.
constexpr std::uint64_t write_base = 4, write_pointer = 5, write_end = 6;
constexpr std::uint64_t max_length = 2048;

void add_text(ProcessImage& image, Range range, std::vector<std::string>& texts) {
  const Bytes bytes = image.peek_up_to(range.start, std::min(range.size(), max_length));
  const std::string_view text = trim(as_text(bytes));
  if (text.size() < 4 || !is_printable(text)) return;
  image.keep({range.start, range.start + bytes.size()});
  texts.emplace_back(text);
}

/// The line that starts at `start`, with its line end; empty if no line ends within `limit`.
Range line_at(const ProcessImage& image, Address start, std::uint64_t limit) {
  const Bytes bytes = image.peek_up_to(start, limit);
  return {start, start + (as_text(bytes).find('\n') + 1)};
}

}  // namespace

std::vector<std::string> read_error_output(ProcessImage& image, Range stack) {
  constexpr std::uint32_t unbuffered = 2, helper_flags = 0xfbad8004;
  constexpr std::uint64_t helper_size = 8192, stage_size = 128;
  const std::uint64_t word = image.architecture().pointer_size;
  const auto field = [&](Address file, std::uint64_t index) { return image.word(file + index * word).value_or(0); };
  const auto file = find_runtime_symbol(image, "_IO_2_1_stderr_");
  std::vector<std::string> texts;
  if (file && (image.value<std::uint32_t>(*file).value_or(unbuffered) & unbuffered) == 0) {
    const Range pending{field(*file, write_base), field(*file, write_pointer)};
    // After a flush, the last text written is still at the start of the buffer.
    add_text(image,
             pending.size() > 0 ? Range{std::max(pending.start, saturating_sub(pending.end, max_length)), pending.end}
                                : line_at(image, pending.start, max_length),
             texts);
    if (!texts.empty()) texts.back() = std::string(std::string_view(texts.back()).substr(texts.back().rfind('\n') + 1));
  }
  for (Address slot = stack.start / word * word; slot < stack.end; slot += word) {
    const std::uint64_t value = image.peek_word(slot).value_or(0);
    // Up to 2.36, buffered_vfprintf (stdio-common/vfprintf-internal.c) prints through a FILE on the stack.
    if (static_cast<std::uint32_t>(value) == helper_flags && image.word(slot) &&
        field(slot, write_end) - field(slot, write_base) == helper_size)
      add_text(image, {field(slot, write_base), field(slot, write_pointer)}, texts);
    // Later versions use a struct __printf_buffer_to_file, in which the last part of the text follows the stream.
    if (value == file && image.word(slot)) add_text(image, line_at(image, slot + word, stage_size), texts);
  }
  return texts;
}

}  // namespace inquest
