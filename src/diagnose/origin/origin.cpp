#include "diagnose/origin/origin.h"

#include <algorithm>
#include <set>

#include "base/text.h"
#include "diagnose/hardware/flips.h"
#include "diagnose/origin/origin_words.h"
#include "diagnose/origin/value_patterns.h"
#include "signature/function_name.h"

namespace inquest {
namespace {

using Kind = Definition::Kind;
using Role = BadValue::Role;

bool have_one_name(const NamedEnd& one, const NamedEnd& other) {
  return one.object.kind == other.object.kind && one.object.name == other.object.name &&
         one.object.is_vtable_pointer == other.object.is_vtable_pointer &&
         (!one.object.name.empty() || one.object.expression == other.object.expression);
}

/// How many steps all the paths share.
std::size_t common_steps(const std::vector<TrailEnd>& ends) {
  const auto is_same = [](const TrailStep& one, const TrailStep& other) {
    return one.flow == other.flow && one.location == other.location && one.point == other.point;
  };
  std::size_t count = ends[0].steps.size();
  for (const TrailEnd& end : ends)
    count =
        std::min<std::size_t>(count, std::ranges::mismatch(end.steps, ends[0].steps, is_same).in1 - end.steps.begin());
  return count;
}

class OriginFinder {
 public:
  OriginFinder(const Crash& crash, const Diagnosis& diagnosis)
      : crash_(crash), diagnosis_(diagnosis), source_(crash.image, crash.runtime_frames), memory_(source_) {
    rules_.is_pointer = [this](ValueFlow& flow, const Definition& source) { return memory_.is_pointer(flow, source); };
  }

  OriginReport run() {
    const std::optional<BadValue> bad = find_bad_value(crash_, diagnosis_, rules_);
    if (!bad) return {};
    role_ = bad->role;
    const auto operand = crash_.access ? crash_.access->operand : std::nullopt;
    if (operand && operand->base == no_register && operand->index == no_register && is_near_null(operand->value)) {
      explain_known_null(*bad->trail.innermost, operand->value);
    } else {
      conclude(bad->trail.ends);
    }
    return std::move(report_);
  }

 private:
  EndNames names() { return {source_, memory_, role_}; }

  void explain_known_null(ValueFlow& flow, Address address) {
    if (const auto named = names().known_null(flow, address)) return report(*named, "is null");
    report_.evidence.emplace_back(
        "The compiler knew that the pointer is null on this path, so the code does not show where it came from.");
  }

  /// Whether the access would have succeeded with this pointer.
  bool is_sound(std::uint64_t pointer) const {
    const Mapping* mapping = crash_.image.mapping_at(crash_.image.architecture().untagged(pointer));
    const bool writes = crash_.access && crash_.access->operand && crash_.access->operand->is_written;
    return mapping != nullptr && mapping->allows(role_ == Role::code_pointer ? may_execute
                                                 : writes                    ? may_write
                                                                             : may_read);
  }

  /// A pointer may have been sound at its source, and then been led astray by a loop or an index.
  bool may_have_strayed(const TrailEnd& end) const {
    const std::uint64_t used = end.steps.front().value.value_or(0);
    if (role_ == Role::divisor || is_for_object_ || (is_near_null(used) && is_near_null(end.value().value_or(0))))
      return false;
    if (end.is_confirmed && end.holds_now)
      return is_sound(*end.holds_now) && (end.may_have_moved || diagnosis_.mechanism != mechanisms::bit_flip);
    const bool is_overrun = crash_.access && is_near_memory(crash_.image, crash_.access->address) &&
                            diagnosis_.mechanism != mechanisms::use_after_free;
    return end.may_have_moved || (is_overrun && end.definition.kind != Kind::constant) ||
           is_sound(end.value().value_or(0));
  }

  /// How many of an end's steps are sure. A call with an unknown target may have come by way of a tail call, which
  /// changed the arguments, so what lies beyond it needs the dump's support.
  static std::size_t sure_steps(const TrailEnd& end) {
    for (std::size_t i = 1; i < end.steps.size() && !end.is_confirmed && end.definition.kind != Kind::constant; ++i) {
      if (end.steps[i].flow != end.steps[i - 1].flow && end.steps[i - 1].flow->graph.code().is_callee_assumed) return i;
    }
    return end.steps.size();
  }

