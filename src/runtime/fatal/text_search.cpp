#include "runtime/fatal/text_search.h"

#include <algorithm>

#include "base/text.h"
#include "code/constant_texts.h"
#include "runtime/memory_search.h"

namespace inquest {
namespace {

constexpr std::size_t max_length = 2048;

bool is_text_byte(char c) {
  return (static_cast<unsigned char>(c) >= 0x20 && c != 0x7f) || is_space(c);
}

/// Up to the first byte that cannot be text.
std::string_view printable_start(std::string_view bytes) {
  std::string_view text = bytes.substr(0, std::ranges::find_if_not(bytes, is_text_byte) - bytes.begin());
  while (!is_printable(text)) text.remove_suffix(1);
  return text;
}

}  // namespace

std::string_view first_line(std::string_view text) {
  return text.substr(0, text.find('\n'));
}

std::string_view last_line(std::string_view text) {
  return text.substr(text.rfind('\n') + 1);
}

std::vector<std::string> literal_parts(std::string_view format) {
  std::vector<std::string> parts(1);
  for (std::size_t i = 0; i < format.size(); ++i) {
    const std::size_t end =
        format[i] == '%' ? format.find_first_not_of("-+#0123456789.*$lhzjtL'", i + 1) : std::string_view::npos;
    if (end == std::string_view::npos || !contains("diuoxXfFeEgGcspm%", format.substr(end, 1))) {
      parts.back() += format[i];
    } else if (i = end; format[end] == '%') {
      parts.back() += '%';
    } else {
      parts.emplace_back();
    }
  }
  return parts;
}

bool is_source_path(std::string_view text) {
  const std::string_view extension = text.substr(std::min(text.rfind('.'), text.size()));
  const bool is_source =
      std::ranges::count(split_words(".c .cc .cpp .cxx .h .hh .hpp .tcc .inc .ipp .rs .go .y .l"), extension) > 0;
  return !contains(text, " ") && !contains(text, "->") && (is_source || contains(text, "/include/"));
}

TextSearch::TextSearch(ProcessImage& image, const RawStack& stack, std::size_t last_frame)
    : image_(image), stack_(stack), last_frame_(std::min(last_frame, stack.frames.size() - 1)) {}

Range TextSearch::frames_range(std::size_t first, std::size_t last) const {
  constexpr std::uint64_t max_size = 128 << 10, guessed_frame_size = 1024;
  const Unwinder unwinder(image_);
  const Address outer = unwinder.sp(stack_.frames[std::min(last, stack_.frames.size() - 1)]);
  const Address next = last + 1 < stack_.frames.size() ? unwinder.sp(stack_.frames[last + 1]) : 0;
  Range range{unwinder.sp(stack_.frames[std::min(first, stack_.frames.size() - 1)]),
              next > outer && next - outer < max_size ? next : outer + guessed_frame_size};
  // The inner frames may be on another stack.
  if (range.start > outer || outer - range.start > max_size) range.start = outer;
  const Address strings = image_.process().auxiliary_value(auxv::random_bytes).value_or(0);
  if (range.contains(strings)) range.end = strings;
  return range;
}

Range TextSearch::stack_range() const {
  // glibc formats for an unbuffered stream in 8 KiB of stack.
  constexpr std::uint64_t finished_calls = 16 << 10;
  const Range live = frames_range(0, last_frame_);
  const Mapping* stack = image_.mapping_at(live.start);
  return stack != nullptr ? Range{std::max(stack->start, saturating_sub(live.start, finished_calls)), live.end} : live;
}

std::vector<Range> TextSearch::library_data() const {
  constexpr std::uint64_t max_size = 4 << 20;
  std::vector<Range> data;
  for (std::size_t i = 0; i <= last_frame_; ++i) {
    const Module* module = image_.module_at(Unwinder(image_).place(stack_.frames[i]));
    for (const Mapping& mapping : image_.process().mappings) {
      if (module != nullptr && mapping.allows(may_write) && module->contains(mapping.start))
        data.push_back({mapping.start, std::min({mapping.end, module->end, mapping.start + max_size})});
    }
  }
  return merge_ranges(std::move(data));
}

std::vector<Range> TextSearch::pointed_memory() const {
  constexpr std::uint64_t max_object_size = 32 << 10;
  constexpr std::size_t max_pointers = 256;
  std::vector<Range> pointed;
  const Range live = frames_range(0, last_frame_);
  const Mapping* stack = image_.mapping_at(live.start);
  const std::uint64_t word = image_.architecture().pointer_size;
  for (Address slot = live.end - word; live.contains(slot) && pointed.size() < max_pointers; slot -= word) {
    const Address pointer = image_.peek_word(slot).value_or(0);
    const Mapping* mapping = image_.mapping_at(pointer);
    if (mapping != nullptr && mapping != stack && mapping->allows(may_write))
      pointed.push_back({pointer, std::min(mapping->end, saturating_add(pointer, max_object_size))});
  }
  return merge_ranges(std::move(pointed));
}

/// Of several copies, the longest is the one that was not cut short or overwritten.
std::string TextSearch::find_in(const std::vector<Range>& ranges, std::string_view start, const Extract& extract,
                                bool must_agree) {
  constexpr std::size_t max_before = 256, max_matches = 20'000;
  std::string best;
  Range best_place;
  std::size_t matches = 0;
  bool agree = true;
  search_memory(image_, ranges, start, [&](Address address) {
    std::string before;
    for (char c = 0; before.size() < max_before &&
                     image_.peek_dump(address - before.size() - 1, writable_bytes(c)) == ReadStatus::ok &&
                     is_text_byte(c);)
      before += c;
    std::ranges::reverse(before);
    const Bytes after = image_.peek_up_to(address, max_length);
    const std::string_view from = printable_start(as_text(after));
    std::string message = from.size() < start.size() ? "" : std::string(trim(extract(before, from)));
    if (!message.empty()) agree = agree && (contains(message, best) || contains(best, message));
    if (message.size() > best.size()) {
      best = std::move(message);
      best_place = {address - before.size(), address + from.size()};
    }
    return ++matches < max_matches;
  });
  if (must_agree && !agree) return {};
  image_.keep(best_place);
  return best;
}

std::string TextSearch::find(std::string_view start, const Extract& extract) {
  std::string found = find_in({stack_range()}, start, extract, false);
  if (found.empty()) found = find_in(library_data(), start, extract, false);
  if (found.empty()) found = find_in(pointed_memory(), start, extract, true);
  return found.empty() ? find_in(searchable_memory(image_), start, extract, true) : found;
}

std::string TextSearch::find_formatted(std::string_view format) {
  constexpr std::size_t min_literal = 4;
  const std::vector<std::string> parts = literal_parts(first_line(trim(format)));
  const auto anchor = std::ranges::find_if(parts, [](const std::string& part) { return part.size() >= min_literal; });
  if (anchor == parts.end()) return {};
  return find(*anchor, [&](std::string_view before, std::string_view from) {
    const std::string_view line = first_line(from);
    std::size_t end = 0;
    for (auto part = anchor; part != parts.end() && end != std::string_view::npos; ++part) {
      end = part->empty() && std::next(part) == parts.end() ? line.size() : line.find(*part, end);
      if (end != std::string_view::npos) end += part->size();
    }
    if (end == std::string_view::npos) return std::string();
    std::string text = fmt::format("{}{}", anchor == parts.begin() ? "" : last_line(before), line.substr(0, end));
    // A copy of the format itself is no message.
    return is_printable(text) && literal_parts(text).size() < std::max<std::size_t>(parts.size(), 2) ? text : "";
  });
}

std::vector<std::string> TextSearch::terminated_texts(std::size_t first, std::size_t last) {
  std::vector<Address> pointers;
  for (std::size_t i = first; i <= last && i < stack_.frames.size(); ++i) {
    for (const Register reg : image_.architecture().callee_saved)
      pointers.push_back(stack_.frames[i].registers.or_zero(reg));
  }
  const Range slots = frames_range(first, last);
  for (Address slot = slots.start; slot < slots.end; slot += image_.architecture().pointer_size)
    pointers.push_back(image_.peek_word(slot).value_or(0));
  const Address strings = image_.process().auxiliary_value(auxv::random_bytes).value_or(UINT64_MAX);
  std::vector<std::string> texts;
  for (const Address pointer : pointers) {
    const bool is_environment = pointer >= strings && image_.mapping_at(pointer) == image_.mapping_at(strings);
    const auto start = is_environment || image_.is_code(pointer) ? std::nullopt : image_.peek_word(pointer);
    std::uint64_t bytes = start.value_or(0);
    if (!is_printable(as_text(writable_bytes(bytes)).substr(0, image_.architecture().pointer_size))) continue;
    const std::string text = image_.text(pointer, max_length).value_or("");
    if (!text.empty() && is_printable(text) && std::ranges::count(texts, text) == 0) texts.push_back(text);
  }
  return texts;
}

std::vector<std::string> TextSearch::counted_texts(std::size_t first, std::size_t last) {
  const std::uint64_t word = image_.architecture().pointer_size;
  const Range slots = frames_range(first, last);
  std::vector<std::string> texts;
  for (Address slot = slots.start; slot < slots.end; slot += word) {
    const Address pointer = image_.peek_word(slot).value_or(0);
    const std::uint64_t next = image_.peek_word(slot + word).value_or(0),
                        third = image_.peek_word(slot + 2 * word).value_or(0);
    // A string that can grow may have its capacity between its pointer and its length.
    const std::uint64_t length = image_.is_writable(pointer) && third >= next / 2 && third < next ? third : next;
    std::uint64_t start = image_.peek_word(pointer).value_or(0);
    if (length < 3 || length > max_length || image_.is_code(pointer) ||
        !is_printable(as_text(writable_bytes(start)).substr(0, 3)))
      continue;
    Bytes bytes(length);
    if (image_.read(pointer, bytes) != ReadStatus::ok || !is_printable(as_text(bytes))) continue;
    texts.emplace_back(as_text(bytes));
    image_.keep({slot, slot + 3 * word});
  }
  return texts;
}

}  // namespace inquest
