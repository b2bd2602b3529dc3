#include "diagnose/site/deliberate_death.h"

#include <algorithm>

#include "base/text.h"
#include "diagnose/site/helpers.h"
#include "diagnose/site/tail_caller.h"
#include "runtime/fatal/fatal_library.h"
#include "signature/death_messages.h"
#include "signature/function_name.h"
#include "signature/helper_names.h"
#include "unwind/symbolize.h"

namespace inquest {
namespace {

constexpr std::size_t min_text_length = 3;

/// The longest constant part of a format.
std::string main_part(const std::string& format) {
  return std::string(trim(std::ranges::max(literal_parts(format), {}, &std::string::size)));
}

/// Leaves out __FILE__, __func__ and formats such as "%s\n".
std::vector<std::string> telling_texts(std::vector<std::string> texts, const Frame& site) {
  const std::string function = bare_name(site.function);
  const std::string last_name = function.substr(function.rfind(':') + 1);
  std::erase_if(texts, [&](const std::string& text) {
    const bool names_the_function = !last_name.empty() && (text == last_name || contains(text, " " + function + "("));
    const std::string part = main_part(text);
    return is_source_path(text) || names_the_function || part.size() < min_text_length ||
           std::ranges::none_of(part, is_word_char);
  });
  return texts;
}

class DeathReader {
 public:
  DeathReader(const Crash& crash, const Blame& blame, std::size_t site)
      : crash_(crash),
        blame_(blame),
        site_(crash.frames[site]),
        machine_frame_(machine_frame_index(crash.frames, site)),
        call_(site_.language == Language::native ? texts_passed_by(crash, machine_frame_) : CallTexts()) {
    constants_ = call_.earlier;
    constants_.insert(constants_.end(), call_.arguments.begin(), call_.arguments.end());
    constants_ = telling_texts(std::move(constants_), site_);
    // Unoptimised code leaves a text in a second register on its way to the first.
    constants_.erase(std::ranges::unique(constants_).begin(), constants_.end());
  }

  /// Sets the message, and says where it was found.
  void find_message(Diagnosis& diagnosis) const {
    TextSearch search(crash_.image, crash_.fault.stack, machine_frame_);
    std::vector<std::string> constants = constants_;
    for (const Helper& helper : constants.empty() ? blame_.helpers : std::vector<Helper>()) {
      // An inner helper may have a text of its own, as xmalloc has.
      const CallTexts inner = texts_passed_by(crash_, machine_frame_index(crash_.frames, helper.frame));
      for (const auto* list : {&inner.earlier, &inner.arguments})
        std::ranges::copy_if(*list, std::back_inserter(constants), says_what_failed);
    }
    const auto found = [&](const std::string& text, std::string_view where) {
      if (!diagnosis.message.empty() || text.empty()) return;
      diagnosis.message = trim(text);
      diagnosis.evidence.push_back(fmt::format("The message {}.", where));
    };
    for (const std::string& printed :
         prints() ? crash_.runtimes.libc->error_output(search.stack_range()) : std::vector<std::string>()) {
      const bool fits =
          std::ranges::any_of(constants, [&](const std::string& text) { return contains(printed, main_part(text)); });
      if (fits || (constants.empty() && says_what_failed(printed)))
        found(printed, "is the last text that was printed to stderr");
    }
    for (const std::string& format : constants) {
      if (diagnosis.message.empty() && literal_parts(format).size() > 1)
        found(search.find_formatted(format), "is in memory, and fits the format that the code gives");
    }
    if (std::ranges::any_of(constants, says_what_failed) && site_.function.empty())
      std::erase_if(constants, [](const std::string& text) { return std::ranges::all_of(text, is_word_char); });
    for (std::string& text : constants) text = trim(text);
    found(join(constants, ": "), "is the constant text in the code; any values in it were not found");
    if (diagnosis.message.empty() && !blame_.helpers.empty()) {
      std::vector<std::string> held = search.terminated_texts(0, machine_frame_ - 1);
      std::erase_if(held, [](const std::string& text) {
        return !contains(text, " ") || !says_what_failed(text) || literal_parts(text).size() > 1;
      });
      if (held.size() == 1) found(held.front(), "is the only sentence that the helper's frames point at");
    }
  }

  /// Only constant text tells checks apart, since the rest of a message differs from crash to crash.
  std::string find_check(const std::string& whole, const std::optional<TailCaller>& missing) const {
    if (site_.is_interpreted()) return {};
    // libstdc++ prints the function's signature before the condition.
    const std::string message = whole.substr(contains(whole, ": Assertion '") ? whole.rfind(": Assertion '") : 0);
    std::string best;
    std::size_t best_at = std::string::npos;
    const std::vector<FunctionCode> parts = missing
                                                ? std::vector{function_code(crash_.image, missing->jump.address)}
                                                : code_of_frame(crash_.image, crash_.fault.stack, machine_frame_).parts;
    for (const std::string& text :
         message.empty() ? std::vector<std::string>() : telling_texts(texts_in(crash_.image, parts), site_)) {
      const std::string part = main_part(text);
      // Of a helper's own words, such as "fatal: ", a function has a copy only if the helper was inlined.
      const std::size_t at = is_helper_name(part) ? std::string::npos : message.find(part);
      if (at == std::string::npos || at > best_at || (at == best_at && part.size() <= best.size())) continue;
      best = part;
      best_at = at;
    }
    constexpr std::string_view prefix = "Check failed: ";
    if (best.starts_with(prefix)) best.erase(0, prefix.size());
    return best.empty() && !constants_.empty() ? main_part(constants_.front()) : best;
  }

