#include "diagnose/text/text_site.h"

#include <fmt/core.h>

#include <algorithm>
#include <map>

#include "base/text.h"
#include "diagnose/crash.h"
#include "diagnose/site/bug_identity.h"
#include "diagnose/site/deliberate_death.h"
#include "runtime/fatal/fatal_library.h"
#include "signature/death_messages.h"
#include "signature/function_name.h"
#include "signature/helper_names.h"

namespace inquest {
namespace {

bool is_blank(const Frame& frame) {
  return frame.function.empty() && frame.module.empty();
}

bool is_library(std::string_view module) {
  return contains(module, ".so") || module.ends_with(".dylib") || module.ends_with(".dll");
}

class SiteChooser {
 public:
  SiteChooser(const LoggedCrash& crash, const TextStack& stack, ProcessImage* image, const RuntimeFrames& runtime,
              Derived& derived)
      : crash_(crash),
        frames_(std::span(stack.frames).first(stack.damaged_from.value_or(stack.frames.size()))),
        image_(image),
        runtime_(runtime),
        derived_(derived) {}

  void choose(bool is_deliberate, const std::vector<Frame>& all_frames) {
    derived_.identity.check = crash_.check;
    if (derived_.mechanism == mechanisms::stack_overflow && choose_cycle()) return;
    std::size_t first = 0;
    if (is_deliberate) {
      if (const auto fatal = find_fatal_library(all_frames, runtime_)) first = fatal->outermost + 1;
      for (std::size_t i = first; i < frames_.size(); ++i) {
        if (is_dying_function(frames_[i].function)) first = i + 1;
      }
    }
    std::optional<std::size_t> own = own_frame_from(first);
    const bool message_names_function = !crash_.place.function.empty() && !is_runtime_frame(runtime_, crash_.place);
    if (!own || (message_names_function && frames_[*own].is_interpreted())) {
      choose_without_stack(message_names_function);
    } else if (!is_deliberate || !blame_by_code(*own)) {
      own = is_deliberate ? past_helpers(*own) : *own;
      set_site({frames_[*own]}, *own);
      if (!is_deliberate) note_unnamed_callee(*own);
    }
  }

 private:
  std::optional<std::size_t> own_frame_from(std::size_t first) const {
    for (std::size_t i = first; i < frames_.size(); ++i) {
      if (!is_blank(frames_[i]) && !is_runtime_frame(runtime_, frames_[i]) && frames_[i].function != "_start") return i;
    }
    return std::nullopt;
  }

  bool is_placed(const Frame& frame) const {
    return image_ != nullptr && frame.address && image_->module_at(*frame.address) != nullptr;
  }

  /// The machine frames from the one that holds `frames_[index]` outward.
  RawStack raw_stack_from(std::size_t index) const {
    RawStack stack;
    for (std::size_t i = index; i < frames_.size() && frames_[i].address; ++i) {
      if (frames_[i].inlined) continue;
      const bool is_innermost = std::all_of(frames_.begin(), frames_.begin() + static_cast<std::ptrdiff_t>(i),
                                            [](const Frame& frame) { return frame.inlined; });
      RawFrame& raw = stack.frames.emplace_back(
          RawFrame{.trust = Trust::cfi, .after_call = !is_innermost || !crash_.mechanism.empty()});
      raw.registers.set(image_->architecture().pc, frames_[i].address);
    }
    return stack;
  }

  /// With the binary at hand, helpers and checks are recognised from the code, as for a dump.
  bool blame_by_code(std::size_t own) {
    const std::vector<RawStack> stacks = {is_placed(frames_[own]) ? raw_stack_from(own) : RawStack()};
    if (stacks.front().frames.empty()) return false;
    ThreadFrames languages(*image_);
    const std::vector<std::string> nothing_switched_off;
    const Crash crash(*image_, languages, runtime_, stacks, nothing_switched_off);
    const std::string mechanism = derived_.mechanism;
    const bool is_known_check = crash_.place.line != 0 && !crash_.place.function.empty();
    Diagnosis diagnosis{.mechanism = mechanism,
                        .message = derived_.message,
                        .check = is_known_check || mechanism == mechanisms::uncaught_exception ? crash_.check : ""};
    if (mechanism != mechanisms::stack_smash && mechanism != mechanisms::heap_corruption)
      blame_deliberate_death(crash, 0, diagnosis);
    if (diagnosis.site_frames.empty()) return false;
    derived_.mechanism = diagnosis.mechanism;
    derived_.message = diagnosis.message;
    std::ranges::move(diagnosis.evidence, std::back_inserter(derived_.evidence));
    derived_.site = bare_label(diagnosis.site_frames.front());
    derived_.site_module = diagnosis.site_frames.front().module;
    derived_.identity =
        identify_bug(*image_, stacks.front(), diagnosis.site_frames,
                     diagnosis.check.empty() && mechanism != mechanisms::abort ? crash_.check : diagnosis.check);
    return true;
  }

