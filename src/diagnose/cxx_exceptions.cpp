#include "diagnose/cxx_exceptions.h"

#include "binary/demangle.h"
#include "diagnose/emulator.h"

namespace inquest {
namespace {

constexpr std::uint64_t gnu_cxx_class = 0x474e5543432b2b00;  // "GNUCC++\0"; a 1 in the last byte marks a rethrown copy
constexpr std::uint64_t unwind_header_offset = 80, selector_offset = 44, landing_pad_offset = 64, object_offset = 112;

std::string type_name(ProcessImage& image, Address type_info) {
  return image.text(image.word(type_info + 8).value_or(0), 1024).value_or("");
}

/// Where std::exception lies inside an object of this type.
std::optional<std::uint64_t> std_exception_offset(ProcessImage& image, Address type_info, int& budget) {
  if (--budget < 0) return std::nullopt;
  if (type_name(image, type_info) == "St9exception") return 0;
  const Address vtable = image.word(type_info).value_or(0);
  const std::string kind = type_name(image, image.word(vtable - 8).value_or(0));
  if (kind == "N10__cxxabiv120__si_class_type_infoE") {
    return std_exception_offset(image, image.word(type_info + 16).value_or(0), budget);
  }
  if (kind != "N10__cxxabiv121__vmi_class_type_infoE") return std::nullopt;
  const std::uint32_t bases = image.value<std::uint32_t>(type_info + 20).value_or(0);
  for (std::uint64_t i = 0; i < bases && budget > 0; ++i) {
    const std::uint64_t placement = image.word(type_info + 32 + 16 * i).value_or(1);
    const auto inside = std_exception_offset(image, image.word(type_info + 24 + 16 * i).value_or(0), budget);
    const bool is_virtual = (placement & 1) != 0;
    if (inside && !is_virtual) return (placement >> 8) + *inside;
  }
  return std::nullopt;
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
  if ((image.peek_word(unwind_header).value_or(0) & ~std::uint64_t{1}) != gnu_cxx_class) return std::nullopt;
  const Address header = unwind_header - unwind_header_offset;
  CxxException exception{.object = header + object_offset,
                         .landing_pad = image.word(header + landing_pad_offset).value_or(0),
                         .selector = image.value<std::int32_t>(header + selector_offset).value_or(0)};
  if (image.word(unwind_header) != gnu_cxx_class) exception.object = image.word(header).value_or(0);
  exception.type_info = image.word(exception.object - object_offset).value_or(0);
  exception.type = demangle_type(type_name(image, exception.type_info));
  return exception;
}

std::string exception_text(ProcessImage& image, const CxxException& exception) {
  int budget = 32;
  const auto offset = std_exception_offset(image, exception.type_info, budget);
  if (!offset) return {};
  const Address base = exception.object + *offset;
  // what() follows the two destructors in the virtual table.
  const auto what = image.word(image.word(base).value_or(0) + 16);
  auto text = what ? Emulator::call(image, *what, base) : std::nullopt;
  return text ? image.text(*text, 4096).value_or("") : "";
}

std::optional<ThreadExceptions> read_thread_exceptions(ProcessImage& image, const Registers& registers) {
  const auto globals = exception_globals(image, registers.or_zero(image.architecture().thread_pointer));
  const auto caught = globals ? image.word(*globals) : std::nullopt;
  const auto in_flight = globals ? image.value<std::uint32_t>(*globals + 8) : std::nullopt;
  constexpr std::uint32_t most_plausible = 1000;
  if (!caught || !in_flight || *in_flight > most_plausible) return std::nullopt;
  return ThreadExceptions{read_exception(image, *caught + unwind_header_offset), *in_flight};
}

}  // namespace inquest
