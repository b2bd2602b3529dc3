#include "unwind/signal_frame.h"

#include <algorithm>

namespace inquest {
namespace {

constexpr std::uint64_t registers_offset = 48;
constexpr std::uint64_t selectors_offset = 192;
constexpr std::uint64_t mask_offset = 304;

/// The code, gs and fs selectors of 64-bit user code. Old kernels leave the fourth, ss, as zero.
bool are_user_selectors(std::uint64_t word) {
  return word == 0x002b000000000033 || word == 0x33;
}

}  // namespace

bool is_signal_trampoline(ProcessImage& image, Address address) {
  // mov rax, 15 (rt_sigreturn); syscall
  constexpr std::array<std::uint8_t, 9> expected = {0x48, 0xc7, 0xc0, 0x0f, 0x00, 0x00, 0x00, 0x0f, 0x05};
  std::array<std::uint8_t, 9> code{};
  return image.read(address, code) == ReadStatus::ok && code == expected;
}

std::optional<SignalFrame> read_signal_frame(ProcessImage& image, Address address) {
  using namespace x86_64;
  if (address % 16 != 8 || !are_user_selectors(image.peek_word(address + selectors_offset).value_or(0)))
    return std::nullopt;
  const Address restorer = image.peek_word(address).value_or(0);
  if (!image.is_code(restorer)) return std::nullopt;
  if (!is_signal_trampoline(image, restorer) && image.peek_word(restorer)) return std::nullopt;

  std::array<std::uint8_t, signal_frame_size> bytes{};
  if (image.read(address, bytes) != ReadStatus::ok) return std::nullopt;
  ByteReader reader(bytes, "a signal frame");
  SignalFrame frame{.address = address};
  reader.seek(registers_offset);
  for (const Register reg :
       {r8, r9, r10, r11, r12, r13, r14, r15, rdi, rsi, rbp, rbx, rdx, rax, rcx, rsp, rip, eflags}) {
    frame.registers.set(reg, reader.read<std::uint64_t>());
  }
  frame.error_code = reader.seek(selectors_offset + 8).read<std::uint64_t>();
  frame.trap_number = reader.read<std::uint64_t>();
  frame.page_fault_address = reader.seek(selectors_offset + 32).read<std::uint64_t>();
  frame.blocked_signals = reader.seek(mask_offset).read<std::uint64_t>();
  frame.unchecked_info = parse_siginfo(reader.take(reader.remaining()), 8);
  return frame;
}

std::vector<SignalFrame> find_signal_frames(ProcessImage& image, Range range) {
  std::vector<SignalFrame> frames;
  constexpr std::uint64_t most_searched = 64 << 10;
  range.start = std::max(range.start, saturating_sub(range.end, most_searched));
  if (range.size() < 32) return frames;
  for (Address address = ((range.end - 16) & ~Address{15}) + 8; range.contains(address); address -= 16) {
    if (auto frame = read_signal_frame(image, address)) frames.push_back(*frame);
  }
  return frames;
}

}  // namespace inquest