 private:
  /// Whether the code that led to the death calls printf or one of its kin.
  bool prints() const {
    std::vector<Address> callees = call_.earlier_callees;
    for (std::size_t frame = 0; frame < machine_frame_ && !blame_.helpers.empty(); ++frame) {
      const FunctionCode code =
          function_code(crash_.image, Unwinder(crash_.image).place(crash_.fault.stack.frames[frame]));
      for (const Instruction& instruction : code.instructions) {
        if (instruction.operation == Operation::call) callees.push_back(callee_of_stub(instruction));
      }
    }
    return std::ranges::any_of(callees, [&](Address callee) {
      const std::string name = code_label(crash_.image, crash_.image.architecture().through_stub(crash_.image, callee));
      return contains(name, "printf") || contains(name, "perror") || contains(name, "warn") || contains(name, "error");
    });
  }

  Address callee_of_stub(const Instruction& call) const {
    const auto slot = effective_address(call.operands[0], {});
    return slot ? crash_.image.peek_word(*slot).value_or(0) : call.direct_target().value_or(0);
  }

  const Crash& crash_;
  const Blame& blame_;
  const Frame& site_;
  std::size_t machine_frame_;
  CallTexts call_;
  std::vector<std::string> constants_;
};

bool is_a_failed_check(const Blame& blame, const std::string& message) {
  return says_check_failed(message) ||
         std::ranges::any_of(blame.helpers, [&](const Helper& helper) { return says_check_failed(helper.name); });
}

}  // namespace

std::string blame_deliberate_death(const Crash& crash, std::size_t first, Diagnosis& diagnosis) {
  using namespace mechanisms;
  const bool is_plain = diagnosis.mechanism == mechanisms::abort || diagnosis.mechanism == illegal_instruction;
  DeathFacts facts{.message = diagnosis.message,
                   .is_library_check = !is_plain || !diagnosis.message.empty(),
                   .is_exception = diagnosis.mechanism == uncaught_exception,
                   .is_allocation = diagnosis.mechanism == out_of_memory};
  Blame blame = find_blame(crash, first, facts);
  if (!blame.frame) return crash.own_function();
  if (diagnosis.message.empty() && (is_plain || diagnosis.mechanism == assertion))
    DeathReader(crash, blame, *blame.frame).find_message(diagnosis);

  // An assertion's text is an expression, which may well be about memory.
  const bool may_change = is_plain || (diagnosis.mechanism == assertion && diagnosis.check.empty());
  if (may_change && says_out_of_memory(diagnosis.message) && crash.may_be(out_of_memory)) {
    diagnosis.mechanism = out_of_memory;
    facts.is_allocation = true;
    blame = find_blame(crash, first, facts);
  } else if (is_plain && is_a_failed_check(blame, diagnosis.message) && crash.may_be(assertion)) {
    diagnosis.mechanism = assertion;
  }

  const std::size_t site = blame.frame.value_or(0);
  const auto missing =
      blame.helpers.empty() && diagnosis.mechanism != out_of_memory ? find_tail_caller(crash, site) : std::nullopt;
  const Frame& frame = missing ? missing->frame : crash.frames[site];
  if (missing) diagnosis.evidence.push_back(missing->proof);
  diagnosis.site_frames = {frame};
  if (!blame.helpers.empty()) {
    const Helper& outermost = blame.helpers.back();
    diagnosis.evidence.push_back(
        fmt::format("{} is a helper, so the crash is filed under its caller: {}.", outermost.name, outermost.reason));
  }
  if (diagnosis.mechanism == out_of_memory) {
    diagnosis.check.clear();
  } else if (diagnosis.mechanism == panic) {
    diagnosis.check = constant_prefix(crash.image, frame.address.value_or(0), diagnosis.message);
  } else if ((diagnosis.check.empty() || (!blame.helpers.empty() && !facts.is_exception)) &&
             (is_plain || diagnosis.mechanism == assertion)) {
    diagnosis.check = DeathReader(crash, blame, site).find_check(diagnosis.message, missing);
  }
  return bare_label(frame);
}

std::string describe_death(std::string_view mechanism, const std::string& site) {
  using namespace mechanisms;
  if (mechanism == assertion) return fmt::format("An assertion failed in {}.", site);
  if (mechanism == out_of_memory) return fmt::format("Memory ran out during an allocation for {}.", site);
  if (mechanism == uncaught_exception) return fmt::format("An exception that came through {} was not caught.", site);
  if (mechanism == panic) return site + " panicked.";
  if (mechanism == buffer_overflow) return site + " went past the bounds of a buffer.";
  if (mechanism == use_after_free) return site + " used an object that had been freed.";
  if (mechanism == heap_corruption) return site + " freed a block wrongly.";
  if (mechanism == null_dereference) return site + " accessed memory through a null pointer.";
  if (mechanism == wild_pointer) return site + " accessed memory that does not allow it.";
  if (mechanism == division_by_zero) return site + " divided by zero.";
  if (mechanism == misaligned_access) return site + " used a misaligned pointer.";
  return site + " aborted the process.";
}

}  // namespace inquest
