// stack-pointer-skew: a function returned with its stack pointer off, so `ret` took a neighbour of the return address.

#include <algorithm>
#include <cstdlib>
#include <functional>

#include "base/text.h"
#include "diagnose/fault/emulator.h"
#include "diagnose/jumps/explanation.h"
#include "unwind/call_site.h"
#include "unwind/symbolize.h"

namespace inquest {
namespace {

constexpr std::int64_t largest_skew = 128;

/// A guess at the truth: the return address is `distance` bytes above the word that `ret` took.
class Guess {
 public:
  Guess(const Crash& crash, const BadJump& jump, std::int64_t distance)
      : crash_(crash),
        image_(crash.image),
        architecture_(image_.architecture()),
        word_(architecture_.pointer_size),
        jump_(jump),
        distance_(distance),
        true_slot_(jump.return_slot + distance),
        as_found_(Unwinder(image_).returning_through(true_slot_, crash.fault.registers, Trust::scan)) {}

  std::optional<Explanation> test() {
    const auto calls = calls_before(image_, as_found_.registers.or_zero(architecture_.pc));
    if (calls.empty()) return std::nullopt;
    const auto callee = callee_of(image_, calls.front(), as_found_.registers);
    if (callee && image_.is_code(*callee)) return test_function(*callee, true);
    if (jump_.refused_at) return test_function(crash_.pc, false);
    for (const Leftover& leftover : leftovers_under(image_, true_slot_ + word_)) {
      if (auto explanation = test_function(leftover.call.address, false)) return explanation;
    }
    return test_frame_pointer();
  }

 private:
  std::optional<Explanation> test_function(Address function, bool known_callee) {
    for (const FunctionCode& part : code_reached_from(image_, function)) {
      std::vector<Exit> exits = exits_of(image_, part);
      std::erase_if(exits, [&](const Exit& exit) { return !could_take(exit); });
      const auto pushed = [&](const Exit& exit) { return pushed_target(exit); };
      if (std::any_of(exits.begin(), exits.end(), pushed)) std::erase_if(exits, std::not_fn(pushed));
      const auto caller = exits.empty() ? std::nullopt : caller_of(exits.front());
      if (caller) return describe(exits, *caller, known_callee);
    }
    return std::nullopt;
  }

  bool could_take(const Exit& exit) const {
    if (exit.instruction.operation != Operation::ret || exit.restores_sp) return false;
    if (jump_.refused_at && exit.instruction.address != crash_.pc) return false;
    return exit.fits(image_, crash_.fault.registers, jump_.return_slot);
  }

  bool pushed_target(const Exit& exit) const {
    return exit.push && Emulator(image_, crash_.fault.registers).value_of(exit.push->operands[0]) == jump_.target;
  }

  /// Each pop took its neighbour's word, so the caller's registers are read again from where they were saved.
  std::optional<RawFrame> caller_of(const Exit& exit) const {
    if (const UnwindRule* rule = image_.unwind_rule(exit.epilogue)) {
      RawFrame restored = Unwinder(image_).apply(*rule, crash_.fault.registers, true_slot_ + word_);
      restored.trust = Trust::scan;
      if (resumes_soundly(image_, restored)) return restored;
    }
    return resumes_soundly(image_, as_found_) ? std::optional(as_found_) : std::nullopt;
  }

  /// With frame pointers, `ret` takes the caller's saved frame pointer: the one value that makes its stack sound.
  std::optional<Explanation> test_frame_pointer() const {
    RawFrame caller = as_found_;
    caller.registers.set(architecture_.fp, jump_.target);
    if (distance_ != word_ || resumes_soundly(image_, as_found_) || !resumes_soundly(image_, caller))
      return std::nullopt;
    Diagnosis diagnosis =
        outline("A function called by " + code_label(image_, caller.registers.or_zero(architecture_.pc) - 1));
    diagnosis.evidence.emplace_back(
        "The bad address is the caller's frame pointer: an intact chain of frames starts there.");
    diagnosis.stack = rebuild_stack(crash_, std::nullopt, caller);
    return Explanation{Support::consistent, std::move(diagnosis)};
  }

