// The exceptions of libstdc++ and libc++abi. The structs are in libstdc++-v3/libsupc++/unwind-cxx.h and cxxabi.h, and
// in libcxxabi/src/cxa_exception.h. Both follow the Itanium C++ ABI ("Exception Handling", section 2.2; and
// section 2.9.5 of the main document for std::type_info).

#include "runtime/cxx/itanium.h"

#include <algorithm>
#include <array>
#include <set>

#include "arch/emulator.h"
#include "binary/demangle.h"
#include "runtime/runtime_symbols.h"

namespace inquest {
namespace {

/// _Unwind_Exception::exception_class: "GNUCC++\0". The last byte is 1 in a __cxa_dependent_exception, which
/// std::rethrow_exception makes, and whose first word points at the original object.
constexpr std::uint64_t gnu_class = 0x474e5543432b2b00;
/// "CLNGC++\0". With 64 bits, libc++abi puts two more words before the same struct: the second is the reference count,
/// or the original object.
constexpr std::uint64_t llvm_class = 0x434c4e47432b2b00;
/// A count above this is taken as a sign that the memory is not what it seems.
constexpr std::uint32_t max_plausible_count = 1000;

/// Offsets in struct __cxa_exception. The thrown object follows it.
struct HeaderLayout {
  explicit HeaderLayout(std::uint64_t pointer_size) : word(pointer_size) {}

  std::uint64_t word;
  std::uint64_t next_exception = 4 * word;
  std::uint64_t handler_count = 5 * word;
  std::uint64_t handler_switch_value = handler_count + 4;
  /// The landing pad.
  std::uint64_t catch_temp = 7 * word + 8;
  /// It follows adjustedPtr, and is aligned to 16 bytes.
  std::uint64_t unwind_header = (catch_temp + 2 * word + 15) / 16 * 16;
  std::uint64_t object = unwind_header + 32;
  /// __cxa_refcounted_exception::referenceCount lies this far before the struct.
  std::uint64_t reference_count_distance = 16;
};

class Itanium final : public CxxAbi {
 public:
  Itanium(ProcessImage& image, Libc& libc) : image_(image), libc_(libc), layout_(image.architecture().pointer_size) {}

  std::optional<CxxException> exception_at(Address unwind_header) override {
    const auto exception_class = class_at(unwind_header);
    if (!exception_class) return std::nullopt;
    const Address header = unwind_header - layout_.unwind_header;
    CxxException exception{.object = header + layout_.object,
                           .landing_pad = image_.word(header + layout_.catch_temp).value_or(0),
                           .selector = image_.value<std::int32_t>(header + layout_.handler_switch_value).value_or(0)};
    if (exception_class == gnu_class + 1) exception.object = image_.word(header).value_or(0);
    if (exception_class == llvm_class + 1) exception.object = image_.word(header - layout_.word).value_or(0);
    // exceptionType is the first member of the object's own header.
    exception.type_info = image_.word(exception.object - layout_.object).value_or(0);
    exception.type = demangle_type(type_name(exception.type_info));
    return exception;
  }

  /// struct __cxa_eh_globals is the pointer caughtExceptions, and then the count uncaughtExceptions.
  std::optional<ThreadExceptions> thread_exceptions(const Registers& registers) override {
    const auto globals = find_globals(registers.or_zero(image_.architecture().thread_pointer));
    const auto caught = globals ? image_.word(*globals) : std::nullopt;
    const auto in_flight = globals ? image_.value<std::uint32_t>(*globals + layout_.word) : std::nullopt;
    if (!caught || !in_flight || *in_flight > max_plausible_count) return std::nullopt;
    const auto exception = exception_at(*caught + layout_.unwind_header);
    return ThreadExceptions{exception ? exception : exception_at(*caught + 2 * layout_.word + layout_.unwind_header),
                            *in_flight};
  }

  std::optional<CxxException> exception_held_by(const RawStack& stack) override {
    constexpr std::size_t max_frames = 12;
    constexpr std::uint64_t max_stack = 4096;
    const Unwinder unwinder(image_);
    const auto frames = std::span(stack.frames).first(std::min(max_frames, stack.frames.size()));
    std::set<Address> headers;
    const auto consider = [&](Address pointer) {
      for (const std::uint64_t offset : {std::uint64_t{0}, layout_.unwind_header, layout_.object, -2 * layout_.word}) {
        if (is_being_handled(pointer - offset)) headers.insert(pointer - offset);
      }
    };
    for (const RawFrame& frame : frames) {
      for (const Register reg : image_.architecture().callee_saved) consider(frame.registers.or_zero(reg));
    }
    const Address start = unwinder.sp(frames.front());
    for (Address slot = start; slot < unwinder.sp(frames.back()) && slot - start < max_stack; slot += layout_.word)
      consider(image_.peek_word(slot).value_or(0));

    // Nested exceptions form a list, newest first. Only the newest is wanted.
    for (const Address header : std::set(headers))
      headers.erase(image_.word(header + layout_.next_exception).value_or(0));
    return headers.size() == 1 ? exception_at(*headers.begin() + layout_.unwind_header) : std::nullopt;
  }

