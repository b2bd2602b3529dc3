#include "unwind/signal_frame.h"

#include <algorithm>

namespace inquest {
namespace {

/// A handler is entered like any function, so the stack has this alignment before a return address is pushed.
constexpr std::uint64_t stack_alignment = 16;

}  // namespace

std::optional<SignalFrame> read_signal_frame(ProcessImage& image, Address address) {
  const Architecture& architecture = image.architecture();
  if (image.process().system != System::gnu_linux || (address + architecture.pushed_by_call()) % stack_alignment != 0)
    return std::nullopt;
  return architecture.read_signal_frame(image, address);
}

std::optional<SignalFrame> signal_frame_at_trampoline(ProcessImage& image, const Registers& registers) {
  const Architecture& architecture = image.architecture();
  const Address pc = registers.or_zero(architecture.pc);
  const Address start = registers.or_zero(architecture.sp) - architecture.pushed_by_call();
  if (architecture.pushes_return_address())
    return image.peek_word(start) == pc ? read_signal_frame(image, start) : std::nullopt;

  // qemu-user leaves its vDSO, which has the trampoline, out of a core.
  const Module* module = image.module_at(pc);
  if (module != nullptr && module->in_memory && image.code_at(pc).empty()) return read_signal_frame(image, start);
  if (!architecture.is_signal_trampoline(image, pc)) return std::nullopt;
  if (auto frame = read_signal_frame(image, start)) return frame;
  // A walk by frame pointers loses the stack pointer, but the kernel points the frame pointer just above its frame.
  const std::vector<SignalFrame> frames = find_signal_frames(image, {start, registers.or_zero(architecture.fp)});
  return frames.empty() ? std::nullopt : std::optional(frames.front());
}

std::vector<SignalFrame> find_signal_frames(ProcessImage& image, Range range) {
  constexpr std::uint64_t max_searched = 64 << 10;
  std::vector<SignalFrame> frames;
  range.start = std::max(range.start, saturating_sub(range.end, max_searched));
  if (range.size() < 2 * stack_alignment) return frames;

  const unsigned pushed = image.architecture().pushed_by_call();
  const Address highest = (range.end & ~(stack_alignment - 1)) - (pushed != 0 ? pushed : stack_alignment);
  for (Address address = highest; range.contains(address); address -= stack_alignment) {
    if (auto frame = read_signal_frame(image, address)) frames.push_back(*frame);
  }
  return frames;
}

}  // namespace inquest