  std::size_t past_helpers(std::size_t own) {
    const std::string named = bare_name(crash_.place.function);
    const auto is_named = [&](const Frame& frame) { return !named.empty() && bare_name(frame.function) == named; };
    std::string outermost;
    for (auto next = own_frame_from(own + 1); next && !is_named(frames_[own]); next = own_frame_from(own + 1)) {
      const std::string name = bare_name(frames_[own].function);
      const std::string last_name = to_lower(name.substr(name.find_last_of(":.") + 1));
      const bool is_for_memory =
          derived_.mechanism == mechanisms::out_of_memory && (is_allocator_name(name) || says_out_of_memory(name));
      const bool reports = contains(last_name, "assert") || last_name.ends_with("panic") ||
                           last_name.ends_with("_abort") || last_name == "exceptionalcondition";
      if (frames_[own].language != Language::native || !(is_for_memory || reports || is_helper_name(name))) break;
      outermost = name;
      own = *next;
    }
    if (!outermost.empty())
      derived_.evidence.push_back(
          fmt::format("{} has a helper's name, so the crash is filed under its caller.", outermost));
    return own;
  }

  bool choose_cycle() {
    constexpr std::size_t min_repeats = 3;
    std::map<std::string, std::size_t> repeats;
    std::vector<Frame> cycle;
    for (const Frame& frame : frames_) {
      if (!frame.inlined && !is_blank(frame) && ++repeats[frame_label(frame)] == min_repeats &&
          !is_runtime_frame(runtime_, frame))
        cycle.push_back(frame);
    }
    if (!cycle.empty()) set_site(cycle, 0);
    return !cycle.empty();
  }

  void set_site(const std::vector<Frame>& site, std::size_t index) {
    const Frame& first = site.front();
    derived_.site = join(distinct_labels(site), ", ");
    derived_.site_module = first.module;
    if (std::ranges::all_of(site, [&](const Frame& frame) { return is_placed(frame); })) {
      derived_.identity = identify_bug(*image_, raw_stack_from(index), site, crash_.check);
    } else if (first.is_interpreted()) {
      derived_.identity.program = base_name(first.file);
    } else if (!is_library(first.module)) {
      derived_.identity.program = first.module.empty() ? known_program() : without_version(first.module);
    }
  }

  std::string known_program() const {
    return derived_.account && derived_.account->is_program_guessed ? "" : without_version(derived_.program);
  }

  /// glog and its kin print no module, so a frame without a name may be the program's own.
  void note_unnamed_callee(std::size_t own) {
    constexpr Address reach = 64 << 20;
    const Address site = frames_[own].address.value_or(0);
    const auto is_near = [&](const Frame& frame) {
      return is_blank(frame) && frame.address && *frame.address - site + reach < 2 * reach;
    };
    if (site == 0 || std::ranges::none_of(frames_.first(own), is_near)) return;
    derived_.site = "unnamed code under " + derived_.site;
    derived_.evidence.emplace_back(
        "The log has no name for the innermost frame of the program; --exe would give it one.");
  }

  void choose_without_stack(bool message_names_function) {
    const LoggedFrame& place = crash_.place;
    const auto innermost = std::ranges::find_if_not(frames_, is_blank);
    const bool is_own_line = place.line != 0 && !is_runtime_frame(runtime_, {.file = place.file});
    if (message_names_function) {
      derived_.site = bare_name(place.function);
    } else if (is_own_line) {
      derived_.site = fmt::format("{}:{}", base_name(place.file), place.line);
    } else if (innermost != frames_.end() && crash_.mechanism.empty() && derived_.mechanism != mechanisms::abort) {
      derived_.site = bare_label(*innermost);
      derived_.site_module = innermost->module;
      derived_.evidence.emplace_back("The log does not show which of the program's functions called it.");
    } else {
      derived_.evidence.emplace_back("The log does not show where in the program this happened.");
    }
    if (derived_.account) derived_.account->has_site_from_message = message_names_function || is_own_line;
    if (derived_.site.empty() && crash_.check.empty() && derived_.mechanism == mechanisms::abort)
      derived_.identity.check = constant_start(derived_.message);
    // With no site, the program is all that tells this crash from others.
    derived_.identity.program =
        derived_.site.empty() || !derived_.site_module.empty() ? without_version(derived_.program) : known_program();
  }

  const LoggedCrash& crash_;
  std::span<const Frame> frames_;
  ProcessImage* image_;
  const RuntimeFrames& runtime_;
  Derived& derived_;
};

}  // namespace

void choose_text_site(const LoggedCrash& crash, const TextStack& stack, const TextVerdict& verdict, ProcessImage* image,
                      const RuntimeFrames& runtime, Derived& derived) {
  if (!is_local(derived.mechanism)) return;
  if (!crash.has_site || derived.mechanism == mechanisms::external_signal) {
    derived.identity = {.program = without_version(derived.program), .check = crash.check};
    return;
  }
  SiteChooser(crash, stack, image, runtime, derived).choose(verdict.is_deliberate, stack.frames);
}

}  // namespace inquest
