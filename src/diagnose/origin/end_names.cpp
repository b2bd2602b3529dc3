#include "diagnose/origin/end_names.h"

#include <algorithm>

#include "base/text.h"
#include "diagnose/origin/offset_words.h"
#include "signature/function_name.h"
#include "values/library_types.h"

namespace inquest {
namespace {

using Kind = Definition::Kind;
using Role = BadValue::Role;

bool suits(Role role, const DebugType& type) {
  if (role == Role::divisor)
    return type.kind() == DebugType::Kind::integer || type.kind() == DebugType::Kind::character;
  return type.is_pointer() && (type.target().kind() == DebugType::Kind::function) == (role == Role::code_pointer);
}

/// Keeps the objects that match, unless none does.
template <typename Matches>
void prefer(MemoryNames::Objects& objects, const Matches& matches) {
  if (std::ranges::any_of(objects, matches)) std::erase_if(objects, std::not_fn(matches));
}

/// The value that the variable has wherever it is in scope.
std::optional<std::uint64_t> constant_of(const DebugVariable& variable, Role role) {
  if (!variable.is_constant || !suits(role, *variable.type)) return std::nullopt;
  const Bytes& bytes = variable.pieces.front().bytes;
  return ByteReader(bytes, "a constant").read_word(bytes.size());
}

/// Whether the function looks as if it returns what it is given, as a cast or a checking wrapper does.
bool passes_through(const DebugFunction& function) {
  return std::ranges::count_if(function.variables, &DebugVariable::is_argument) == 1 &&
         function.variables.front().type->name() == function.result->name();
}

/// The slot whose address a register holds at a call.
std::optional<std::int64_t> slot_passed_in(ValueFlow& flow, Register reg, std::size_t point) {
  constexpr int max_copies = 4;
  Location location{reg};
  for (int copies = 0; copies < max_copies && reg != no_register; ++copies) {
    std::vector<Definition> reaching = flow.definitions(location, point);
    std::erase_if(reaching, [](const Definition& one) { return one.kind == Kind::written_indirectly; });
    if (reaching.size() != 1) break;
    if (reaching[0].kind == Kind::slot_address) return reaching[0].offset;
    if (reaching[0].kind != Kind::copy || reaching[0].offset != 0) break;
    location = reaching[0].from;
    point = reaching[0].at;
  }
  return std::nullopt;
}

NamedObject result_of(const std::string& function) {
  return {.expression = function + "()", .kind = origin_kinds::returned, .name = function};
}

}  // namespace

/// Of a union's members, only one that the code could have used is taken.
std::optional<NamedObject> EndNames::choose(MemoryNames::Objects objects, const TrailEnd& end) const {
  if (objects.size() > 1) prefer(objects, [&](const NamedObject& one) { return suits(role_, *one.type); });
  for (const TrailStep& step : end.steps) {
    if (objects.size() < 2) break;
    for (const HeldVariable& held : source_.variables_in(*step.flow, step.location, step.point)) {
      if (held.variable->type->is_pointer() && held.variable->type->target().size() > 0)
        prefer(objects, [&](const NamedObject& one) { return one.type->name() == held.variable->type->name(); });
    }
  }
  const auto differs = [&](const NamedObject& one) { return one.name != objects[0].name; };
  if (objects.empty() || std::ranges::any_of(objects, differs)) return std::nullopt;
  // A number is the source of a pointer only if nothing was added to it.
  const NamedObject& object = objects[0];
  const auto moved = [&](const TrailStep& step) { return !step.is_exact || step.value != end.steps[0].value; };
  const bool is_number = object.type != nullptr && !object.type->is_pointer() && !object.type->is_class();
  if (role_ != Role::divisor && is_number && std::ranges::any_of(end.steps, moved)) return std::nullopt;
  return object;
}

NamedEnd EndNames::name(const TrailEnd& end) {
  // A slot on the way may be a member or an element of a local variable.
  const std::uint64_t word = source_.image.architecture().pointer_size;
  for (const TrailStep& step : end.steps) {
    if (step.location.reg != no_register || step.location == Location()) continue;
    MemoryNames::Objects objects = memory_.of_slot(*step.flow, step.location.slot, step.point, {.size = word});
    if (objects.empty() && role_ == Role::divisor)
      objects = memory_.of_slot(*step.flow, step.location.slot, step.point, {.size = 4});
    if (objects.empty() || objects[0].kind.empty()) continue;
    const auto frame = step.flow->frame_address();
    return {choose(std::move(objects), end).value_or(NamedObject()), source_.own_frame(*step.flow, step.point),
            frame ? std::optional(*frame + step.location.slot) : std::nullopt, step};
  }
  NamedEnd named{.place = source_.own_frame(end.flow(), end.definition.at), .step = end.steps.back()};
  switch (end.definition.kind) {
    case Kind::load:
      return name_load(end, std::move(named));
    case Kind::returned:
      return name_result(end, std::move(named));
    case Kind::constant:
      return name_constant(end, std::move(named));
    case Kind::entry:
      return argument_at(end, end.steps.size() - 1);
    case Kind::written_indirectly:
      return name_filled_slot(std::move(named), end.definition.from.slot);
    default:
      return named;
  }
}

NamedEnd EndNames::name_load(const TrailEnd& end, NamedEnd named) {
  ValueFlow& flow = end.flow();
  const Definition& load = end.definition;
  if (end.is_confirmed) named.address = end.address;
  if (end.address && source_.is_import(*end.address)) return named;
  const auto sure_address = end.is_confirmed || load.memory.segment != no_register ? end.address : std::nullopt;
  const auto value = named.step.is_exact ? named.step.value : std::nullopt;
  named.object = choose(memory_.of_load(flow, load.memory, load.at, sure_address, value), end).value_or(NamedObject());
  if (named.object.expression.starts_with("..."))
    named.object.expression = named.object.kind.empty() ? "" : named.object.name;
  named.place = source_.reading_frame(flow, load);
  // A compiler may change a function to take a member, which its caller reads, in place of an argument. In the
  // source, that load is the callee's.
  for (std::size_t i = end.steps.size(); i-- > 1;) {
    const TrailStep& callee = end.steps[i - 1];
    if (callee.flow == end.steps[i].flow) continue;
    const NamedObject argument = argument_at(end, i - 1).object;
    if (!argument.kind.empty() || argument.expression.empty()) break;
    named.step = *std::ranges::find(end.steps, callee.flow, &TrailStep::flow);
    named.place = source_.own_frame(*callee.flow, named.step.point);
  }
  if (named.object.kind.empty() && !named.object.is_vtable_pointer && source_.scope(flow, load.at) == nullptr) {
    named.object = {.expression = load_in_words(source_, flow, load.memory, load.at),
                    .kind = load.memory.index != no_register ? origin_kinds::element : origin_kinds::member};
    if (load.memory.base == no_register && load.memory.index == no_register) named.object.kind = origin_kinds::global;
    // The offsets are those of the function that has the instruction.
    named.place = source_.frames(flow, load.at).back();
  }
  return named;
}

NamedEnd EndNames::name_result(const TrailEnd& end, NamedEnd named) {
  ValueFlow& flow = end.flow();
  const std::size_t call = end.definition.at;
  const CalledFunction called = source_.called_at(flow, call);
  if (!is_accessor(called.name)) {
    if (!called.name.empty()) named.object = result_of(called.name);
    named.is_from_runtime = called.is_library;
    return named;
  }
  named.object = memory_.called_object(flow, call).value_or(NamedObject());
  // The accessor may have added an index.
  named.step.is_exact = named.step.value == 0U;
  const auto slot = slot_passed_in(flow, source_.image.architecture().arguments[0], call);
  if (!named.object.kind.empty() || !slot) return named;
  named.step.point = call;
  return name_filled_slot(std::move(named), *slot);
}

/// A function returns a smart pointer by filling in a slot of its caller's.
NamedEnd EndNames::name_filled_slot(NamedEnd named, std::int64_t slot) const {
  ValueFlow& flow = *named.step.flow;
  const Architecture& architecture = source_.image.architecture();
  for (const HeldVariable& held : source_.variables_in(flow, {.slot = slot}, named.step.point)) {
    if (!held.is_in_library) named.object = held.object();
  }
  std::optional<std::size_t> filler;
  for (std::size_t call = 0; call < flow.graph.size(); ++call) {
    if (flow.graph[call].operation != Operation::call) continue;
    const auto passes_slot = [&](Register reg) { return slot_passed_in(flow, reg, call) == slot; };
    const bool is_for_result = passes_slot(architecture.result_address);
    if (!is_for_result && std::ranges::none_of(architecture.arguments, passes_slot)) continue;
    const CalledFunction called = source_.called_at(flow, call);
    if (is_accessor(called.name) || contains(called.name, "::~") || called.name.ends_with("operator bool")) continue;
    if (filler || !is_for_result || called.result == nullptr ||
        !standard_name(called.result->class_name()).ends_with("_ptr"))
      return named;
    filler = call;
  }
  // Optimised code may also have stored to the slot itself.
  const auto is_store = [](const Definition& one) { return one.kind != Kind::written_indirectly; };
  if (!filler || std::ranges::any_of(flow.definitions({.slot = slot}, named.step.point), is_store)) return named;
  named.object = result_of(source_.called_at(flow, *filler).name);
  named.place = source_.own_frame(flow, *filler);
  return named;
}

/// The compiler moves a constant into the functions that it inlines or clones, whose argument then always has it.
Frame EndNames::frame_that_passed(ValueFlow& flow, std::size_t point, std::uint64_t& constant) const {
  const std::vector<Frame> frames = source_.frames(flow, point);
  const CodeScope* scope = source_.scope(flow, point);
  for (std::size_t level = 0; level < frames.size(); ++level) {
    const auto is_given = [&](const DebugVariable& one) {
      // The offset of a member may have been added to it.
      const auto given = one.is_argument ? constant_of(one, role_) : std::nullopt;
      if (!given ||
          constant - *given >= std::max<std::uint64_t>(role_ == Role::data_pointer ? one.type->target().size() : 1, 1))
        return false;
      constant = *given;
      return true;
    };
    const bool was_given = scope != nullptr && level < scope->functions.size() &&
                           (std::ranges::any_of(scope->functions[level].variables, is_given) ||
                            (frames[level].inlined && passes_through(scope->functions[level])));
    if (!was_given && !source_.is_library(frames[level])) return frames[level];
  }
  constexpr std::size_t max_frames = 32;
  ValueFlow* caller = flow.frame < max_frames ? flow.caller() : nullptr;
  return caller != nullptr ? frame_that_passed(*caller, caller->stop, constant) : Frame();
}

NamedEnd EndNames::name_constant(const TrailEnd& end, NamedEnd named) const {
  ValueFlow& flow = end.flow();
  const std::size_t set_at = end.definition.at;
  const std::size_t used_at = std::ranges::find(end.steps, &flow, &TrailStep::flow)->point;
  const CodeScope* setter = source_.scope(flow, set_at);
  const CodeScope* user = source_.scope(flow, used_at);
  const std::vector<Frame> frames = source_.frames(flow, set_at);
  std::uint64_t constant = end.definition.offset;
  named.place = frame_that_passed(flow, set_at, constant);
  named.step.value = constant;
  named.step.is_exact = true;
  // A constant that came out of an inlined function is that function's result.
  for (std::size_t level = setter != nullptr && user != nullptr ? std::min(setter->functions.size(), frames.size()) - 1
                                                                : 0;
       level-- > 0;) {
    const DebugFunction& function = setter->functions[level];
    if (std::ranges::count(user->functions, function.instance, &DebugFunction::instance) > 0 ||
        passes_through(function))
      continue;
    if (!suits(role_, *function.result) || source_.is_library(frames[level])) break;
    named.object = result_of(bare_name(frames[level].function));
    named.place = frames[level + 1];
    return named;
  }
  if (named.place.address) named.object = {.kind = origin_kinds::constant, .name = bare_name(named.place.function)};
  return named;
}

std::optional<NamedEnd> EndNames::known_null(ValueFlow& flow, Address address) const {
  const CodeScope* scope = source_.scope(flow, flow.stop);
  if (scope == nullptr) return std::nullopt;
  const auto is_the_pointer = [&](const DebugVariable& one) {
    return constant_of(one, role_) == 0U && address < one.type->target().size();
  };
  for (std::size_t level = 0; level < scope->functions.size(); ++level) {
    const std::vector<DebugVariable>& variables = scope->functions[level].variables;
    // Another pointer in scope may be the one that the compiler found to be null on this path.
    const auto pointers =
        std::ranges::count_if(variables, [](const DebugVariable& one) { return one.type->is_pointer(); });
    if (pointers == 0) continue;
    if (pointers > 1 || std::ranges::none_of(variables, is_the_pointer)) break;
    std::uint64_t null = 0;
    NamedEnd named{.place = frame_that_passed(flow, flow.stop, null), .step = {&flow, {}, flow.stop, 0}};
    named.object = {.kind = origin_kinds::constant, .name = bare_name(named.place.function)};
    if (named.place.address) return named;
  }
  return std::nullopt;
}

NamedEnd EndNames::argument_at(const TrailEnd& end, std::size_t index) const {
  const TrailStep& last = end.steps[index];
  ValueFlow& flow = *last.flow;
  NamedEnd named{.place = source_.frames(flow, last.point).back(), .step = last};
  const auto& arguments = source_.image.architecture().arguments;
  if (source_.is_library(named.place)) return named;
  if (last.location.reg == no_register ? last.location.slot < 0 : std::ranges::count(arguments, last.location.reg) == 0)
    return named;
  // Unoptimised code says where an argument is only after it has been stored.
  std::vector<std::pair<Location, std::size_t>> places;
  if (const auto entry = flow.graph.index_of(flow.graph.code().entry)) places.emplace_back(last.location, *entry);
  for (std::size_t i = index + 1; i-- > 0;) {
    if (end.steps[i].flow == &flow) places.emplace_back(end.steps[i].location, end.steps[i].point);
  }
  for (const auto& [location, point] : places) {
    for (const HeldVariable& held : source_.variables_in(flow, location, point)) {
      if (!held.variable->is_argument || held.depth > 0) continue;
      named.object = held.object();
      named.object.kind = origin_kinds::argument;
      return named;
    }
  }
  named.object.expression = argument_in_words(source_.image.architecture(), last.location);
  if (source_.scope(flow, last.point) == nullptr) named.object.kind = origin_kinds::argument;
  return named;
}

bool EndNames::may_be_written_indirectly(const TrailEnd& end) const {
  ValueFlow& flow = end.flow();
  const TrailStep& step = end.steps.back();
  const std::int64_t slot = step.location.slot;
  if (flow.definitions(step.location, step.point).size() == 1) return true;
  const auto is_taken_within = [&](std::int64_t start, std::uint64_t size) {
    return std::ranges::any_of(flow.addresses_taken(),
                               [&](std::int64_t taken) { return static_cast<std::uint64_t>(taken - start) < size; });
  };
  return is_taken_within(slot, 1) ||
         std::ranges::any_of(source_.variables_in(flow, step.location, step.point), [&](const HeldVariable& held) {
           return held.is_in_memory && is_taken_within(slot - held.offset, held.variable->type->size());
         });
}

}  // namespace inquest