  /// In a walk along a list whose head is confirmed to be the bad value, no later link can have been read.
  void drop_later_links(std::vector<TrailEnd>& ends) const {
    const auto is_same_load = [](const TrailEnd& one, const TrailEnd& other) {
      return &one.flow() == &other.flow() && one.definition.at == other.definition.at &&
             one.definition.kind == other.definition.kind;
    };
    // Code that takes over a list clears its head.
    std::vector<TrailEnd> heads;
    std::ranges::copy_if(ends, std::back_inserter(heads), [](const TrailEnd& end) {
      return end.is_confirmed && !end.flow().may_have_stored(end.definition.memory.value, end.definition.at);
    });
    std::erase_if(ends, [&](const TrailEnd& end) {
      const Definition& link = end.definition;
      if (heads.empty() || end.is_confirmed || link.kind != Kind::load || link.memory.base == no_register) return false;
      const std::vector<TrailEnd> sources = follow_back(crash_.image, {&end.flow(), {link.memory.base}, link.at});
      return !sources.empty() && std::ranges::all_of(sources, [&](const TrailEnd& source) {
        return is_same_load(source, end) ||
               std::ranges::any_of(heads, [&](const TrailEnd& head) { return is_same_load(source, head); });
      });
    });
  }

  /// A null pointer plus an offset was computed from a null pointer that was somewhere else. -1 is an error code.
  bool is_made_from_null(const TrailEnd& end, const NamedEnd& named) const {
    const std::uint64_t value = (end.is_confirmed ? end.holds_now : named.step.value).value_or(0);
    return diagnosis_.mechanism == mechanisms::null_dereference && !is_for_object_ &&
           end.definition.kind != Kind::constant && (end.is_confirmed || named.step.is_exact) && is_near_null(value) &&
           value != 0 && value != UINT64_MAX;
  }

  void conclude(std::vector<TrailEnd> ends) {
    std::erase_if(ends, [&](const TrailEnd& end) {
      return end.definition.kind == Kind::written_indirectly && !names().may_be_written_indirectly(end);
    });
    drop_later_links(ends);
    if (ends.empty()) return;
    if (role_ != Role::divisor && !is_for_object_) add_pattern(ends);
    if (std::ranges::any_of(ends, [&](const TrailEnd& end) { return may_have_strayed(end); })) return;
    std::ranges::stable_partition(ends, &TrailEnd::is_confirmed);
    std::vector<NamedEnd> named;
    for (const TrailEnd& end : ends) {
      const std::size_t sure = sure_steps(end);
      named.push_back(sure < end.steps.size() ? names().argument_at(end, sure - 1) : names().name(end));
    }
    const bool agree = std::ranges::all_of(named, [&](const NamedEnd& one) { return have_one_name(one, named[0]); });
    if (agree && named[0].object.is_vtable_pointer) return follow_object(ends[0]);
    if (agree && !named[0].object.kind.empty() && is_made_from_null(ends[0], named[0])) {
      report_.evidence.push_back(
          fmt::format("The bad pointer came from {}, which {}. That is not null, but may have been computed from a "
                      "null pointer elsewhere.",
                      end_in_words(named[0]), state_of(ends[0], named[0])));
      return;
    }
    if (agree && !named[0].object.kind.empty()) return report(named[0], state_of(ends[0], named[0]));
    explain_doubt(ends, named);
    stop_at_argument(ends);
  }

  void add_pattern(const std::vector<TrailEnd>& ends) {
    const TrailStep& last = ends.size() == 1 ? ends[0].steps.back() : ends[0].steps.front();
    const auto value = last.is_exact ? last.value : ends[0].steps.front().value;
    const std::string pattern = describe_pattern(value.value_or(0), crash_.image.architecture().pointer_size);
    if (!pattern.empty()) report_.evidence.push_back(pattern);
  }

  /// A bad vtable pointer says that the object is gone. What matters then is who still pointed to it.
  void follow_object(const TrailEnd& end) {
    TrailEnd load = end;
    // The bad value may be an entry of the vtable, which the code reached by way of the object.
    if (role_ == Role::code_pointer && load.definition.kind == Kind::load &&
        load.definition.memory.base != no_register) {
      role_ = Role::data_pointer;
      const std::vector<TrailEnd> tables =
          follow_back(crash_.image, {&load.flow(), {load.definition.memory.base}, load.definition.at});
      if (tables.size() != 1) return;
      load = tables[0];
    }
    const Register object = load.definition.memory.base;
    if (is_for_object_ || load.definition.kind != Kind::load || object == no_register) return;
    is_for_object_ = true;
    ValueFlow& flow = load.flow();
    conclude(follow_back(crash_.image, {&flow, {object}, load.definition.at, flow.value({object}, load.definition.at)},
                         rules_));
  }

