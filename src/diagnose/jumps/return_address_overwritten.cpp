// return-address-overwritten: a function returned from the right slot, but the slot no longer held its return address.

#include <algorithm>

#include "base/text.h"
#include "diagnose/jumps/return_candidates.h"
#include "diagnose/stack_window.h"
#include "unwind/call_site.h"
#include "unwind/symbolize.h"

namespace inquest {
namespace {

class OverwriteHypothesis {
 public:
  OverwriteHypothesis(const Crash& crash, const BadJump& jump)
      : crash_(crash),
        image_(crash.image),
        architecture_(image_.architecture()),
        word_(architecture_.pointer_size),
        jump_(jump),
        frame_end_(sp_after_return(crash, jump)),
        found_(find_return_candidates(crash, jump)) {}

  std::optional<Explanation> conclude() const {
    std::vector<const ReturnCandidate*> ranked;
    ranked.reserve(found_.by_start.size());
    for (const auto& [start, candidate] : found_.by_start) ranked.push_back(&candidate);
    std::stable_sort(ranked.begin(), ranked.end(),
                     [](const ReturnCandidate* a, const ReturnCandidate* b) { return a->rank() > b->rank(); });
    const bool stands_out =
        !ranked.empty() && (ranked.size() == 1 || ranked[0]->rank() > ranked[1]->rank()) &&
        (found_.undecided.empty() || ranked[0]->store || ranked[0]->stale_return || jump_.refused_at);
    const ReturnCandidate* chosen = stands_out ? ranked.front() : nullptr;
    const auto support = support_for(chosen);
    if (!support) return std::nullopt;

    const std::vector<ReturnPoint>& points = chosen == nullptr        ? found_.points
                                             : chosen->points.empty() ? found_.undecided
                                                                      : chosen->points;
    const std::optional<RawFrame> caller = caller_among(points);
    Diagnosis diagnosis = outline(chosen, points);
    diagnosis.stack = rebuild_stack(
        crash_, chosen != nullptr ? std::optional(frame_at_exit(architecture_, chosen->exits)) : std::nullopt, caller);
    if (chosen != nullptr) add_evidence_about(*chosen, diagnosis);

    std::vector<std::string> others;
    for (const ReturnCandidate* candidate : ranked) {
      const bool outweighed =
          chosen != nullptr && chosen->store &&
          (chosen->stale_return || (!candidate->stale_return && !candidate->store && !candidate->overflowed));
      if (candidate != chosen && !candidate->is_runtime && !candidate->lacks_stale_return && !outweighed) {
        others.push_back(code_label(image_, candidate->address()));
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
  std::optional<Support> support_for(const ReturnCandidate* chosen) const {
    const bool aligned = frame_end_ % 16 == 0;
    const bool has_caller =
        !found_.undecided.empty() || std::any_of(found_.by_start.begin(), found_.by_start.end(),
                                                 [](const auto& entry) { return !entry.second.points.empty(); });
    if (has_caller) return chosen != nullptr && chosen->store ? Support::shown : Support::consistent;
    if (!aligned) return std::nullopt;
    if (chosen != nullptr && chosen->store) return Support::consistent;
    // A signature also fails if the stack pointer has moved, and then no caller fits.
    if (jump_.refused_at)
      return chosen != nullptr && chosen->overflowed ? std::optional(Support::possible) : std::nullopt;
    if (!found_.by_start.empty() || popped_frame_pointer()) return Support::plausible;
    return std::nullopt;
  }

  /// Whether the frame pointer was restored from the word just below the bad return address. If calls push, that pair
  /// is at the end of the frame; with a link register it can be anywhere in the frame.
  bool popped_frame_pointer() const {
    const Address fp = crash_.fault.registers.or_zero(architecture_.fp);
    const Range window = stack_window(image_, crash_.sp);
    if (fp < frame_end_ || !window.contains(fp) || calls_before(image_, image_.word(fp + word_).value_or(0)).empty())
      return false;
    if (architecture_.pushes_return_address()) return image_.word(jump_.return_slot - word_) == fp;
    for (Address record = frame_end_ - 2 * word_; window.contains(record); record -= word_) {
      if (image_.peek_word(record) == fp &&
          image_.code_address(image_.peek_word(record + word_).value_or(0) ^ jump_.target) == 0)
        return true;
    }
    return false;
  }

  /// The function that holds all these calls, if one does; otherwise the next frame that a scan finds.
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

  Diagnosis outline(const ReturnCandidate* chosen, const std::vector<ReturnPoint>& points) const {
    const std::string caller = in_one_function(points) ? code_label(image_, points.front().call.address) : "";
    const std::string function = chosen != nullptr ? code_label(image_, chosen->address())
                                 : caller.empty()  ? "A function"
                                                   : "A function called by " + caller;
    Diagnosis diagnosis{.mechanism = mechanisms::return_address_overwritten,
                        .summary = fmt::format("{} returned to {}: its return address had been overwritten.", function,
                                               hex(jump_.target))};
    if (architecture_.pushes_return_address()) {
      diagnosis.evidence.push_back(
          fmt::format("`ret` took {} from the word at {}.", hex(jump_.target), hex(jump_.return_slot)));
    } else {
      diagnosis.evidence.push_back(fmt::format("The link register holds that address{}, so it was reached by a return.",
                                               jump_.refused_at ? " without a valid signature" : ""));
      if (chosen != nullptr)
        diagnosis.evidence.push_back(
            fmt::format("{} reloads it from the word at {}.", function, hex(chosen->return_slot)));
    }
    if (chosen != nullptr || architecture_.pushes_return_address())
      diagnosis.marks = {
          {chosen != nullptr ? chosen->return_slot : jump_.return_slot, "the return address should be here"}};
    diagnosis.evidence.push_back(
        caller.empty()
            ? "The stack is aligned as after a return; the direct caller could not be recovered."
            : fmt::format("The stack pointer was right: the frame of {} starts there, and the stack unwinds from it.",
                          caller));
    return diagnosis;
  }

  void add_evidence_about(const ReturnCandidate& chosen, Diagnosis& diagnosis) const {
    const std::string function = code_label(image_, chosen.address());
    if (chosen.store) {
      const Address at = chosen.store->address;
      diagnosis.evidence.push_back(fmt::format(
          "`{}` in {} {} that function's own return address.", image_.disassemble(at), place_label(image_, at),
          chosen.store->operation == Operation::call ? "is given a pointer to" : "writes to"));
    } else if (chosen.overflowed) {
      diagnosis.evidence.push_back(
          fmt::format("The words below it hold the same value, as after an overflow of a buffer in {}.", function));
    } else {
      diagnosis.evidence.emplace_back("The dump does not show who wrote the word.");
    }
    if (chosen.stale_return) {
      diagnosis.evidence.push_back(
          fmt::format("A call made by {} left its return address at {}, just where that function's frame would end.",
                      function, hex(chosen.stale_return->slot)));
      diagnosis.marks.push_back({chosen.stale_return->slot, "left by the function that returned"});
    }
  }

  const Crash& crash_;
  ProcessImage& image_;
  const Architecture& architecture_;
  std::uint64_t word_;
  const BadJump& jump_;
  Address frame_end_;
  ReturnCandidates found_;
};

}  // namespace

std::optional<Explanation> explain_as_overwritten_return(const Crash& crash, const BadJump& jump) {
  return may_be_return(crash, jump) ? OverwriteHypothesis(crash, jump).conclude() : std::nullopt;
}

}  // namespace inquest
