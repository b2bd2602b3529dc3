// A Go program that dies with GOTRACEBACK=crash. The structs are in src/runtime/runtime2.go and
// src/internal/abi/type.go.

#include "runtime/language/go.h"
#include "base/text.h"
#include "runtime/fatal/fatal_library.h"
#include "unwind/symbolize.h"

namespace inquest {
namespace {

/// g._panic points at a _panic that has the value, as an interface, in its first or second word. Before it prints, the
/// runtime replaces an error by its text.
std::string panic_value(ProcessImage& image, Address goroutine) {
  constexpr std::uint64_t panic_index = 4, max_length = 4096;
  constexpr std::uint8_t kind_mask = 31, string_kind = 24;
  const std::uint64_t word = image.architecture().pointer_size;
  const Address panic = image.word(goroutine + panic_index * word).value_or(0);
  for (const Address value : {panic + word, panic}) {
    const Address type = image.word(value).value_or(0);
    // A type has its size, the size of its pointers, a hash, three bytes and then its kind.
    if (image.word(type) != 2 * word ||
        (image.value<std::uint8_t>(type + 2 * word + 7).value_or(0) & kind_mask) != string_kind)
      continue;
    const Address header = image.word(value + word).value_or(0);
    Bytes text(std::min(image.word(header + word).value_or(0), max_length));
    if (image.read(image.word(header).value_or(0), text) == ReadStatus::ok) return std::string(as_text(text));
  }
  return {};
}

/// The signal handler saves the code, the address and the program counter of a fault in three adjacent words of g.
std::optional<Address> fault_address(ProcessImage& image, const Goroutines& goroutines, Address pc) {
  constexpr std::uint64_t first_index = 16, last_index = 64;
  const std::uint64_t word = image.architecture().pointer_size;
  for (const Address g : {goroutines.current, goroutines.system}) {
    for (Address slot = g + first_index * word; slot < g + last_index * word; slot += word) {
      const std::uint64_t code = image.peek_word(slot - 2 * word).value_or(0);
      const bool is_memory_fault = code == signals::segv_unmapped || code == signals::segv_forbidden;
      if (image.peek_word(slot) != pc || !is_memory_fault) continue;
      image.keep({slot - 2 * word, slot + word});
      return image.word(slot - word);
    }
  }
  return std::nullopt;
}

std::string thrown_text(DyingThread& dying) {
  for (const std::string_view function : {"runtime.throw", "runtime.fatal"}) {
    const auto thrower = dying.find(function);
    const std::size_t frame = machine_frame_index(dying.frames, thrower.value_or(0));
    // The function saves its argument in its own frame or in its caller's.
    const std::vector<std::string> texts =
        thrower ? dying.search.counted_texts(frame, frame + 1) : std::vector<std::string>();
    if (!texts.empty()) return "fatal error: " + texts.front();
  }
  return {};
}

Death read(DyingThread& dying) {
  const Goroutines goroutines = goroutines_of(dying.image, dying.thread, dying.stack).value_or(Goroutines());
  Death death{mechanisms::panic, thrown_text(dying)};
  if (death.message.empty() && goroutines.current != 0) death.message = panic_value(dying.image, goroutines.current);
  const auto says = [&](std::string_view words) { return contains(death.message, words); };
  if (const auto handler = dying.find("runtime.sigpanic"); handler && *handler + 1 < dying.frames.size())
    death.fault_address = fault_address(dying.image, goroutines, dying.frames[*handler + 1].address.value_or(0));
  if (death.fault_address ? *death.fault_address < 4096 : says("nil pointer dereference")) {
    death.mechanism = mechanisms::null_dereference;
    death.reason = "it dereferenced a nil pointer";
  } else if (death.fault_address) {
    death.mechanism = mechanisms::wild_pointer;
    death.reason = "it accessed " + hex(*death.fault_address);
  } else if (death.message == "fatal error: stack overflow") {
    death.mechanism = mechanisms::stack_overflow;
  } else if (death.message.starts_with("fatal error: ") && says_out_of_memory(death.message)) {
    death.mechanism = mechanisms::out_of_memory;
  } else if (says("all goroutines are asleep")) {
    death = {mechanisms::deadlock, death.message, "every goroutine was blocked", false};
  }
  return death;
}

}  // namespace

const FatalLibrary fatal_libraries::go = {"Go",
                                          {"runtime.gopanic", "runtime.fatalpanic", "runtime.throw", "runtime.fatal",
                                           "runtime.fatalthrow", "runtime.sigpanic"},
                                          read};

}  // namespace inquest
