// The stack pointer went wrong while a function ran, and the thread died before that function could return: it read a
// neighbour of its own variable, tripped the stack protector, or left the stack altogether. Its return address is then
// not where the unwind rule says, but is intact at one distance from there.

#include <algorithm>
#include <bit>

#include "base/text.h"
#include "diagnose/hardware/flips.h"
#include "diagnose/jumps/explanation.h"
#include "diagnose/regions.h"
#include "diagnose/rules.h"
#include "unwind/call_site.h"
#include "unwind/symbolize.h"

namespace inquest {
namespace {

constexpr std::int64_t max_skew = 128;

class ShiftSearch {
 public:
  explicit ShiftSearch(const Crash& crash)
      : crash_(crash), image_(crash.image), architecture_(image_.architecture()), unwinder_(image_) {}

  std::optional<Diagnosis> run() {
    constexpr std::size_t max_frames = 24;
    std::vector<RawFrame> frames = {crash_.fault.stack.frames.front()};
    if (crash_.jump && !crash_.jump->refused_at)
      frames.push_back(unwinder_.returning_through(crash_.sp, crash_.fault.registers, Trust::scan));
    if (auto lost = off_the_stack(frames.front())) return lost;
    while (frames.size() < max_frames) {
      const RawFrame frame = frames.back();
      const UnwindRule* rule = image_.unwind_rule(unwinder_.place(frame));
      const auto cfa = rule != nullptr && !rule->is_outermost && !rule->is_signal_frame
                           ? unwinder_.frame_address(*rule, frame.registers)
                           : std::nullopt;
      if (!cfa) break;
      const RawFrame caller = unwinder_.apply(*rule, frame.registers, *cfa);
      // A return address that the process had, and the dump lacks, is not a wrong one.
      const Address slot = *cfa + rule->slot_of(architecture_.pc).value_or(0);
      if (!caller.registers.has(architecture_.pc) && image_.is_writable(slot)) break;
      if (!may_be_return_address(image_, unwinder_.pc(caller))) {
        const bool is_sound =
            rule->cfa_register == architecture_.sp && !architecture_.is_signal_trampoline(image_, unwinder_.pc(caller));
        return is_sound && rules_follow_the_code(frame) ? try_distances(std::move(frames), *rule) : std::nullopt;
      }
      frames.push_back(caller);
    }
    return std::nullopt;
  }

 private:
  /// Hand-written assembly often pushes without saying so in its unwind rules.
  bool rules_follow_the_code(const RawFrame& frame) {
    const FunctionCode code = function_code(image_, unwinder_.place(frame));
    const auto moves = std::ranges::find_if(code.instructions, [&](const Instruction& one) {
      return one.operation == Operation::push || (one.operation == Operation::subtract && one.writes(architecture_.sp));
    });
    if (code.instructions.empty()) return false;
    if (moves == code.instructions.end()) return true;
    const UnwindRule* after = image_.unwind_rule(moves->end());
    return after != nullptr && after->cfa_offset != architecture_.pushed_by_call();
  }

  /// The caller's frame, if the stack unwinds from a return address that leads into this function.
  std::optional<RawFrame> caller_with(const RawFrame& frame, const UnwindRule& rule, std::int64_t distance) {
    const Address cfa = unwinder_.sp(frame) + distance + rule.cfa_offset;
    const std::vector<Instruction> calls =
        calls_before(image_, image_.peek_word(cfa + rule.slot_of(architecture_.pc).value_or(0)).value_or(0));
    if (calls.empty()) return std::nullopt;
    const RawFrame caller = unwinder_.apply(rule, frame.registers, cfa);
    const auto callee = callee_of(image_, calls.front(), caller.registers);
    const std::vector<FunctionCode> parts = callee ? code_reached_from(image_, *callee) : std::vector<FunctionCode>();
    const bool calls_it =
        std::ranges::any_of(parts, [&](const Range& part) { return part.contains(unwinder_.place(frame)); });
    // Beyond an overwritten return address lie the real ones of outer frames, at aligned distances.
    const bool could_be_outer =
        distance % 16 == 0 && std::abs(distance) < (1 << 24) &&
        (!calls_it || image_.function_at(calls.front().address) == image_.function_at(unwinder_.place(frame)));
    if (could_be_outer || (calls.front().direct_target() && !calls_it) || !unwinds_consistently(image_, caller))
      return std::nullopt;
    return caller;
  }

