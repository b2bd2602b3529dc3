#include "diagnose/text/text_mechanism.h"

#include <fmt/core.h>

#include <algorithm>
#include <map>

#include "base/text.h"
#include "diagnose/regions.h"
#include "runtime/fatal/fatal_library.h"
#include "signature/death_messages.h"
#include "signature/function_name.h"
#include "signature/wait_functions.h"

namespace inquest {
namespace {

using namespace mechanisms;
using enum Confidence;

constexpr Address page_size = 4096;

class TextJudge {
 public:
  TextJudge(const LoggedCrash& crash, const TextStack& stack, const std::optional<TextInstruction>& instruction,
            const RuntimeFrames& runtime)
      : crash_(crash),
        stack_(stack),
        instruction_(instruction),
        runtime_(runtime),
        signal_(crash.signal.value_or(SignalInfo())) {}

  std::optional<TextVerdict> judge() const {
    if (!crash_.mechanism.empty()) {
      TextVerdict said{crash_.mechanism, high, {}, crash_.mechanism != stack_overflow};
      if (crash_.mechanism == stack_smash) said.damage = "a buffer on it overflowed";
      return said;
    }
    if (is_from_outside()) {
      return TextVerdict{
          std::string(external_signal),
          high,
          {fmt::format("{} sent the signal.",
                       signal_.sender_pid ? fmt::format("Process {}", *signal_.sender_pid) : "Another process")}};
    }
    if (auto verdict = by_frames()) return verdict;
    if (crash_.is_unannounced && signal_.number == 0 && !(stack_.had_handler && crash_.is_printed_by_handler))
      return std::nullopt;
    if (signal_.number == signals::abort)
      return verdict(mechanisms::abort, stack_.frames.size() > 1 ? medium : low,
                     "The signal was SIGABRT, and the log does not say why.", true);
    if (instruction_ && instruction_->operation == Operation::trap)
      return verdict(illegal_instruction, high, "That instruction is a deliberate trap.", true);
    if (signal_.number == signals::illegal) return verdict(illegal_instruction, high, "");
    if (signal_.number == signals::trap)
      return verdict(illegal_instruction, medium,
                     "SIGTRAP comes from a breakpoint instruction, which some libraries use to abort.", true);
    if (signal_.number == signals::arithmetic)
      return verdict(division_by_zero, instruction_ && instruction_->operation == Operation::divide ? high : medium,
                     "");
    if (signal_.number == signals::segv || signal_.number == signals::bus) return memory_fault();
    if (signal_.number != 0) return verdict(external_signal, medium, "No instruction raises this signal.");
    if (is_recursing())
      return verdict(stack_overflow, low, "The log does not give the signal, but the stack is a deep recursion.");
    return verdict(unknown, low, "The log does not give the signal.");
  }

 private:
  static TextVerdict verdict(std::string_view mechanism, Confidence confidence, std::string evidence,
                             bool is_deliberate = false) {
    TextVerdict result{std::string(mechanism), confidence, {}, is_deliberate};
    if (!evidence.empty()) result.evidence.push_back(std::move(evidence));
    return result;
  }

  bool is_from_outside() const {
    if (signal_.sender_pid && crash_.pid)
      return signal_.sender_pid != crash_.pid && (signal_.sender_pid != 0 || signal_.was_sent());
    return signal_.code == signals::sent_by_kill && signal_.number != signals::abort;
  }

  /// Whether a function of this name is among the frames above the program's own.
  bool passes_through(std::initializer_list<std::string_view> patterns) const {
    constexpr std::size_t max_own_frames = 3;
    std::size_t own_frames = 0;
    for (const Frame& frame : stack_.frames) {
      const std::string name(public_name(bare_name(frame.function)));
      if (std::ranges::any_of(patterns, [&](std::string_view pattern) { return matches_wildcards(pattern, name); }))
        return true;
      if (!name.empty() && !is_runtime_frame(runtime_, frame) && ++own_frames > max_own_frames) break;
    }
    return false;
  }

