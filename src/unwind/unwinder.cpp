#include "unwind/unwinder.h"

#include <algorithm>
#include <utility>

#include "base/text.h"
#include "unwind/call_site.h"
#include "unwind/dwarf_expression.h"
#include "unwind/signal_frame.h"

namespace inquest {
namespace {

constexpr std::size_t max_scanned_words = 2048;
constexpr std::size_t max_scanned_frames = 256;
constexpr std::size_t callers_to_confirm = 8;

/// A signal handler that does not set up a frame pointer still holds that of the interrupted code. Following it would
/// skip the signal frame, so this looks for one first.
std::optional<Address> find_skipped_signal_frame(ProcessImage& image, const Registers& registers) {
  constexpr std::size_t reach = 64;
  const Architecture& architecture = image.architecture();
  const Address fp = registers.or_zero(architecture.fp);
  Address slot = registers.or_zero(architecture.sp);
  for (std::size_t i = 0; architecture.pushes_return_address() && i < reach && slot != fp;
       ++i, slot += architecture.pointer_size) {
    if (!image.is_code(image.peek_word(slot).value_or(0))) continue;
    const auto signal = read_signal_frame(image, slot);
    if (signal && signal->registers.get(architecture.fp) == fp) return slot;
  }
  return std::nullopt;
}

}  // namespace

std::optional<Address> Unwinder::frame_address(const UnwindRule& rule, const Registers& registers) {
  if (!rule.cfa_expression.empty()) return evaluate(rule.cfa_expression, registers, std::nullopt, image_);
  const auto base = registers.get(rule.cfa_register);
  return base ? std::optional(*base + rule.cfa_offset) : std::nullopt;
}

RawFrame Unwinder::returning_to(std::optional<Address> address, Address sp, const Registers& registers, Trust trust) {
  RawFrame caller{.trust = trust, .after_call = true};
  for (const Register reg : architecture_.callee_saved) caller.registers.set(reg, registers.get(reg));
  if (address) caller.registers.set(architecture_.pc, image_.code_address(*address));
  caller.registers.set(architecture_.sp, sp);
  return caller;
}

RawFrame Unwinder::returning_through(Address slot, const Registers& registers, Trust trust) {
  return returning_to(image_.word(slot), slot + architecture_.pointer_size, registers, trust);
}

RawFrame Unwinder::apply(const UnwindRule& rule, const Registers& registers, Address cfa) {
  RawFrame caller{.trust = Trust::cfi, .after_call = !rule.is_signal_frame, .pushed_arguments = rule.argument_size};
  for (const Register reg : architecture_.callee_saved) caller.registers.set(reg, registers.get(reg));
  caller.registers.set(architecture_.sp, cfa);
  for (const SavedRegister& saved : rule.saved) {
    const auto place =
        saved.expression.empty() ? cfa + saved.offset : evaluate(saved.expression, registers, cfa, image_);
    caller.registers.set(saved.reg, place && !saved.is_value ? image_.word(*place) : place);
  }
  if (caller.registers.has(architecture_.pc)) caller.registers.set(architecture_.pc, image_.code_address(pc(caller)));
  return caller;
}

const Unwinder::Place& Unwinder::look_up(const RawFrame& frame) {
  return places_[frame.after_call ? 1 : 0].get(pc(frame), [&] {
    const UnwindRule* rule = image_.unwind_rule(place(frame));
    return Place{rule, rule == nullptr || rule->is_signal_frame ||
                           (frame.after_call && architecture_.is_signal_trampoline(image_, pc(frame)))};
  });
}

std::optional<RawFrame> Unwinder::step_through_signal(RawFrame& frame) {
  const auto signal = signal_frame_at_trampoline(image_, frame.registers);
  if (!signal) return std::nullopt;
  frame.is_signal_trampoline = true;
  return RawFrame{.registers = signal->registers, .trust = Trust::cfi};
}

Unwinder::Step Unwinder::unreadable(Address slot) {
  std::uint64_t word = 0;
  const ReadStatus status = image_.read(slot, writable_bytes(word).first(architecture_.pointer_size));
  if (status == ReadStatus::ok) return {.problem = "no return address was found above the last frame"};
  return {.problem = fmt::format("the stack at {} {}", hex(slot), describe(status)),
          .memory_lost = status != ReadStatus::not_mapped && image_.is_writable(slot)};
}

/// Frame data gives only a minimum size: pushed arguments, the callee's or those of earlier calls, may add to it.
Address Unwinder::search_frame_address(Address minimum, const RawFrame& frame) {
  constexpr std::size_t reach = 64;
  const unsigned word = architecture_.pointer_size;
  const auto fits = [&](Address cfa) {
    return may_be_return_address(image_, image_.peek_word(cfa - word).value_or(0));
  };
  if (fits(minimum + frame.pushed_arguments)) return minimum + frame.pushed_arguments;
  for (std::size_t i = 0; i < reach; ++i) {
    if (fits(minimum + i * word)) return minimum + i * word;
  }
  return minimum;
}

Unwinder::Step Unwinder::step_by_rule(const UnwindRule& rule, const RawFrame& frame) {
  auto cfa = frame_address(rule, frame.registers);
  if (cfa && rule.frame_size_is_minimum) cfa = search_frame_address(*cfa, frame);
  if (!cfa) return {.problem = "a register that the next frame depends on is not known"};
  const RawFrame caller = apply(rule, frame.registers, *cfa);
  if (!caller.registers.has(architecture_.pc))
    return unreadable(*cfa + rule.slot_of(architecture_.pc).value_or(-std::int64_t{architecture_.pointer_size}));
  if (rule.is_signal_frame) return {caller, {}};
  // Windows ends a stack with a return address of 0, in the module that starts threads.
  const Module* module = pc(caller) == 0 ? image_.module_at(place(frame)) : nullptr;
  if (module != nullptr && to_lower(base_name(module->path)) == "ntdll.dll") return {.is_outermost = true};
  // vfork holds its return address in a register, and so has no frame at all.
  if (sp(caller) < sp(frame) || (sp(caller) == sp(frame) && frame.after_call))
    return {.problem = "the stack loops", .loops = true};
  if (!image_.is_code(place(caller)) && !architecture_.is_signal_trampoline(image_, pc(caller))) {
    return {.problem = fmt::format("the next return address, {}, is not code", hex(pc(caller)))};
  }
  return {caller, {}};
}

std::optional<RawFrame> Unwinder::step_by_frame_pointer(const RawFrame& frame) {
  const unsigned word = architecture_.pointer_size;
  const Address fp = frame.registers.or_zero(architecture_.fp);
  const Mapping* stack = image_.mapping_at(sp(frame));
  if (stack == nullptr || !stack->contains(fp) || fp < sp(frame) || fp % word != 0) return std::nullopt;
  const Address next = image_.code_address(image_.word(fp + word).value_or(0));
  if (!may_be_return_address(image_, next) && !architecture_.is_signal_trampoline(image_, next)) return std::nullopt;
  RawFrame caller = returning_through(fp + word, {}, Trust::frame_pointer);
  caller.registers.set(architecture_.fp, image_.word(fp));
  recover_stack_pointer(caller);
  return caller;
}

/// After a wild call, or in a leaf without unwind tables, the return address is still where the call put it.
std::optional<RawFrame> Unwinder::step_from_entry(const RawFrame& frame) {
  if (architecture_.pushes_return_address()) {
    if (calls_before(image_, image_.peek_word(sp(frame)).value_or(0)).empty()) return std::nullopt;
    const RawFrame caller = returning_through(sp(frame), frame.registers, Trust::scan);
    return confirmed_callers(caller) ? std::optional(caller) : std::nullopt;
  }
  const RawFrame caller =
      returning_to(frame.registers.get(architecture_.link), sp(frame), frame.registers, Trust::scan);
  if (!may_be_return_address(image_, pc(caller))) return std::nullopt;
  if (!image_.is_code(pc(frame))) return caller;
  // The function may since have saved the link register, or have changed it by a call of its own.
  const Address record = frame.registers.or_zero(architecture_.fp);
  const bool saved =
      image_.code_address(image_.peek_word(record + architecture_.pointer_size).value_or(0)) == pc(caller);
  const bool changed =
      image_.function_at(pc(frame)).value_or(Range{}).contains(place(caller)) || pc(caller) == pc(frame);
  if (saved || changed) return std::nullopt;
  return image_.unwind_rule(place(caller)) == nullptr || confirmed_callers(caller) ? std::optional(caller)
                                                                                   : std::nullopt;
}

/// With a link register, a function may save its return address anywhere in its frame, so that slot gives only a lower
/// bound for the caller's stack pointer. The caller's frame pointer and unwind rule give the exact value.
void Unwinder::recover_stack_pointer(RawFrame& frame) {
  const UnwindRule* rule = !architecture_.pushes_return_address() ? image_.unwind_rule(place(frame)) : nullptr;
  const auto record = rule != nullptr ? rule->slot_of(architecture_.fp) : std::nullopt;
  if (!record || rule->cfa_register != architecture_.sp) return;
  RawFrame moved = frame;
  moved.registers.set(architecture_.sp, frame.registers.or_zero(architecture_.fp) - *record - rule->cfa_offset);
  if (sp(moved) > sp(frame) && confirmed_callers(moved)) frame = moved;
}

/// A scan loses the callee-saved registers. The frame pointer is either still in its register, or was pushed first.
void Unwinder::recover_frame_pointer(RawFrame& frame, Address slot) {
  const UnwindRule* rule = image_.unwind_rule(place(frame));
  const bool matters =
      !architecture_.pushes_return_address() || (rule != nullptr && rule->cfa_register == architecture_.fp);
  if (!matters || confirmed_callers(frame)) return;
  frame.registers.set(architecture_.fp, image_.word(slot - architecture_.pointer_size));
  recover_stack_pointer(frame);
}

/// Finds the slot of a nearby return address that follows a direct call to this frame's function. Without unwind
/// tables, that is the only way to tell the live return address from stale ones.
std::optional<Address> Unwinder::find_call_to(const RawFrame& frame) {
  constexpr std::size_t reach = 128;
  const auto function = image_.unwind_rule(place(frame)) == nullptr ? image_.function_at(place(frame)) : std::nullopt;
  for (std::size_t i = 0; function && i < reach; ++i) {
    const Address slot = sp(frame) + i * architecture_.pointer_size;
    const std::vector<Instruction> calls = calls_before(image_, image_.peek_word(slot).value_or(0));
    const auto target = calls.empty() ? std::nullopt : calls.front().direct_target();
    if (target && architecture_.through_stub(image_, *target) == function->start) return slot;
  }
  return std::nullopt;
}

std::optional<RawFrame> Unwinder::step_by_scan(const RawFrame& frame) {
  std::optional<RawFrame> unconfirmed;
  Address slot = find_call_to(frame).value_or(sp(frame)) & ~Address{architecture_.pointer_size - 1};
  Address kept = slot;
  for (std::size_t i = 0; i < max_scanned_words; ++i, slot += architecture_.pointer_size) {
    const auto value = image_.peek_word(slot);
    if (!value) break;
    if (!image_.is_code(image_.code_address(*value)) && !image_.is_code(image_.code_address(*value) - 1)) continue;
    const bool is_signal = architecture_.pushes_return_address()
                               ? read_signal_frame(image_, slot).has_value()
                               : architecture_.is_signal_trampoline(image_, image_.code_address(*value));
    if (!is_signal && !may_be_return_address(image_, *value)) continue;
    // A scan of the stored case would stop at a gap.
    image_.keep({std::exchange(kept, slot), slot});
    RawFrame caller = returning_through(slot, frame.registers, Trust::scan);
    recover_frame_pointer(caller, slot);
    if (is_signal) return caller;
    // A stack holds many stale return addresses. Where there are unwind tables, a live one unwinds further.
    if (image_.unwind_rule(place(caller)) == nullptr || confirmed_callers(caller)) return caller;
    if (!unconfirmed) unconfirmed = caller;
  }
  return unconfirmed;
}

/// A search that ran into the truncated part of the stack may have passed over the true caller, which it could not
/// check, for a stale one. The walk ends there instead.
Unwinder::Step Unwinder::step(RawFrame& frame) {
  const std::size_t failed_reads = image_.reads_past_truncation();
  Step next = step_by_any_means(frame);
  const bool is_exact = next.is_outermost || (next.caller && next.caller->trust == Trust::cfi);
  if (is_exact || image_.reads_past_truncation() == failed_reads || !image_.truncated_mapping()->contains(sp(frame)))
    return next;
  return unreadable(std::max(sp(frame), image_.process().truncated_at));
}

Unwinder::Step Unwinder::step_by_any_means(RawFrame& frame) {
  const auto [rule, may_be_trampoline] = look_up(frame);
  if (may_be_trampoline) {
    if (auto interrupted = step_through_signal(frame)) return {interrupted, {}};
  }
  if (rule == nullptr) return step_without_rule(frame);
  return rule->is_outermost ? Step() : step_by_rule_or_scan(*rule, frame);
}

Unwinder::Step Unwinder::step_by_rule_or_scan(const UnwindRule& rule, const RawFrame& frame) {
  Step next = step_by_rule(rule, frame);
  // If the dump lacks the part of the stack that the rule needs, a scan would find only stale return addresses.
  if (!next.caller && !next.memory_lost && !next.is_outermost) next.caller = step_by_scan(frame);
  return next;
}

Unwinder::Step Unwinder::step_without_rule(const RawFrame& frame) {
  if (auto caller = frame.after_call ? std::nullopt : step_from_entry(frame)) return {caller, {}};
  if (const auto slot = find_skipped_signal_frame(image_, frame.registers))
    return {returning_through(*slot, frame.registers, Trust::scan), {}};
  if (auto caller = step_by_frame_pointer(frame)) return {caller, {}};
  // With no module known, nothing could tell a return address from any other pointer to code.
  if (image_.process().modules.empty())
    return {.problem = "the dump does not say what code was loaded", .memory_lost = true};
  Step failure = unreadable(sp(frame));
  failure.caller = step_by_scan(frame);
  return failure;
}

RawStack Unwinder::walk(const RawFrame& start, std::size_t limit) {
  RawStack stack;
  stack.frames.reserve(16);
  stack.frames.push_back(start);
  std::size_t scanned = 0;
  std::vector<Address> signal_frames;
  for (;;) {
    const Step next = step(stack.frames.back());
    const RawFrame& frame = stack.frames.back();
    if (next.loops && next.caller && stack.incomplete.empty())
      stack.incomplete =
          fmt::format("the stack loops after {}, so the rest comes from a scan", counted(stack.frames.size(), "frame"));
    if (!next.caller) {
      if (stack.incomplete.empty()) stack.incomplete = next.problem;
      stack.memory_lost = next.memory_lost;
    } else if (stack.frames.size() == limit || (next.caller->trust == Trust::scan && ++scanned > max_scanned_frames)) {
      stack.incomplete = fmt::format("the walk stops at its limit, after {}", counted(stack.frames.size(), "frame"));
    } else if (frame.is_signal_trampoline && std::count(signal_frames.begin(), signal_frames.end(), sp(frame)) > 0) {
      stack.incomplete = "the stack loops";
    } else {
      if (frame.is_signal_trampoline) signal_frames.push_back(sp(frame));
      stack.frames.push_back(*next.caller);
      continue;
    }
    return stack;
  }
}

std::optional<std::size_t> Unwinder::confirmed_callers(const RawFrame& start) {
  RawFrame frame = start;
  for (std::size_t callers = 0; callers < callers_to_confirm; ++callers) {
    const auto [rule, may_be_trampoline] = look_up(frame);
    if (may_be_trampoline && step_through_signal(frame)) return callers;
    if (rule == nullptr) return callers > 0 ? std::optional(callers) : std::nullopt;
    // The entry point's address is stored in several places, so by itself it confirms nothing.
    if (rule->is_outermost)
      return callers > 0 || !calls_before(image_, pc(frame)).empty() ? std::optional(callers) : std::nullopt;
    const Step next = step_by_rule(*rule, frame);
    if (!next.caller) return next.is_outermost ? std::optional(callers) : std::nullopt;
    frame = *next.caller;
    if (!may_be_return_address(image_, pc(frame)) && !architecture_.is_signal_trampoline(image_, pc(frame)))
      return std::nullopt;
  }
  return callers_to_confirm;
}

}  // namespace inquest