  std::optional<Diagnosis> try_distances(std::vector<RawFrame> frames, const UnwindRule& rule) {
    const RawFrame frame = frames.back();
    const Address sp = unwinder_.sp(frame);
    std::vector<std::int64_t> distances;
    for (std::int64_t size = architecture_.pointer_size; size <= max_skew; size += architecture_.pointer_size)
      distances.insert(distances.end(), {size, -size});
    // The code may have moved the stack pointer since the flip, so the bit can stand either way now.
    for (unsigned bit = 0; architecture_.pointer_size == 8 && bit < 64; ++bit)
      distances.insert(distances.end(),
                       {static_cast<std::int64_t>(1ULL << bit), static_cast<std::int64_t>(-(1ULL << bit))});
    for (const std::int64_t distance : distances) {
      const auto caller = caller_with(frame, rule, distance);
      if (!caller) continue;
      const Address slot = unwinder_.sp(*caller) + rule.slot_of(architecture_.pc).value_or(0);
      Diagnosis diagnosis =
          describe(frame, distance,
                   fmt::format("the return address into {} is then intact at {}, and the stack unwinds from it",
                               place_label(image_, unwinder_.place(*caller)), hex(slot)),
                   sp);
      diagnosis.stack = unwinder_.walk(*caller);
      diagnosis.stack->frames.insert(diagnosis.stack->frames.begin(), frames.begin(), frames.end());
      diagnosis.marks = {{slot, "the return address, intact"}};
      return diagnosis;
    }
    return std::nullopt;
  }

  /// With a frame pointer the stack unwinds in any case, but the stack pointer must lie just below it.
  std::optional<Diagnosis> off_the_stack(const RawFrame& frame) {
    constexpr std::uint64_t max_frame_size = 8192;
    constexpr unsigned lowest_bit = 16;
    const UnwindRule* rule = image_.unwind_rule(crash_.pc);
    const Address fp = frame.registers.or_zero(architecture_.fp);
    if (rule == nullptr || rule->cfa_register != architecture_.fp || !crash_.access || architecture_.pointer_size < 8 ||
        !unwinder_.confirmed_callers(frame))
      return std::nullopt;
    // alloca can move it by any distance.
    const bool allocates =
        std::ranges::any_of(function_code(image_, crash_.pc).instructions, [&](const Instruction& one) {
          return one.operation == Operation::subtract && one.writes(architecture_.sp) &&
                 one.operands[architecture_.has_three_operand_arithmetic ? 2 : 1].kind == Operand::Kind::reg;
        });
    for (unsigned bit = allocates ? 40 : lowest_bit; bit < 64 && fp - crash_.sp > max_frame_size; ++bit) {
      const Address corrected = crash_.sp ^ (1ULL << bit);
      if (fp - corrected <= max_frame_size && (crash_.sp > fp || bit >= 32))
        return describe(frame, static_cast<std::int64_t>(corrected - crash_.sp),
                        "just below the frame pointer, as it should be", crash_.sp);
    }
    return std::nullopt;
  }

  Diagnosis describe(const RawFrame& frame, std::int64_t distance, const std::string& proof, Address sp) {
    const std::string function = code_label(image_, unwinder_.place(frame));
    const std::string ending = crash_.access      ? crash_.describe_access() + "."
                               : crash_.aborted() ? "The process then aborted."
                                                  : fmt::format("The thread then stopped at {}.", hex(crash_.pc));
    const std::uint64_t size = distance < 0 ? -static_cast<std::uint64_t>(distance) : distance;
    if (size % architecture_.pointer_size != 0 || size > max_skew) {
      return describe_flip({std::countr_zero(size), sp + distance, proof, Confidence::medium},
                           fmt::format("{} ran with one bit of its stack pointer wrong.", function), ending,
                           "the stack pointer");
    }
    return {.mechanism = mechanisms::stack_pointer_skew,
            .summary = fmt::format("{} ran with its stack pointer {} bytes too {}.", function, size,
                                   distance > 0 ? "low" : "high"),
            .evidence =
                {fmt::format(
                     "Its return address is not where the unwind rule puts it. With the stack pointer corrected, {}.",
                     proof),
                 crash_.find_fatal_frame(FatalCause::stack_protector)
                     ? "The stack protector therefore checked the wrong word; no buffer overflowed."
                     : ending,
                 "One dump cannot say whether the code or the CPU moved the stack pointer; `inquest explain` over many "
                 "can."},
            .message = crash_.abort_message};
  }

  const Crash& crash_;
  ProcessImage& image_;
  const Architecture& architecture_;
  Unwinder unwinder_;
};

}  // namespace

std::optional<Diagnosis> rules::shifted_stack(const Crash& crash) {
  if (!crash.fault.by_instruction && !crash.aborted()) return std::nullopt;
  // A skew that ends in a return is weighed against the other causes of a wild jump.
  if (crash.image.process().system == System::windows || (crash.jump && may_be_return(crash, *crash.jump)))
    return std::nullopt;
  // glibc's assembly for 32-bit memcpy has wrong unwind rules after its table jumps.
  if (crash.access && crash.access->address < null_region_end && crash.runtime_frames.matches(crash.frames.front()))
    return std::nullopt;
  return ShiftSearch(crash).run();
}

}  // namespace inquest
