// return-address-overwritten: a function returned from the right slot, but the slot no longer held its return address.

#include <algorithm>
#include <map>

#include "base/text.h"
#include "diagnose/emulator.h"
#include "diagnose/jumps/lost_caller.h"
#include "unwind/call_site.h"
#include "unwind/symbolize.h"

namespace inquest {
namespace {

/// A function that can have made the return.
struct Suspect {
  std::vector<Exit> exits;
  std::vector<ReturnPoint> points;
  std::optional<Instruction> store;
  std::optional<Leftover> leftover;
  bool is_runtime = false;
  /// Had it just run, it would have left a return address that is not there, unless the damage took that too.
  bool lacks_leftover = false;

  /// The words under its return address hold the same value, as after an overflow of one of its buffers.
  bool overflowed = false;
  /// A register holds an address that its last instructions put there.
  bool left_an_address = false;

  int rank() const {
    return (is_runtime ? 0 : 16) + (lacks_leftover ? 0 : 8) + (overflowed ? 4 : 0) + (store ? 2 : 0) +
           (leftover || left_an_address ? 1 : 0);
  }
  Address address() const { return exits.front().instruction.address; }
};

/// An instruction that writes `value` to the function's own return slot, as a constant index out of bounds does, or
/// that hands the slot's address to a callee.
std::optional<Instruction> store_to_return_slot(ProcessImage& image, const FunctionCode& code, const Exit& exit,
                                                std::uint64_t value) {
  const Architecture& architecture = image.architecture();
  const Address slot = emulated_frame(architecture) + exit.return_offset;
  bool pushed = false;
  Emulator cpu(image, {});
  for (const Instruction& instruction : code.instructions) {
    if (const UnwindRule* rule = image.unwind_rule(instruction.address)) {
      cpu.registers.set(rule->cfa_register, emulated_frame(architecture) - rule->cfa_offset);
    }
    const Operand& target = instruction.operands[0];
    const auto address = effective_address(target, cpu.registers);
    // `lock or [rsp], 0` is a memory fence.
    const bool writes = address && target.is_written && !target.is_read && slot - *address < target.size;
    const bool saves_link = architecture.link != no_register && instruction.operands[1].base == architecture.link;
    if (writes && !saves_link &&
        (target.size != architecture.pointer_size ||
         image.code_address(cpu.value_of(instruction.operands[1]).value_or(value) ^ value) == 0))
      return instruction;
    pushed = pushed || (instruction.operation == Operation::push && cpu.value_of(target) == slot);
    const bool passes = pushed || std::ranges::any_of(argument_registers(architecture),
                                                      [&](Register reg) { return cpu.registers.get(reg) == slot; });
    if (instruction.operation == Operation::call && passes) return instruction;
    cpu.execute(instruction);
    if (instruction.transfers_control() && instruction.operation != Operation::branch)
      cpu.registers.set(architecture.sp, std::nullopt);
  }
  return std::nullopt;
}

/// Whether the function cannot return without a call whose return address would still be in the red zone.
bool must_leave_a_leftover(const Crash& crash, const FunctionCode& code) {
  ProcessImage& image = crash.image;
  // i386 has no red zone, but with no handler on this stack the same words survive.
  const bool undisturbed = crash.fault.handler == Handler::none || crash.fault.handler == Handler::alternate_stack;
  const unsigned safe = image.architecture().cpu == Cpu::x86_32 && undisturbed ? 128 : image.architecture().red_zone;
  const auto first = std::find_if(code.instructions.begin(), code.instructions.end(), [&](const Instruction& i) {
    return i.transfers_control() && !only_reads_pc(image, i);
  });
  return first != code.instructions.end() && first->operation == Operation::call &&
         frame_size_at(image, *first).value_or(UINT32_MAX) + 8 <= safe;
}

bool has_locals_under_record(ProcessImage& image, const FunctionCode& code, const Exit& exit) {
  const auto call = std::ranges::find(code.instructions, Operation::call, &Instruction::operation);
  const auto size = call != code.instructions.end() ? frame_size_at(image, *call) : std::nullopt;
  return static_cast<std::int64_t>(size.value_or(0)) + exit.return_offset >= 16;
}

class Inquiry {
 public:
  Inquiry(const Crash& crash, const BadJump& jump)
      : crash_(crash),
        image_(crash.image),
        architecture_(image_.architecture()),
        word_(architecture_.pointer_size),
        jump_(jump),
        frame_end_(sp_after_return(crash, jump)) {
    std::vector<Address> entries;
    if (!jump.refused_at) leftovers_ = leftovers_under(image_, frame_end_);
    entries.reserve(leftovers_.size() + 1);
    for (const Leftover& leftover : leftovers_) entries.push_back(function_code(image_, leftover.call.address).start);
    if (jump.refused_at) entries.push_back(function_code(image_, crash.pc).start);
    points_ = find_return_points(crash, jump.return_slot, entries);

    for (const ReturnPoint& point : points_) {
      const auto callee = callee_of(image_, point.call, point.frame.registers);
      if (callee && image_.is_code(*callee)) {
        consider(*callee, &point);
      } else {
        undecided_.push_back(point);
      }
    }
    if (!points_.empty() && undecided_.empty() && !(jump.refused_at && suspects_.empty())) return;
    for (const Address entry : entries) consider(entry, nullptr);
  }

