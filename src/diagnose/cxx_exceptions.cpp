#include "diagnose/cxx_exceptions.h"

#include <set>

#include "binary/demangle.h"
#include "diagnose/fault/emulator.h"

namespace inquest {
namespace {

constexpr std::uint64_t gnu_cxx_class = 0x474e5543432b2b00;  // "GNUCC++\0"; a 1 in the last byte marks a rethrown copy

/// Offsets from the start of an exception's header.
struct Layout {
  explicit Layout(const ProcessImage& image) : word(image.architecture().pointer_size) {}

  std::uint64_t word;
  std::uint64_t next = 4 * word;
  std::uint64_t handlers = 5 * word;
  std::uint64_t selector = handlers + 4;
  std::uint64_t landing_pad = 7 * word + 8;
  std::uint64_t unwind_header = word == 8 ? 80 : 48;
  std::uint64_t object = unwind_header + 32;
};

std::string type_name(ProcessImage& image, Address type_info) {
  return image.text(image.word(type_info + Layout(image).word).value_or(0), 1024).value_or("");
}

/// Where std::exception lies inside an object of this type.
std::optional<std::uint64_t> std_exception_offset(ProcessImage& image, Address type_info, int& budget) {
  if (--budget < 0) return std::nullopt;
  if (type_name(image, type_info) == "St9exception") return 0;
  const std::uint64_t word = Layout(image).word;
  const Address vtable = image.word(type_info).value_or(0);
  const std::string kind = type_name(image, image.word(vtable - word).value_or(0));
  if (kind == "N10__cxxabiv120__si_class_type_infoE") {
    return std_exception_offset(image, image.word(type_info + 2 * word).value_or(0), budget);
  }
  if (kind != "N10__cxxabiv121__vmi_class_type_infoE") return std::nullopt;
  const std::uint32_t bases = image.value<std::uint32_t>(type_info + 2 * word + 4).value_or(0);
  for (std::uint64_t i = 0; i < bases && budget > 0; ++i) {
    const Address base = type_info + 8 + 2 * word * (i + 1);
    const std::uint64_t placement = image.word(base + word).value_or(1);
    const auto inside = std_exception_offset(image, image.word(base).value_or(0), budget);
    const bool is_virtual = (placement & 1) != 0;
    if (inside && !is_virtual) return (placement >> 8) + *inside;
  }
  return std::nullopt;
}

/// The class of the _Unwind_Exception at an address, if it is that of C++.
std::optional<std::uint64_t> cxx_class_at(ProcessImage& image, Address unwind_header) {
  std::uint64_t mark = 0;
  if (image.peek_dump(unwind_header, writable_bytes(mark)) != ReadStatus::ok) return std::nullopt;
  return (mark & ~std::uint64_t{1}) == gnu_cxx_class ? image.value<std::uint64_t>(unwind_header) : std::nullopt;
}

/// free() overwrites the count of references, which lies before the header.
bool is_being_handled(ProcessImage& image, Address header) {
  constexpr std::uint32_t max_references = 1000;
  const auto mark = cxx_class_at(image, header + Layout(image).unwind_header);
  if (!mark || image.value<std::int32_t>(header + Layout(image).handlers).value_or(0) == 0) return false;
  return mark != gnu_cxx_class || image.value<std::uint32_t>(header - 16).value_or(0) - 1 < max_references;
}

/// Runs __cxa_get_globals for the thread, standing in for the loader's __tls_get_addr.
std::optional<Address> exception_globals(ProcessImage& image, Address thread) {
  auto pc = image.runtime_symbol("__cxa_get_globals");
  Emulator cpu(image, {});
  cpu.registers.set(x86_64::fs_base, thread);
  for (int step = 0; step < 16 && pc; ++step) {
    const auto instruction = image.instruction_at(*pc);
    if (!instruction) break;
    if (instruction->operation == Operation::ret) return cpu.registers.get(x86_64::rax);
    const auto request = image.value<std::array<std::uint64_t, 2>>(cpu.registers.or_zero(x86_64::rdi));
    cpu.execute(*instruction);
    if (instruction->operation == Operation::call && request) {
      const auto [module, offset] = *request;
      const auto block = image.word(image.word(thread + 8).value_or(0) + 16 * module);
      if (block && *block != UINT64_MAX) cpu.registers.set(x86_64::rax, *block + offset);
    }
    pc = instruction->end();
  }
  return std::nullopt;
}

}  // namespace

std::optional<CxxException> read_exception(ProcessImage& image, Address unwind_header) {
  const auto mark = cxx_class_at(image, unwind_header);
  if (!mark) return std::nullopt;
  const Layout layout(image);
  const Address header = unwind_header - layout.unwind_header;
  CxxException exception{.object = header + layout.object,
                         .landing_pad = image.word(header + layout.landing_pad).value_or(0),
                         .selector = image.value<std::int32_t>(header + layout.selector).value_or(0)};
  if (mark != gnu_cxx_class) exception.object = image.word(header).value_or(0);
  exception.type_info = image.word(exception.object - layout.object).value_or(0);
  exception.type = demangle_type(type_name(image, exception.type_info));
  return exception;
}

std::string exception_text(ProcessImage& image, const CxxException& exception) {
  int budget = 32;
  const auto offset = std_exception_offset(image, exception.type_info, budget);
  if (!offset) return {};
  const Address base = exception.object + *offset;
  // what() follows the two destructors in the virtual table.
  const auto what = image.word(image.word(base).value_or(0) + 2 * Layout(image).word);
  auto text = what ? Emulator::call(image, *what, base) : std::nullopt;
  return text ? image.text(*text, 4096).value_or("") : "";
}

std::optional<ThreadExceptions> read_thread_exceptions(ProcessImage& image, const Registers& registers) {
  if (image.architecture().cpu != Cpu::x86_64) return std::nullopt;
  const auto globals = exception_globals(image, registers.or_zero(image.architecture().thread_pointer));
  const auto caught = globals ? image.word(*globals) : std::nullopt;
  const auto in_flight = globals ? image.value<std::uint32_t>(*globals + 8) : std::nullopt;
  constexpr std::uint32_t max_plausible = 1000;
  if (!caught || !in_flight || *in_flight > max_plausible) return std::nullopt;
  return ThreadExceptions{read_exception(image, *caught + Layout(image).unwind_header), *in_flight};
}

std::optional<CxxException> find_held_exception(ProcessImage& image, const RawStack& stack) {
  constexpr std::size_t max_frames = 12;
  constexpr std::uint64_t max_stack = 4096;
  const Layout layout(image);
  const Unwinder unwinder(image);
  const auto frames = std::span(stack.frames).first(std::min(max_frames, stack.frames.size()));
  std::set<Address> headers;
  const auto consider = [&](Address pointer) {
    for (const std::uint64_t offset : {std::uint64_t{0}, layout.unwind_header, layout.object}) {
      if (is_being_handled(image, pointer - offset)) headers.insert(pointer - offset);
    }
  };
  for (const RawFrame& frame : frames) {
    for (const Register reg : image.architecture().callee_saved) consider(frame.registers.or_zero(reg));
  }
  const Address start = unwinder.sp(frames.front());
  for (Address slot = start; slot < unwinder.sp(frames.back()) && slot - start < max_stack; slot += layout.word)
    consider(image.peek_word(slot).value_or(0));
  // One that was thrown while another was being handled points at that other.
  for (const Address header : std::set(headers)) headers.erase(image.word(header + layout.next).value_or(0));
  return headers.size() == 1 ? read_exception(image, *headers.begin() + layout.unwind_header) : std::nullopt;
}

}  // namespace inquest
