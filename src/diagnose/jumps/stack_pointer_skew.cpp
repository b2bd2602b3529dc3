// stack-pointer-skew: a function returned with its stack pointer off, so `ret` took a neighbour of the return address.

#include <algorithm>
#include <cstdlib>
#include <functional>

#include "arch/emulator.h"
#include "base/text.h"
#include "diagnose/jumps/explanation.h"
#include "unwind/call_site.h"
#include "unwind/symbolize.h"

namespace inquest {
namespace {

constexpr std::int64_t max_skew = 128;

/// The hypothesis that the true return address is `distance` bytes above the word that `ret` took.
class SkewHypothesis {
 public:
  SkewHypothesis(const Crash& crash, const BadJump& jump, std::int64_t distance)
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
    for (const StaleReturn& stale_return : stale_returns_below(image_, true_slot_ + word_)) {
      if (auto explanation = test_function(stale_return.call.address, false)) return explanation;
    }
    return test_frame_pointer();
  }

 private:
  std::optional<Explanation> test_function(Address function, bool known_callee) {
    for (const FunctionCode& part : code_reached_from(image_, function)) {
      std::vector<FunctionExit> exits = exits_of(image_, part);
      std::erase_if(exits, [&](const FunctionExit& exit) { return !could_take(exit); });
      const auto pushed = [&](const FunctionExit& exit) { return pushed_target(exit); };
      if (std::any_of(exits.begin(), exits.end(), pushed)) std::erase_if(exits, std::not_fn(pushed));
      const auto caller = exits.empty() ? std::nullopt : caller_of(exits.front());
      if (caller) return describe(exits, *caller, known_callee);
    }
    return std::nullopt;
  }

  bool could_take(const FunctionExit& exit) const {
    if (exit.instruction.operation != Operation::ret || exit.restores_sp) return false;
    if (jump_.refused_at && exit.instruction.address != crash_.pc) return false;
    return exit_matches(image_, exit, crash_.fault.registers, jump_.return_slot);
  }

  bool pushed_target(const FunctionExit& exit) const {
    return exit.push && Emulator(image_, crash_.fault.registers).value_of(exit.push->operands[0]) == jump_.target;
  }

  /// Each pop took its neighbour's word, so the caller's registers are read again from where they were saved.
  std::optional<RawFrame> caller_of(const FunctionExit& exit) const {
    if (const UnwindRule* rule = image_.unwind_rule(exit.epilogue)) {
      RawFrame restored = Unwinder(image_).apply(*rule, crash_.fault.registers, true_slot_ + word_);
      restored.trust = Trust::scan;
      if (unwinds_consistently(image_, restored)) return restored;
    }
    return unwinds_consistently(image_, as_found_) ? std::optional(as_found_) : std::nullopt;
  }

  /// With frame pointers, `ret` takes the caller's saved frame pointer: the one value with which the caller's stack
  /// unwinds.
  std::optional<Explanation> test_frame_pointer() const {
    RawFrame caller = as_found_;
    caller.registers.set(architecture_.fp, jump_.target);
    if (distance_ != word_ || unwinds_consistently(image_, as_found_) || !unwinds_consistently(image_, caller))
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

  Explanation describe(const std::vector<FunctionExit>& exits, const RawFrame& caller, bool known_callee) const {
    const FunctionExit& exit = exits.front();
    const std::string function = code_label(image_, exit.instruction.address);
    Diagnosis diagnosis = outline(function);
    diagnosis.stack = rebuild_stack(crash_, frame_at_exit(architecture_, exits), caller);
    if (!exit.pops.empty()) {
      diagnosis.evidence.push_back(fmt::format("Each register that {} pops holds the word {} bytes {} its own.",
                                               function, std::abs(distance_), distance_ > 0 ? "below" : "above"));
    }
    if (pushed_target(exit)) {
      diagnosis.evidence.push_back(fmt::format("{} pushes that very value just before its `ret`.", function));
      return {Support::proven, std::move(diagnosis)};
    }
    diagnosis.evidence.emplace_back(
        "One dump cannot say whether the code or the CPU moved the stack pointer; `inquest explain` over many can.");
    // After a correct return too, the caller's own return address lies a multiple of 16 bytes higher.
    const bool fits_correct_return = distance_ > 0 && distance_ % 16 == 0;
    // Where arguments are pushed, earlier calls have left stale return addresses a few words below the stack pointer.
    const bool fits_earlier_call = distance_ < 0 && architecture_.passes_arguments_on_stack();
    if (fits_correct_return || fits_earlier_call || is_in_mid_call())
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
  // With a link register, a return does not take its address from the stack pointer.
  if (!architecture.pushes_return_address() || !may_be_return(crash, jump)) return std::nullopt;
  for (std::int64_t size = architecture.pointer_size; size <= max_skew; size += architecture.pointer_size) {
    for (const std::int64_t distance : {size, -size}) {
      if (auto explanation = SkewHypothesis(crash, jump, distance).test()) return explanation;
    }
  }
  return std::nullopt;
}

}  // namespace inquest