  std::optional<Explanation> conclude() const {
    std::vector<const Suspect*> ranked;
    ranked.reserve(suspects_.size());
    for (const auto& [start, suspect] : suspects_) ranked.push_back(&suspect);
    std::stable_sort(ranked.begin(), ranked.end(),
                     [](const Suspect* a, const Suspect* b) { return a->rank() > b->rank(); });
    const bool stands_out = !ranked.empty() && (ranked.size() == 1 || ranked[0]->rank() > ranked[1]->rank()) &&
                            (undecided_.empty() || ranked[0]->store || ranked[0]->leftover || jump_.refused_at);
    const Suspect* guilty = stands_out ? ranked.front() : nullptr;
    const auto support = support_for(guilty);
    if (!support) return std::nullopt;

    const std::vector<ReturnPoint>& points = guilty == nullptr        ? points_
                                             : guilty->points.empty() ? undecided_
                                                                      : guilty->points;
    const std::optional<RawFrame> caller = caller_among(points);
    Diagnosis diagnosis = outline(guilty, points);
    diagnosis.stack = rebuild_stack(
        crash_, guilty != nullptr ? std::optional(frame_at_exit(architecture_, guilty->exits)) : std::nullopt, caller);
    if (guilty != nullptr) add_evidence_against(*guilty, diagnosis);

    std::vector<std::string> others;
    for (const Suspect* suspect : ranked) {
      const bool outweighed = guilty != nullptr && guilty->store &&
                              (guilty->leftover || (!suspect->leftover && !suspect->store && !suspect->overflowed));
      if (suspect != guilty && !suspect->is_runtime && !suspect->lacks_leftover && !outweighed) {
        others.push_back(code_label(image_, suspect->address()));
      }
    }
    if (!others.empty()) {
      diagnosis.evidence.push_back(
          fmt::format("The dump does not rule out {} as the function that returned.", list_in_words(others)));
      diagnosis.confidence = Confidence::medium;
    }
    return Explanation{*support, std::move(diagnosis)};
  }

 private:
  Address slot_of(const Suspect& suspect) const { return frame_end_ + suspect.exits.front().return_offset; }

  void consider(Address entry, const ReturnPoint* point) {
    for (const FunctionCode& part : code_reached_from(image_, entry)) {
      std::vector<Exit> exits = exits_of(image_, part);
      std::erase_if(exits, [&](const Exit& exit) {
        // A function that never saves its return address cannot lose it.
        return exit.instruction.operation != Operation::ret || exit.return_offset == 0 ||
               (jump_.refused_at && !exit.is_at(crash_.pc)) ||
               !exit.fits(image_, crash_.fault.registers, jump_.return_slot);
      });
      const auto leftover = std::find_if(leftovers_.begin(), leftovers_.end(),
                                         [&](const Leftover& l) { return part.contains(l.call.address); });
      if (exits.empty()) continue;
      const auto [entry_for_part, is_new] = suspects_.try_emplace(part.start);
      Suspect& suspect = entry_for_part->second;
      if (point != nullptr) suspect.points.push_back(*point);
      if (!is_new) continue;
      suspect.exits = std::move(exits);
      suspect.is_runtime =
          crash_.runtime.matches(symbolize(image_, {frame_at_exit(architecture_, suspect.exits)}).back());
      if (!suspect.is_runtime) suspect.store = store_to_return_slot(image_, part, suspect.exits.front(), jump_.target);
      if (leftover != leftovers_.end()) suspect.leftover = *leftover;
      const auto holds_target = [&](std::uint64_t words_under) {
        const auto word = image_.word(slot_of(suspect) - words_under * word_);
        return word && image_.code_address(*word ^ jump_.target) == 0;
      };
      // With a link register, a call to a leaf leaves nothing behind.
      const bool has_buffer =
          suspect.leftover || (!architecture_.is_x86() && has_locals_under_record(image_, part, suspect.exits.front()));
      for (Register reg = 0; reg < architecture_.general_count; ++reg)
        suspect.left_an_address |= image_.module_at(suspect.exits.front().constants.or_zero(reg)) != nullptr;
      suspect.overflowed = has_buffer && holds_target(1) && holds_target(2);
      suspect.lacks_leftover = !suspect.leftover && !jump_.refused_at && must_leave_a_leftover(crash_, part);
    }
  }

  std::optional<Support> support_for(const Suspect* guilty) const {
    const bool aligned = frame_end_ % 16 == 0;
    const bool has_caller =
        !undecided_.empty() ||
        std::any_of(suspects_.begin(), suspects_.end(), [](const auto& entry) { return !entry.second.points.empty(); });
    if (has_caller) return guilty != nullptr && guilty->store ? Support::shown : Support::consistent;
    if (!aligned) return std::nullopt;
    if (guilty != nullptr && guilty->store) return Support::consistent;
    if (jump_.refused_at) return Support::possible;
    if (!suspects_.empty() || popped_frame_pointer()) return Support::plausible;
    return std::nullopt;
  }

