#include "diagnose/measure/stack_picture.h"

#include <algorithm>

#include "base/text.h"
#include "diagnose/regions.h"
#include "diagnose/stack_window.h"
#include "unwind/call_site.h"
#include "unwind/symbolize.h"

namespace inquest {
namespace {

std::string meaning_of(const Crash& crash, std::uint64_t value) {
  ProcessImage& image = crash.image;
  if (!calls_before(image, value).empty()) value = image.code_address(value);
  const Region region = region_of(image, value);
  if (region == Region::code) {
    return calls_before(image, value).empty() ? "code of " + code_label(image, value)
                                              : "return into " + place_label(image, value - 1);
  }
  const auto distance = static_cast<std::int64_t>(value - crash.sp);
  if (region == Region::stack && distance > -(1 << 20) && distance < (1 << 20))
    return fmt::format("stack, sp{:+}", distance);
  if (region == Region::data) return "data of " + image.module_name(*image.module_at(value));
  if (image.mapping_at(value) != nullptr) return std::string(region_name(region));
  const std::string_view text = as_text(writable_bytes(value).first(image.architecture().pointer_size));
  const bool is_text = std::all_of(text.begin(), text.end(), [](char c) { return c >= ' ' && c <= '~'; });
  return is_text ? fmt::format("text \"{}\"", text) : "";
}

}  // namespace

std::vector<StackWord> draw_stack(const Crash& crash, const RawStack& stack, std::vector<StackMark> marks) {
  ProcessImage& image = crash.image;
  const std::uint64_t size = image.architecture().pointer_size;
  std::vector<Range> shown;
  const auto show = [&](Address address, std::uint64_t below, std::uint64_t above) {
    address -= address % size;
    shown.push_back({saturating_sub(address, below * size), saturating_add(address, above * size)});
  };
  show(crash.sp, 6, 8);
  for (const StackMark& mark : marks) show(mark.address, 2, 3);
  for (const RawFrame& frame : stack.frames) {
    const Address slot = frame.registers.or_zero(image.architecture().sp) - size;
    if (slot - crash.sp > 8 * size || !frame.after_call ||
        image.peek_word(slot) != frame.registers.get(image.architecture().pc))
      continue;
    marks.push_back({slot, "a live return address"});
  }

  std::vector<StackWord> words;
  const Range strings = arguments_and_environment(image);
  for (const Range& range : merge_ranges(shown)) {
    for (Address address = range.start; address + size - 1 < range.end && address >= range.start; address += size) {
      StackWord word{.address = address, .value = strings.contains(address) ? std::nullopt : image.word(address)};
      if (word.value) word.points_to = meaning_of(crash, *word.value);
      const auto mark =
          std::find_if(marks.begin(), marks.end(), [&](const StackMark& m) { return m.address == address; });
      if (mark != marks.end()) word.remark = mark->remark;
      words.push_back(std::move(word));
    }
  }
  return words;
}

}  // namespace inquest