  std::optional<TextVerdict> by_frames() const {
    if (signal_.number != 0 && signal_.number != signals::abort && signal_.number != signals::trap &&
        (signal_.number != signals::segv || !passes_through({"__stack_chk_fail"})))
      return std::nullopt;
    const auto through = [](std::string_view mechanism, std::string_view what) {
      return verdict(mechanism, high, fmt::format("The stack shows that {}.", what), true);
    };
    if (passes_through({"__stack_chk_fail"})) {
      TextVerdict smashed = through(stack_smash, "the stack protector aborted the process");
      smashed.damage = "a buffer on it overflowed";
      return smashed;
    }
    if (passes_through({"__chk_fail", "__fortify_fatal"}))
      return through(buffer_overflow, "a fortified function found its buffer too small");
    if (passes_through({"malloc_printerr", "malloc_report"}))
      return through(heap_corruption, "the allocator found its heap damaged");
    if (passes_through({"__assert_fail", "__assert_rtn", "__assert2"}))
      return through(assertion, "an assertion failed");
    if (passes_through({"std::__throw_bad_alloc", "*::rust_oom", "alloc::alloc::handle_alloc_error*"}))
      return through(out_of_memory, "an allocation failed");
    if (passes_through({"std::terminate", "std::__terminate"}) &&
        passes_through({"__cxa_throw", "__cxa_rethrow", "std::rethrow_exception", "__gxx_personality_v0"}))
      return through(uncaught_exception, "std::terminate was called while an exception was being delivered");
    if (const auto fatal = find_fatal_library(stack_.frames, runtime_);
        fatal && (signal_.number != 0 || !fatal->library->may_return)) {
      const FatalLibrary* library = fatal->library;
      const bool panics = library == &fatal_libraries::rust || library == &fatal_libraries::go;
      const bool is_vague = library == &fatal_libraries::cpython || library == &fatal_libraries::node ||
                            library == &fatal_libraries::jvm || library == &fatal_libraries::sanitizers;
      if (signal_.number != 0 || !crash_.is_unannounced || library == &fatal_libraries::glog)
        return verdict(panics     ? panic
                       : is_vague ? mechanisms::abort
                                  : assertion,
                       medium, fmt::format("The process ended itself in {}.", library->name), true);
    }
    if (!passes_through({"abort"})) return std::nullopt;
    const bool is_check = says_check_failed(crash_.message) || passes_through({"*assert*", "*Assert*"});
    return through(says_out_of_memory(crash_.message) ? out_of_memory
                   : is_check                         ? assertion
                                                      : mechanisms::abort,
                   "the process called abort");
  }

  /// Logs print a limited number of frames, so a recursion is most of them.
  bool is_recursing() const {
    constexpr std::size_t min_frames = 30;
    std::map<std::string, std::size_t> repeats;
    for (const Frame& frame : stack_.frames) ++repeats[frame_label(frame)];
    const bool reaches_start = std::ranges::any_of(stack_.frames, [](const Frame& frame) {
      return frame.function == "main" || frame.function == "start_thread" || frame.function == "<module>";
    });
    return stack_.frames.size() >= (reaches_start ? 30 * min_frames : min_frames) &&
           repeats.size() * 5 <= stack_.frames.size();
  }

  TextVerdict bad_jump(Address target) const {
    const std::vector<Frame>& frames = stack_.frames;
    const std::string jumped = fmt::format("The fault was in fetching an instruction from {}.", hex(target));
    if (frames.size() > 1 && !stack_.damaged_from && frames.front().address == target) {
      return verdict(target < page_size ? null_call : wild_call, medium,
                     jumped + " The frames under it look intact, as after a call.");
    }
    TextVerdict result =
        verdict(wild_jump, low, jumped + " The log cannot tell a bad call from a return through a damaged stack.");
    result.damage = "the thread had jumped out of its code";
    return result;
  }

  TextVerdict protection_fault() const {
    const std::string refused = "The CPU refused the address, so none was reported.";
    const Operation operation = instruction_ ? instruction_->operation : Operation::other;
    if (operation == Operation::ret) {
      TextVerdict result =
          verdict(return_address_overwritten, medium, "A return went to something that is no address.");
      result.damage = "a return address on it was overwritten";
      return result;
    }
    if (operation == Operation::call || operation == Operation::jump) return verdict(wild_call, medium, refused);
    if (operation == Operation::privileged)
      return verdict(illegal_instruction, high, "That instruction is privileged.");
    if (instruction_ && (contains(instruction_->mnemonic, "movap") || contains(instruction_->mnemonic, "movdqa")))
      return verdict(misaligned_access, medium, "That instruction needs an aligned address.");
    return verdict(wild_pointer, medium,
                   refused + " Most often it is not canonical, as when text is taken for a pointer.");
  }