  /// The caller's frame pointer was restored from the word under the bad address. On x86 the two end a frame.
  bool popped_frame_pointer() const {
    const Address fp = crash_.fault.registers.or_zero(architecture_.fp);
    const Range window = stack_window(image_, crash_.sp);
    if (fp < frame_end_ || !window.contains(fp) || calls_before(image_, image_.word(fp + word_).value_or(0)).empty())
      return false;
    if (architecture_.is_x86()) return image_.word(jump_.return_slot - word_) == fp;
    for (Address record = frame_end_ - 2 * word_; window.contains(record); record -= word_) {
      if (image_.peek_word(record) == fp &&
          image_.code_address(image_.peek_word(record + word_).value_or(0) ^ jump_.target) == 0)
        return true;
    }
    return false;
  }

  /// The one function that all the calls are in; else whatever a scan finds further up.
  std::optional<RawFrame> caller_among(const std::vector<ReturnPoint>& points) const {
    if (in_one_function(points)) {
      RawFrame caller = points.front().frame;
      caller.place_unknown = points.size() > 1;
      return caller;
    }
    const RawStack scanned = Unwinder(image_).walk(
        Unwinder(image_).returning_to(jump_.target, frame_end_, crash_.fault.registers, Trust::scan), 2);
    return scanned.frames.size() > 1 ? std::optional(scanned.frames[1]) : std::nullopt;
  }

  bool in_one_function(const std::vector<ReturnPoint>& points) const {
    return !points.empty() && std::all_of(points.begin(), points.end(), [&](const ReturnPoint& point) {
      return image_.function_at(point.call.address) == image_.function_at(points.front().call.address);
    });
  }

  Diagnosis outline(const Suspect* guilty, const std::vector<ReturnPoint>& points) const {
    const std::string caller = in_one_function(points) ? code_label(image_, points.front().call.address) : "";
    const std::string function = guilty != nullptr ? code_label(image_, guilty->address())
                                 : caller.empty()  ? "A function"
                                                   : "A function called by " + caller;
    Diagnosis diagnosis{.mechanism = mechanisms::return_address_overwritten,
                        .summary = fmt::format("{} returned to {}: its return address had been overwritten.", function,
                                               hex(jump_.target))};
    if (architecture_.is_x86()) {
      diagnosis.evidence.push_back(
          fmt::format("`ret` took {} from the word at {}.", hex(jump_.target), hex(jump_.return_slot)));
    } else {
      diagnosis.evidence.push_back(fmt::format("The link register holds that address{}, so it was reached by a return.",
                                               jump_.refused_at ? " without a valid signature" : ""));
      if (guilty != nullptr)
        diagnosis.evidence.push_back(
            fmt::format("{} reloads it from the word at {}.", function, hex(slot_of(*guilty))));
    }
    if (guilty != nullptr || architecture_.is_x86())
      diagnosis.marks = {
          {guilty != nullptr ? slot_of(*guilty) : jump_.return_slot, "the return address should be here"}};
    diagnosis.evidence.push_back(
        caller.empty()
            ? "The stack is aligned as after a return; the direct caller could not be recovered."
            : fmt::format("The stack pointer was right: the frame of {} starts there, and the stack unwinds from it.",
                          caller));
    return diagnosis;
  }

  void add_evidence_against(const Suspect& guilty, Diagnosis& diagnosis) const {
    const std::string function = code_label(image_, guilty.address());
    if (guilty.store) {
      const Address at = guilty.store->address;
      diagnosis.evidence.push_back(
          fmt::format("`{}` in {} {} that function's own return address.",
                      format_instruction(image_.architecture(), image_.code_at(at), at), place_label(image_, at),
                      guilty.store->operation == Operation::call ? "is given a pointer to" : "writes to"));
    } else if (guilty.overflowed) {
      diagnosis.evidence.push_back(
          fmt::format("The words under it hold the same value, as after an overflow of a buffer in {}.", function));
    } else {
      diagnosis.evidence.emplace_back("The dump does not show who wrote the word.");
    }
    if (guilty.leftover) {
      diagnosis.evidence.push_back(
          fmt::format("A call made by {} left its return address at {}, just where that function's frame would end.",
                      function, hex(guilty.leftover->slot)));
      diagnosis.marks.push_back({guilty.leftover->slot, "left by the function that returned"});
    }
  }

  const Crash& crash_;
  ProcessImage& image_;
  const Architecture& architecture_;
  std::uint64_t word_;
  const BadJump& jump_;
  Address frame_end_;
  std::vector<Leftover> leftovers_;
  std::vector<ReturnPoint> points_;
  /// Indirect calls whose target can no longer be told.
  std::vector<ReturnPoint> undecided_;
  std::map<Address, Suspect> suspects_;
};

}  // namespace

std::optional<Explanation> explain_as_overwritten_return(const Crash& crash, const BadJump& jump) {
  return may_be_return(crash, jump) ? Inquiry(crash, jump).conclude() : std::nullopt;
}

}  // namespace inquest
