#include "unwind/signal_frame.h"

#include <algorithm>

namespace inquest {
namespace {

using namespace std::string_view_literals;

bool has_code(ProcessImage& image, Address address, std::string_view expected) {
  std::array<std::uint8_t, 16> buffer{};
  const ByteSpan code = ByteSpan(buffer).first(expected.size());
  return image.read(address, code) == ReadStatus::ok && as_text(code) == expected;
}

/// On x86 a frame starts with the handler's return address. Where its code is not at hand, being code is enough.
bool starts_with_restorer(ProcessImage& image, Address address) {
  const Address restorer = image.peek_word(address).value_or(0);
  return image.is_code(restorer) && (is_signal_trampoline(image, restorer) || !image.peek_word(restorer));
}

std::optional<SignalFrame> read_x86_64_frame(ProcessImage& image, Address address) {
  using namespace x86_64;
  constexpr std::uint64_t registers_offset = 48, selectors_offset = 192, mask_offset = 304, size = 440;
  // The code, gs and fs selectors of 64-bit user code. Old kernels leave the fourth, ss, as zero.
  const std::uint64_t selectors = image.peek_word(address + selectors_offset).value_or(0);
  if ((selectors != 0x002b000000000033 && selectors != 0x33) || !starts_with_restorer(image, address))
    return std::nullopt;
  // The auxiliary vector holds a 0x33 too. Real flags have interrupts on, one fixed bit, and nothing above bit 21.
  constexpr std::uint64_t always_set = 0x202, may_vary = 0x3f7dd5;
  if ((image.peek_word(address + selectors_offset - 8).value_or(0) & ~may_vary) != always_set) return std::nullopt;

  std::array<std::uint8_t, size> bytes{};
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

/// A handler that did not ask for SA_SIGINFO gets an older and shorter frame.
std::optional<SignalFrame> read_i386_frame(ProcessImage& image, Address address, bool has_info) {
  using namespace x86_32;
  constexpr std::uint64_t info_offset = 16, context_size = 88;
  const std::uint64_t context = has_info ? 164 : 8;
  const auto selector = [&](std::uint64_t offset) {
    return image.peek_word(address + context + offset).value_or(0) & 0xffff;
  };
  // The code and stack selectors of user code, under a 64-bit kernel and under a 32-bit one.
  const std::uint64_t selectors = selector(60) << 16 | selector(72);
  if ((selectors != 0x23002b && selectors != 0x73007b) || !starts_with_restorer(image, address)) return std::nullopt;

  Bytes bytes(context + context_size + 4);
  if (image.read(address, bytes) != ReadStatus::ok) return std::nullopt;
  ByteReader reader(bytes, "a signal frame");
  SignalFrame frame{.address = address};
  reader.seek(context + 16);
  for (const Register reg : {edi, esi, ebp, esp, ebx, edx, ecx, eax}) frame.registers.set(reg, reader.read_word(4));
  frame.trap_number = reader.read_word(4);
  frame.error_code = reader.read_word(4);
  frame.registers.set(eip, reader.read_word(4));
  frame.registers.set(eflags, reader.seek(context + 64).read_word(4));
  frame.blocked_signals = reader.seek(context + 80).read_word(4);
  frame.page_fault_address = reader.read_word(4);
  if (has_info) frame.unchecked_info = parse_siginfo(ByteView(bytes).subspan(info_offset), 4);
  return frame;
}

std::optional<SignalFrame> read_aarch64_frame(ProcessImage& image, Address address) {
  constexpr std::uint64_t mask_offset = 168, context_offset = 304, records_offset = 592, vector_record_size = 528;
  // Each record starts with its mark and its size. The vector registers come first, and then any syndrome.
  constexpr std::uint64_t vector_record = vector_record_size << 32 | 0x46508001,
                          syndrome_record = 16ULL << 32 | 0x45535201;
  if (image.peek_word(address + records_offset) != vector_record) return std::nullopt;

  std::array<std::uint8_t, records_offset + 8> bytes{};
  if (image.read(address, bytes) != ReadStatus::ok) return std::nullopt;
  ByteReader reader(bytes, "a signal frame");
  SignalFrame frame{.address = address, .unchecked_info = parse_siginfo(bytes, 8)};
  frame.blocked_signals = reader.seek(mask_offset).read<std::uint64_t>();
  frame.page_fault_address = reader.seek(context_offset).read<std::uint64_t>();
  for (Register reg = 0; reg <= aarch64::pstate; ++reg) frame.registers.set(reg, reader.read<std::uint64_t>());
  const Address next_record = address + records_offset + vector_record_size;
  if (image.word(next_record) == syndrome_record) frame.error_code = image.word(next_record + 8).value_or(0);
  frame.trap_number = frame.error_code >> 26 & 63;
  return frame;
}

/// A handler is entered as any function is, so the stack is aligned but for a return address that was pushed.
std::uint64_t pushed_on_entry(const Architecture& architecture) {
  return architecture.link == no_register ? architecture.pointer_size : 0;
}

}  // namespace

bool is_signal_trampoline(ProcessImage& image, Address address) {
  // Each is the system call rt_sigreturn, or on i386 also sigreturn.
  switch (image.architecture().cpu) {
    case Cpu::x86_64:
      return has_code(image, address, "\x48\xc7\xc0\x0f\0\0\0\x0f\x05"sv);
    case Cpu::x86_32:
      return has_code(image, address, "\xb8\xad\0\0\0\xcd\x80"sv) ||
             has_code(image, address, "\x58\xb8\x77\0\0\0\xcd\x80"sv);
    case Cpu::aarch64:
      return has_code(image, address, "\x68\x11\x80\xd2\x01\0\0\xd4"sv);
  }
  return false;
}

std::optional<SignalFrame> read_signal_frame(ProcessImage& image, Address address) {
  const Architecture& architecture = image.architecture();
  if (image.process().system != System::gnu_linux || (address + pushed_on_entry(architecture)) % 16 != 0)
    return std::nullopt;
  if (architecture.cpu == Cpu::x86_64) return read_x86_64_frame(image, address);
  if (architecture.cpu == Cpu::aarch64) return read_aarch64_frame(image, address);
  const auto frame = read_i386_frame(image, address, true);
  return frame ? frame : read_i386_frame(image, address, false);
}

std::optional<SignalFrame> signal_frame_at_trampoline(ProcessImage& image, const Registers& registers) {
  const Architecture& architecture = image.architecture();
  const Address pc = registers.or_zero(architecture.pc);
  const Address start = registers.or_zero(architecture.sp) - pushed_on_entry(architecture);
  if (architecture.is_x86()) return image.peek_word(start) == pc ? read_signal_frame(image, start) : std::nullopt;
  if (!is_signal_trampoline(image, pc)) return std::nullopt;
  if (auto frame = read_signal_frame(image, start)) return frame;
  // A walk by frame pointer loses the stack pointer, but the kernel leaves the frame pointer just above its frame.
  const std::vector<SignalFrame> frames = find_signal_frames(image, {start, registers.or_zero(architecture.fp)});
  return frames.empty() ? std::nullopt : std::optional(frames.front());
}

std::vector<SignalFrame> find_signal_frames(ProcessImage& image, Range range) {
  std::vector<SignalFrame> frames;
  constexpr std::uint64_t max_searched = 64 << 10;
  range.start = std::max(range.start, saturating_sub(range.end, max_searched));
  if (range.size() < 32) return frames;
  const Address highest =
      (range.end & ~Address{15}) - (image.architecture().is_x86() ? pushed_on_entry(image.architecture()) : 16);
  for (Address address = highest; range.contains(address); address -= 16) {
    if (auto frame = read_signal_frame(image, address)) frames.push_back(*frame);
  }
  return frames;
}

}  // namespace inquest
