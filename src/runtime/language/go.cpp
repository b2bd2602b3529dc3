// The structs are g, m and gobuf, in Go's src/runtime/runtime2.go, from 1.18 on. Only their first members keep their
// places from one version to the next, so the rest are found by what they point at.

#include "runtime/language/go.h"

#include <algorithm>

#include "unwind/symbolize.h"

namespace inquest {
namespace {

/// Words of struct g: stack.lo, stack.hi, m, sched.sp and sched.pc.
constexpr std::uint64_t stack_low = 0, stack_high = 1, machine = 6, saved_sp = 7, saved_pc = 8;

class GoStructs {
 public:
  explicit GoStructs(ProcessImage& image) : image_(image), word_(image.architecture().pointer_size) {}

  Address field(Address object, std::uint64_t index) const {
    return image_.peek_word(object + index * word_).value_or(0);
  }

  bool stack_holds(Address g, Address address) const {
    return Range{field(g, stack_low), field(g, stack_high)}.contains(address);
  }

  /// An m starts with its g0, which points back at it.
  std::optional<Goroutines> through(Address g, const RawStack& stack) const {
    constexpr std::uint64_t searched_words = 40;
    const Address m = field(g, machine);
    Goroutines found{field(m, 0)};
    if (m == 0 || field(found.system, machine) != m) return std::nullopt;
    // m.curg is the first goroutine of this m that has been scheduled; m.gsignal, which comes earlier, never is.
    std::uint64_t index = 1;
    for (; index < searched_words && found.current == 0; ++index) {
      const Address other = field(m, index);
      if (other != found.system && field(other, machine) == m && field(other, saved_pc) != 0) found.current = other;
    }
    const bool is_this_threads = std::ranges::any_of(stack.frames, [&](const RawFrame& frame) {
      const Address sp = Unwinder(image_).sp(frame);
      return stack_holds(found.system, sp) || stack_holds(found.current, sp) || stack_holds(g, sp);
    });
    if (!is_this_threads) return std::nullopt;
    for (const Address one : {g, found.system, found.current}) image_.keep({one, one + (saved_pc + 1) * word_});
    image_.keep({m, m + index * word_});
    return found;
  }

 private:
  ProcessImage& image_;
  std::uint64_t word_;
};

class Go final : public FrameProvider {
 public:
  explicit Go(ProcessImage& image) : image_(image) {}

  /// A goroutine saves its place before its thread moves to the system stack.
  void continue_stack(const Thread& thread, RawStack& stack) override {
    constexpr auto switches =
        std::to_array<std::string_view>({"runtime.systemstack", "runtime.asmcgocall", "runtime.morestack"});
    Unwinder unwinder(image_);
    const std::string last = code_label(image_, unwinder.place(stack.frames.back()));
    if (std::ranges::none_of(switches, [&](std::string_view name) { return last.starts_with(name); })) return;
    const GoStructs structs(image_);
    const Address g = goroutines_of(image_, thread, stack).value_or(Goroutines()).current;
    const Address sp = structs.field(g, saved_sp);
    if (g == 0 || !structs.stack_holds(g, sp) || structs.stack_holds(g, unwinder.sp(stack.frames.back()))) return;
    const RawStack rest = unwinder.walk(unwinder.returning_to(structs.field(g, saved_pc), sp, {}, Trust::cfi));
    stack.frames.insert(stack.frames.end(), rest.frames.begin(), rest.frames.end());
    stack.incomplete = rest.incomplete;
  }

 private:
  ProcessImage& image_;
};

}  // namespace

std::optional<Goroutines> goroutines_of(ProcessImage& image, const Thread& thread, const RawStack& stack) {
  constexpr std::int64_t searched_words = 64;
  const Architecture& architecture = image.architecture();
  const GoStructs structs(image);
  // The current g is in thread-local storage, and while Go code runs it is in a register too.
  const Address pointer = thread.registers.or_zero(architecture.thread_pointer);
  for (std::int64_t index = -searched_words; index < searched_words; ++index) {
    const Address slot = pointer + index * architecture.pointer_size;
    if (const auto found = structs.through(image.peek_word(slot).value_or(0), stack); found && image.word(slot))
      return found;
  }
  for (Register reg = 0; reg < architecture.general_count; ++reg) {
    if (const auto found = structs.through(thread.registers.or_zero(reg), stack)) return found;
  }
  return std::nullopt;
}

std::unique_ptr<FrameProvider> detect_go(ProcessImage& image) {
  const auto is_go = [&](const Module& module) {
    const Binary* binary = module.in_memory ? nullptr : image.binary_of(module).binary;
    return binary != nullptr && binary->has_go_code();
  };
  const Process& process = image.process();
  return process.system == System::gnu_linux && std::ranges::any_of(process.modules, is_go)
             ? std::make_unique<Go>(image)
             : nullptr;
}

}  // namespace inquest