  std::string state_of(const TrailEnd& end, const NamedEnd& named) const {
    if (is_for_object_) return "points to an object whose vtable pointer is bad";
    const bool is_at_end = named.step.flow == &end.flow() && named.step.point == end.steps.back().point;
    if (is_at_end && end.is_confirmed && end.holds_now) return "is " + value_in_words(*end.holds_now, role_);
    const std::uint64_t value = named.step.value.value_or(0);
    const std::string text = named.step.is_exact   ? value_in_words(value, role_)
                             : is_near_null(value) ? "null, or near it"
                                                   : "near " + hex(value);
    return is_at_end && end.holds_now
               ? fmt::format("was {}, and is now {}", text, value_in_words(*end.holds_now, role_))
               : "is " + text;
  }

  void explain_doubt(const std::vector<TrailEnd>& ends, const std::vector<NamedEnd>& named) {
    if (ends[0].steps.size() == 1 && ends[0].definition.at == ends[0].flow().stop &&
        ends[0].definition.kind == Kind::sum)
      return;
    std::set<std::string> sources;
    for (std::size_t i = 0; i < ends.size(); ++i) {
      const Address instruction = ends[i].flow().graph[ends[i].definition.at].address;
      const std::string words = end_in_words(named[i]);
      sources.insert(!words.empty() ? words
                                    : fmt::format("`{}` in {}", crash_.image.disassemble(instruction),
                                                  site_label(named[i].place)));
    }
    const std::string_view subject = role_ == Role::divisor ? "divisor"
                                     : is_for_object_       ? "pointer to the object"
                                                            : "bad pointer";
    report_.evidence.push_back(
        sources.size() == 1 ? fmt::format("The trail of the {} is certain as far as {}.", subject, *sources.begin())
                            : fmt::format("The {} has {} possible sources, which the dump cannot tell apart: {}.",
                                          subject, sources.size(), list_in_words({sources.begin(), sources.end()}, 3)));
  }

  /// The last argument of the program's own that every path goes through.
  void stop_at_argument(const std::vector<TrailEnd>& ends) {
    const TrailEnd& end = ends[0];
    for (std::size_t i = std::min(common_steps(ends), sure_steps(end) + 1); i-- > 1;) {
      if (end.steps[i].flow == end.steps[i - 1].flow) continue;
      const NamedEnd named = names().argument_at(end, i - 1);
      if (!named.object.kind.empty()) return report(named, state_of(end, named));
    }
  }

  /// The function that the value was passed to from where it has its name; empty if it was used there.
  std::string user_of(const NamedEnd& named) const {
    ValueFlow& flow = *named.step.flow;
    if (flow.frame > 0) return source_.called_at(flow, flow.stop).name;
    const std::vector<Frame> frames = source_.frames(flow, flow.stop);
    for (const HeldVariable& held : source_.variables_in(flow, {crash_.pointer_register()}, flow.stop)) {
      const Frame& frame = frames[frames.size() - 1 - held.depth];
      if (held.variable->is_argument && held.depth > 0 && !held.is_in_library && frame.function != named.place.function)
        return bare_label(frame);
    }
    return {};
  }

  void report(const NamedEnd& named, const std::string& state) {
    report_.origin = Origin{.kind = std::string(named.object.kind),
                            .name = named.object.name,
                            .expression = named.object.expression,
                            .function = bare_name(named.place.function),
                            .file = named.place.file,
                            .line = named.place.line,
                            .is_from_runtime = named.is_from_runtime,
                            .description = origin_in_words(named, state, user_of(named))};
  }

  const Crash& crash_;
  const Diagnosis& diagnosis_;
  SourceView source_;
  MemoryNames memory_;
  TrailRules rules_;
  Role role_ = Role::data_pointer;
  /// The trail is that of the pointer to an object whose vtable pointer is bad.
  bool is_for_object_ = false;
  OriginReport report_;
};

}  // namespace

OriginReport find_origin(const Crash& crash, const Diagnosis& diagnosis) {
  return OriginFinder(crash, diagnosis).run();
}

}  // namespace inquest