  /// Whether the stack is also just as it would be if the function had not returned at all, but called through a
  /// pointer.
  bool is_in_mid_call() const {
    if (jump_.refused_at) return false;
    Unwinder unwinder(image_);
    const RawFrame caller = unwinder.returning_through(crash_.sp, crash_.fault.registers, Trust::scan);
    const auto calls = calls_before(image_, unwinder.pc(caller));
    const UnwindRule* rule = image_.unwind_rule(unwinder.place(caller));
    return !calls.empty() && !calls.front().direct_target() && rule != nullptr &&
           unwinder.frame_address(*rule, caller.registers) == true_slot_ + word_;
  }

  Diagnosis outline(const std::string& function) const {
    const std::string_view side = distance_ > 0 ? "above" : "below";
    return {.mechanism = mechanisms::stack_pointer_skew,
            .summary = fmt::format("{} returned with its stack pointer {} bytes too {}.", function, std::abs(distance_),
                                   distance_ > 0 ? "low" : "high"),
            .evidence = {fmt::format("`ret` took {} from {}, but the return address into {} is intact {} bytes {} that "
                                     "word, and the stack unwinds from it.",
                                     hex(jump_.target), hex(jump_.return_slot),
                                     place_label(image_, as_found_.registers.or_zero(architecture_.pc) - 1),
                                     std::abs(distance_), side)},
            .marks = {{jump_.return_slot, "ret took this word"}, {true_slot_, "the return address, intact"}}};
  }

  Explanation describe(const std::vector<Exit>& exits, const RawFrame& caller, bool known_callee) const {
    const Exit& exit = exits.front();
    const std::string function = code_label(image_, exit.instruction.address);
    Diagnosis diagnosis = outline(function);
    diagnosis.stack = rebuild_stack(crash_, frame_at_exit(architecture_, exits), caller);
    if (!exit.pops.empty()) {
      diagnosis.evidence.push_back(fmt::format("Each register that {} pops holds the word {} bytes {} its own.",
                                               function, std::abs(distance_), distance_ > 0 ? "under" : "over"));
    }
    if (pushed_target(exit)) {
      diagnosis.evidence.push_back(fmt::format("{} pushes that very value just before its `ret`.", function));
      return {Support::proven, std::move(diagnosis)};
    }
    diagnosis.evidence.emplace_back(
        "One dump cannot say whether the code or the CPU moved the stack pointer; `inquest explain` over many can.");
    // A sound return also has its caller's return address a multiple of 16 bytes above it.
    const bool like_a_sound_return = distance_ > 0 && distance_ % 16 == 0;
    // On i386 the arguments of every earlier call have left its return address a little way down.
    const bool like_an_old_call = distance_ < 0 && architecture_.cpu == Cpu::x86_32;
    if (like_a_sound_return || like_an_old_call || is_in_mid_call())
      return {known_callee ? Support::plausible : Support::possible, std::move(diagnosis)};
    return {Support::consistent, std::move(diagnosis)};
  }

  const Crash& crash_;
  ProcessImage& image_;
  const Architecture& architecture_;
  std::int64_t word_;
  const BadJump& jump_;
  std::int64_t distance_;
  Address true_slot_;
  RawFrame as_found_;
};

}  // namespace

std::optional<Explanation> explain_as_skew(const Crash& crash, const BadJump& jump) {
  const Architecture& architecture = crash.image.architecture();
  if (!architecture.is_x86() || !may_be_return(crash, jump)) return std::nullopt;
  for (std::int64_t size = architecture.pointer_size; size <= largest_skew; size += architecture.pointer_size) {
    for (const std::int64_t distance : {size, -size}) {
      if (auto explanation = Guess(crash, jump, distance).test()) return explanation;
    }
  }
  return std::nullopt;
}

}  // namespace inquest
