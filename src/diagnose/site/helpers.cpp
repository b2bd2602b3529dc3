#include "diagnose/site/helpers.h"

#include <algorithm>
#include <set>

#include "base/text.h"
#include "runtime/fatal/fatal_library.h"
#include "signature/death_messages.h"
#include "signature/function_name.h"
#include "signature/helper_names.h"
#include "unwind/symbolize.h"

namespace inquest {
namespace {

/// In instructions: a function that only tests a condition, and one that also formats a message.
constexpr std::size_t tiny_function = 40, small_function = 200;

/// What the code says of a function that a frame called.
struct Callee {
  std::string name;
  std::size_t calls = 0;
  std::size_t calling_functions = 0;
  std::size_t instructions = 0;
  bool never_returns = false;
  bool loops = false;
  /// The constants that this call passed to it.
  std::vector<std::string> passed;
};

/// A backward jump to a shared call of abort is no loop.
bool has_loop(ProcessImage& image, const FunctionCode& code) {
  return std::ranges::any_of(code.instructions, [&](const Instruction& jump) {
    const Address target = jump.operation == Operation::call ? 0 : jump.direct_target().value_or(0);
    if (!code.contains(target) || target > jump.address) return false;
    for (const Instruction& between : code.instructions) {
      if (between.address < target || between.address >= jump.address) continue;
      if (between.operation == Operation::branch) return true;
      const auto callee = between.operation == Operation::call ? between.direct_target() : std::nullopt;
      if (between.operation == Operation::trap || (callee && never_returns(image, *callee))) return false;
    }
    return true;
  });
}

class HelperFinder {
 public:
  HelperFinder(const Crash& crash, const DeathFacts& facts)
      : crash_(crash), image_(crash.image), stack_(crash.fault.stack), facts_(facts) {}

  Blame from(std::size_t first) const {
    constexpr std::size_t max_helpers = 8;
    Blame blame{own_frame_from(first)};
    while (blame.frame && blame.helpers.size() < max_helpers) {
      const auto helper = helper_at(*blame.frame, blame.helpers);
      const auto caller = helper ? own_frame_from(helper->frame + 1) : std::nullopt;
      if (!helper || !caller) break;
      blame.helpers.push_back(*helper);
      blame.frame = caller;
    }
    return blame;
  }

 private:
  std::optional<std::size_t> own_frame_from(std::size_t first) const {
    const Frame* own =
        crash_.runtime_frames.innermost_own(std::span(crash_.frames).subspan(std::min(first, crash_.frames.size())));
    if (own == nullptr || crash_.runtime_frames.matches(*own) || own->function == "_start") return std::nullopt;
    return own - crash_.frames.data();
  }

  /// A call that is made through a pointer, or that led on by a tail call, is judged by the frame's own function.
  Callee describe_callee(std::size_t machine_frame) const {
    const auto call =
        machine_frame + 1 < stack_.frames.size() ? call_in(image_, stack_.frames[machine_frame + 1]) : std::nullopt;
    const FrameCode code = code_of_frame(image_, stack_, machine_frame);
    const Address target = call ? call->direct_target().value_or(code.entry) : 0;
    if (!call || target == 0) return {};
    const Address entry = image_.architecture().through_stub(image_, target);
    Callee callee{.name = code_label(image_, entry),
                  .never_returns = never_returns(image_, entry),
                  .passed = texts_of_call(image_, *call).arguments};
    const FunctionCode own = function_code(image_, entry);
    callee.instructions = own.instructions.size();
    callee.loops = has_loop(image_, own);
    std::set<Address> functions;
    for (const Instruction& other : direct_calls_to(image_, target)) {
      const Range function = image_.function_at(other.address).value_or(Range{});
      ++callee.calls;
      functions.insert(function.start);
      // A compiler ends a function with a call only if it knows that the call does not return.
      callee.never_returns = callee.never_returns || other.end() == function.end;
    }
    callee.calling_functions = functions.size();
    return callee;
  }

  bool has_text_of_its_own(std::size_t machine_frame) const {
    const CallTexts texts = texts_passed_by(crash_, machine_frame);
    const auto is_sentence = [](const std::string& text) { return !is_source_path(text) && says_what_failed(text); };
    return std::ranges::any_of(texts.arguments, is_sentence) || std::ranges::any_of(texts.earlier, is_sentence);
  }

  bool message_is_the_callers(const Callee& callee) const {
    return std::ranges::any_of(callee.passed, [&](const std::string& text) {
      return !is_source_path(text) && contains(facts_.message, literal_parts(text).front());
    });
  }

  bool is_helper(const Callee& callee, bool has_own_text, bool is_checked, bool has_helper_name) const {
    const bool is_given_text = !callee.passed.empty();
    if (facts_.is_allocation && callee.never_returns && !callee.loops && !is_checked) return true;
    if (facts_.is_exception)
      return callee.never_returns && !callee.loops && (is_given_text || has_helper_name) && callee.calls >= 2;
    if (is_checked)
      return (message_is_the_callers(callee) && (callee.never_returns || (callee.calls >= 2 && !has_own_text))) ||
             (callee.never_returns && !callee.loops && (has_helper_name || callee.calling_functions >= 3));
    if (callee.never_returns)
      return has_helper_name || (is_given_text && (!callee.loops || callee.calls >= 2)) ||
             callee.calling_functions >= (callee.loops   ? 4
                                          : has_own_text ? 3
                                                         : 2);
    if (has_own_text) return has_helper_name && is_given_text;
    return (is_given_text && callee.calls >= (callee.instructions <= small_function ? 2 : 20)) ||
           (callee.instructions <= tiny_function && callee.calling_functions >= 4) ||
           (has_helper_name && callee.calls >= 2);
  }