  std::string what(const CxxException& exception) override {
    constexpr std::size_t max_length = 4096;
    int types_left = 32;
    const auto offset = std_exception_offset(exception.type_info, types_left);
    if (!offset) return {};
    const Address base = exception.object + *offset;
    // In std::exception's vtable, what() follows the two destructors.
    const auto function = image_.word(image_.word(base).value_or(0) + 2 * layout_.word);
    const auto text = function ? Emulator::call(image_, *function, base) : std::nullopt;
    return text ? image_.text(*text, max_length).value_or("") : "";
  }

  bool delivers_exceptions(std::string_view function) const override {
    constexpr auto functions = std::to_array<std::string_view>(
        {"__cxa_throw", "__cxa_rethrow", "std::rethrow_exception", "__gxx_personality_v0", "__clang_call_terminate",
         "__cxa_call_terminate", "__cxa_rethrow_primary_exception"});
    return std::ranges::count(functions, function) > 0;
  }

 private:
  /// A std::type_info is a vtable pointer, and then a pointer to the mangled name.
  std::string type_name(Address type_info) {
    constexpr std::size_t max_length = 1024;
    return image_.text(image_.word(type_info + layout_.word).value_or(0), max_length).value_or("");
  }

  /// The offset of the std::exception base in an object of this type. `types_left` bounds the search.
  std::optional<std::uint64_t> std_exception_offset(Address type_info, int& types_left) {
    if (--types_left < 0) return std::nullopt;
    if (type_name(type_info) == "St9exception") return 0;
    const std::uint64_t word = layout_.word;
    // The word before a vtable points at its class's type_info, which here says what kind of type_info this is.
    const Address vtable = image_.word(type_info).value_or(0);
    const std::string kind = type_name(image_.word(vtable - word).value_or(0));
    const Address members = type_info + 2 * word;
    // __si_class_type_info adds one member, __base_type.
    if (kind == "N10__cxxabiv120__si_class_type_infoE")
      return std_exception_offset(image_.word(members).value_or(0), types_left);
    if (kind != "N10__cxxabiv121__vmi_class_type_infoE") return std::nullopt;

    // __vmi_class_type_info adds __flags and __base_count, and then __base_type and __offset_flags for each base.
    constexpr std::uint64_t virtual_mask = 1, offset_shift = 8;
    const std::uint32_t base_count = image_.value<std::uint32_t>(members + 4).value_or(0);
    for (std::uint64_t i = 0; i < base_count && types_left > 0; ++i) {
      const Address base = members + 8 + 2 * word * i;
      const std::uint64_t offset_flags = image_.word(base + word).value_or(virtual_mask);
      const auto inside = std_exception_offset(image_.word(base).value_or(0), types_left);
      if (inside && (offset_flags & virtual_mask) == 0) return (offset_flags >> offset_shift) + *inside;
    }
    return std::nullopt;
  }

  /// The exception_class at an address, if it is a C++ exception's.
  std::optional<std::uint64_t> class_at(Address unwind_header) {
    std::uint64_t found = 0;
    if (image_.peek_dump(unwind_header, writable_bytes(found)) != ReadStatus::ok) return std::nullopt;
    const std::uint64_t vendor = found & ~std::uint64_t{1};
    return vendor == gnu_class || (vendor == llvm_class && layout_.word == 8)
               ? image_.value<std::uint64_t>(unwind_header)
               : std::nullopt;
  }

  /// An exception that has been freed keeps its header, but free() overwrites its reference count.
  bool is_being_handled(Address header) {
    const auto exception_class = class_at(header + layout_.unwind_header);
    if (!exception_class || image_.value<std::int32_t>(header + layout_.handler_count).value_or(0) == 0) return false;
    return (*exception_class & 1) != 0 ||
           image_.value<std::uint32_t>(
                     header - (exception_class == llvm_class ? layout_.word : layout_.reference_count_distance))
                       .value_or(0) -
                   1 <
               max_plausible_count;
  }

  /// Emulates __cxa_get_globals for the thread. The C library answers in place of its call to __tls_get_addr, whose
  /// argument points at a module id and an offset.
  std::optional<Address> find_globals(Address thread_pointer) {
    constexpr int max_steps = 16;
    const Architecture& architecture = image_.architecture();
    if (architecture.tls_get_addr_argument == no_register) return std::nullopt;
    auto pc = find_runtime_symbol(image_, "__cxa_get_globals");
    Emulator cpu(image_, {});
    cpu.registers.set(architecture.thread_pointer, thread_pointer);
    for (int step = 0; step < max_steps && pc; ++step) {
      const auto instruction = image_.instruction_at(*pc);
      if (!instruction) break;
      if (instruction->operation == Operation::ret) return cpu.registers.get(architecture.result);
      const Address argument = cpu.registers.or_zero(architecture.tls_get_addr_argument);
      const auto module_id = image_.word(argument);
      const auto offset = image_.word(argument + layout_.word);
      cpu.execute(*instruction);
      if (instruction->operation == Operation::call && module_id && offset)
        cpu.registers.set(architecture.result, libc_.thread_local_address(thread_pointer, *module_id, *offset));
      pc = instruction->end();
    }
    return std::nullopt;
  }

  ProcessImage& image_;
  Libc& libc_;
  HeaderLayout layout_;
};

}  // namespace

std::unique_ptr<CxxAbi> detect_itanium(ProcessImage& image, Libc& libc) {
  return image.process().system == System::gnu_linux ? std::make_unique<Itanium>(image, libc) : nullptr;
}

}  // namespace inquest