  /// A thread that is blocked in a system call, or at an instruction with no memory operand, raises no SIGSEGV.
  bool cannot_have_faulted() const {
    if (instruction_) {
      const auto is_memory = [](const Operand& operand) { return operand.kind == Operand::Kind::memory; };
      return !instruction_->transfers_control() && instruction_->operation != Operation::privileged &&
             std::ranges::none_of(instruction_->operands, is_memory);
    }
    if (!stack_.had_handler || !is_runtime_frame(runtime_, stack_.frames.front())) return false;
    const auto activity = activity_of(public_name(bare_name(stack_.frames.front().function)));
    return activity == Activity::io || activity == Activity::sleep;
  }

  TextVerdict memory_fault() const {
    constexpr Address probe_reach = 4096, max_frame_size = 64 << 10;
    const auto address = signal_.address;
    const std::optional<Address> top =
        stack_.starts_at_fault && !stack_.frames.empty() ? stack_.frames.front().address : std::nullopt;
    const std::optional<Address> pc = crash_.pc ? crash_.pc : top;
    if (crash_.is_protection_fault || signal_.code == signals::sent_by_kernel) return protection_fault();
    const bool is_outside_code = top && stack_.frames.front().function.empty() &&
                                 stack_.frames.front().module.empty() && (top < page_size || stack_.damaged_from == 0U);
    if (crash_.access == "execute" || (address && address == pc) || is_outside_code)
      return bad_jump(is_outside_code ? top.value_or(0) : address.value_or(0));
    if (stack_.starts_outside_code && !address) {
      TextVerdict result = verdict(wild_jump, low,
                                   "The trace ends at the signal, in no known code. The log cannot tell a bad call "
                                   "from a return through a damaged stack.");
      result.damage = "the thread had jumped out of its code";
      return result;
    }
    if (instruction_ && instruction_->operation == Operation::ret && !address) return protection_fault();
    if (address && crash_.sp && saturating_add(*address, probe_reach) >= *crash_.sp &&
        *address < saturating_add(*crash_.sp, max_frame_size) && *address >= null_region_end) {
      // Above the stack pointer there is also the far end of the stack, which an overrun of a local array reaches.
      const bool is_near = *address < saturating_add(*crash_.sp, 256);
      if (is_near || is_recursing())
        return verdict(stack_overflow, high, fmt::format("That is beside the stack pointer, {}.", hex(*crash_.sp)));
    }
    if (signal_.number == signals::bus && signal_.code == signals::bus_no_page)
      return verdict(truncated_mapping, medium, "The page had no file under it.");
    if (signal_.number == signals::bus && signal_.code == signals::bus_misaligned)
      return verdict(misaligned_access, high, "");
    if (address && *address < null_region_end) {
      // A handler that prints no code gives 0 for a protection fault too.
      const bool is_sure = *address < page_size && (*address != 0 || signal_.code || !crash_.access.empty());
      return verdict(null_dereference, is_sure ? high : medium, "");
    }
    if (!address && cannot_have_faulted())
      return verdict(external_signal, medium,
                     "The thread was not accessing memory, so the signal was probably sent to it.");
    if (is_recursing()) return verdict(stack_overflow, medium, "The stack is a deep recursion.");
    if (address)
      return verdict(wild_pointer, medium,
                     "A log does not show what was at that address, or whether it had been freed.");
    return verdict(wild_pointer, low, "The log does not give the address, so the pointer may as well have been null.");
  }

  const LoggedCrash& crash_;
  const TextStack& stack_;
  const std::optional<TextInstruction>& instruction_;
  const RuntimeFrames& runtime_;
  SignalInfo signal_;
};

}  // namespace

std::optional<TextVerdict> judge_text(const LoggedCrash& crash, const TextStack& stack,
                                      const std::optional<TextInstruction>& instruction, const RuntimeFrames& runtime) {
  return TextJudge(crash, stack, instruction, runtime).judge();
}

}  // namespace inquest