  static std::string reason_for(const Callee& callee) {
    const std::string callers =
        fmt::format("{}{}", callee.calls >= 256 ? "at least " : "", counted(callee.calls, "place"));
    const std::string_view text = callee.passed.empty() ? "" : ", and is given its text by the caller";
    if (callee.calls == 0) return fmt::format("it never returns{}", text);
    return fmt::format("it {}is called from {}{}", callee.never_returns ? "never returns, " : "", callers, text);
  }

  /// Each copy of an inlined function makes the same fatal call, so the other copies are found by that call.
  std::optional<Helper> inlined_helper_at(std::size_t index, bool is_checked) const {
    const Frame& frame = crash_.frames[index];
    const std::string name = bare_name(frame.function);
    if (is_helper_name(name)) return Helper{index, "it is inlined, and has a helper's name", name};
    const auto call = call_in(image_, stack_.frames[machine_frame_index(crash_.frames, index)]);
    const auto target = call && !is_checked ? call->direct_target() : std::nullopt;
    std::set<std::vector<std::string>> texts;
    std::set<std::string> callers;
    for (const Instruction& other : target ? direct_calls_to(image_, *target) : std::vector<Instruction>()) {
      const std::vector<Frame> there =
          symbolize(image_, {Unwinder(image_).returning_to(other.end(), 0, {}, Trust::cfi)});
      if (there.size() < 2 || there.front().function != frame.function || there.front().line != frame.line) continue;
      callers.insert(there[1].function);
      CallTexts passed = texts_of_call(image_, other);
      std::ranges::move(passed.earlier, std::back_inserter(passed.arguments));
      if (!passed.arguments.empty()) texts.insert(std::move(passed.arguments));
    }
    if (texts.size() < 2 && (!facts_.is_allocation || callers.size() < 3)) return std::nullopt;
    return Helper{index,
                  fmt::format("it is inlined into {}{}", counted(callers.size(), "function"),
                              texts.size() < 2 ? "" : ", each of which gives it a text"),
                  name};
  }

  std::optional<Helper> helper_at(std::size_t index, const std::vector<Helper>& inner) const {
    const bool is_innermost = inner.empty();
    constexpr std::size_t max_depth = 3;
    const Frame& frame = crash_.frames[index];
    const std::string name = bare_name(frame.function);
    const bool allocates = facts_.is_allocation && is_allocator_name(name);
    if (frame.language != Language::native || name == "main") return std::nullopt;
    if (allocates) return Helper{index, "it allocates for its caller", name, true};
    if (frame.inlined) return inlined_helper_at(index, is_innermost && facts_.is_library_check);

    const std::size_t machine_frame = machine_frame_index(crash_.frames, index);
    const bool is_checked = is_innermost && facts_.is_library_check;
    // Most failed checks are in ordinary functions, and telling that takes no search for callers.
    const FrameCode code = code_of_frame(image_, stack_, machine_frame);
    const auto outer_texts = texts_passed_by(crash_, machine_frame + 1).arguments;
    if ((is_checked || facts_.is_exception) && !facts_.is_allocation && outer_texts.empty() &&
        !never_returns(image_, code.entry))
      return std::nullopt;
    const bool has_own_text = has_text_of_its_own(machine_frame);
    const Callee callee = describe_callee(machine_frame);
    // A function that only says that memory ran out is the allocator's handler.
    const bool reports_memory =
        facts_.is_allocation && callee.never_returns &&
        std::ranges::any_of(texts_passed_by(crash_, machine_frame).arguments, says_out_of_memory) &&
        callee.instructions <= tiny_function;
    // Only the function next to the allocator is its wrapper; its own callers may be just as popular.
    const bool wraps_allocator = facts_.is_allocation && callee.instructions <= small_function &&
                                 callee.calling_functions >= 4 && std::ranges::none_of(inner, &Helper::allocates);
    if (wraps_allocator && !callee.never_returns) return Helper{index, reason_for(callee), callee.name, true};
    if (reports_memory || is_helper(callee, has_own_text, is_checked, is_helper_name(name)))
      return Helper{index, reason_for(callee), callee.name};

    // A helper may abort through ordinary-looking functions of its own.
    std::size_t outer = index;
    for (std::size_t depth = 1; depth <= max_depth && !has_own_text && !is_checked && !facts_.is_exception; ++depth) {
      for (++outer; outer < crash_.frames.size() && crash_.frames[outer].inlined;) ++outer;
      if (outer >= crash_.frames.size() || crash_.frames[outer].is_interpreted()) break;
      if (texts_passed_by(crash_, machine_frame + depth + 1).arguments.empty()) continue;
      const Callee above = describe_callee(machine_frame + depth);
      if (above.never_returns && above.calling_functions >= 3) return Helper{outer, reason_for(above), above.name};
    }
    return std::nullopt;
  }

  const Crash& crash_;
  ProcessImage& image_;
  const RawStack& stack_;
  const DeathFacts& facts_;
};

}  // namespace

CallTexts texts_passed_by(const Crash& crash, std::size_t machine_frame) {
  const std::vector<RawFrame>& frames = crash.fault.stack.frames;
  const auto call = machine_frame < frames.size() ? call_in(crash.image, frames[machine_frame]) : std::nullopt;
  if (call) return texts_of_call(crash.image, *call);
  // A trap has no arguments, but may follow a call that printed.
  return machine_frame == 0 && crash.instruction ? texts_of_call(crash.image, *crash.instruction) : CallTexts();
}

Blame find_blame(const Crash& crash, std::size_t first, const DeathFacts& facts) {
  return HelperFinder(crash, facts).from(first);
}

}  // namespace inquest
