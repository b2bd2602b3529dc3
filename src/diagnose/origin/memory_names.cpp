#include "diagnose/origin/memory_names.h"

#include <algorithm>
#include <numeric>

#include "base/text.h"
#include "code/indexes.h"
#include "values/library_types.h"

namespace inquest {
namespace {

using Kind = Definition::Kind;
using Objects = MemoryNames::Objects;

/// A member or a global says most, then the element of a local array, and then a type alone.
int rank(const Objects& objects) {
  if (objects.empty()) return 0;
  if (objects[0].is_vtable_pointer) return 3;
  return objects[0].kind.empty() ? 1 : objects[0].is_local ? 2 : 3;
}

constexpr int best_rank = 3;

/// Keeps the words of the code that did the read, and takes the name from further back.
void improve(Objects& objects, Objects better) {
  if (rank(better) <= rank(objects)) return;
  if (objects.size() == 1 && better.size() == 1 && objects[0].kind == better[0].kind)
    better[0].expression = objects[0].expression;
  objects = std::move(better);
}

/// What two paths to one address have in common.
Objects in_common(Objects one, const Objects& other) {
  if (one.size() != other.size()) return {};
  for (std::size_t i = 0; i < one.size(); ++i) {
    if (one[i].kind == other[i].kind && one[i].name == other[i].name &&
        (!one[i].kind.empty() || one[i].type == other[i].type))
      continue;
    if (one[i].type == nullptr || one[i].type != other[i].type) return {};
    one[i] = {.type = one[i].type, .expression = "..."};
  }
  return one;
}

ObjectPart moved(ObjectPart part, std::uint64_t offset, std::uint64_t stride = 0) {
  part.offset = static_cast<std::int64_t>(part.offset + offset);
  part.stride = std::gcd(part.stride, std::min(stride, -stride));
  return part;
}

ObjectPart indexed(const ObjectPart& part, ValueFlow& flow, Location index, std::size_t point, std::uint64_t scale) {
  const IndexForm form = form_of_index(flow, index, point);
  return moved(part, form.constant * scale, form.factor * scale);
}

Objects behind_all(const Objects& pointers, const ObjectPart& part) {
  // Of a union's pointers, any may be the one in use.
  const auto is_pointer = [](const NamedObject& one) { return one.type != nullptr && one.type->is_pointer(); };
  if (std::ranges::count_if(pointers, is_pointer) != 1) return {};
  return parts_behind(*std::ranges::find_if(pointers, is_pointer), part);
}

}  // namespace

bool is_accessor(std::string_view function) {
  constexpr auto accessors =
      std::to_array<std::string_view>({"::operator->", "::operator*", "::operator[]", "::get", "::at", "::front",
                                       "::back", "::top", "::data", "::value"});
  return is_library_name(function) &&
         std::ranges::any_of(accessors, [&](std::string_view name) { return function.ends_with(name); });
}

Objects MemoryNames::in_global(Address address, ValueFlow& flow, std::size_t point, ObjectPart part) const {
  const auto global = source_.global_at(address + part.offset, flow, point);
  if (!global) return {};
  const auto& [object, offset] = *global;
  part.offset = offset;
  if (object.type != nullptr) return parts_of(object, part);
  if (object.kind == origin_kinds::global && offset == 0 && part.stride == 0) return {object};
  return {};
}

Objects MemoryNames::of_slot(ValueFlow& flow, std::int64_t slot, std::size_t point, ObjectPart part) {
  Objects found;
  for (const HeldVariable& held : source_.variables_in(flow, {.slot = slot + part.offset}, point)) {
    if (held.is_in_memory && !held.is_in_library)
      improve(found, parts_of(held.object(), {held.offset, part.stride, part.size}));
  }
  return found;
}

Objects MemoryNames::of_load(ValueFlow& flow, const Operand& memory, std::size_t point, std::optional<Address> address,
                             std::optional<std::uint64_t> value) {
  const ObjectPart part{.offset = static_cast<std::int64_t>(memory.value), .size = memory.size, .value = value};
  // An address that the registers show is surer than one that is worked out from types.
  Objects found = address ? in_global(*address, flow, point, {.size = memory.size}) : Objects();
  if (memory.segment != no_register || rank(found) == best_rank) return found;
  const ObjectPart whole =
      memory.index != no_register ? indexed(part, flow, {memory.index}, point, memory.scale) : part;
  if (memory.base == no_register) return in_global(0, flow, point, whole);
  if (source_.image.module_at(memory.value) != nullptr)
    return in_global(0, flow, point, indexed(whole, flow, {memory.base}, point, 1));
  if (const auto slot = flow.slot_of({.kind = Operand::Kind::memory, .base = memory.base}, point))
    return of_slot(flow, *slot, point, whole);
  if (memory.index == no_register) {
    found = behind(flow, {memory.base}, point, {part.offset, 0, part.size});
    // One instruction may read several members, of which only one holds the value.
    if (rank(found) < best_rank && value) improve(found, behind(flow, {memory.base}, point, part));
    return found.empty() && address ? behind_address(*address - memory.value, flow, part) : found;
  }
  found = behind_sum(flow, {.at = point, .from = {memory.base}, .other = {memory.index}, .scale = memory.scale}, part);
  // The index may choose between two members.
  const auto base = found.empty() && address ? flow.value({memory.base}, point) : std::nullopt;
  return base ? behind(flow, {memory.base}, point, moved({.size = memory.size}, *address - *base)) : found;
}

std::optional<NamedObject> MemoryNames::called_object(ValueFlow& flow, std::size_t point) {
  const Architecture& architecture = source_.image.architecture();
  if (architecture.passes_arguments_on_stack()) return std::nullopt;
  Objects objects = behind(flow, {architecture.arguments[0]}, point, {});
  return objects.size() == 1 ? std::optional(std::move(objects[0])) : std::nullopt;
}

bool MemoryNames::is_pointer(ValueFlow& flow, const Definition& source) {
  const auto holds_pointer = [](const Objects& objects) {
    return objects.size() == 1 && objects[0].type != nullptr && objects[0].type->is_pointer();
  };
  if (--questions_left_ < 0) return false;
  if (source.kind == Kind::load) return holds_pointer(of_load(flow, source.memory, source.at));
  if (const auto passed = source.kind == Kind::entry ? flow.in_caller(source.from) : std::nullopt)
    return is_pointer(*flow.caller(), {.kind = Kind::copy, .at = flow.caller()->stop, .from = *passed});
  if (source.kind != Kind::copy) return false;
  for (const HeldVariable& held : source_.variables_in(flow, source.from, source.at)) {
    if (held.added == 0)
      return holds_pointer(parts_of(held.object(), {held.offset, 0, source_.image.architecture().pointer_size}));
  }
  const std::vector<Definition>& reaching = flow.definitions(source.from, source.at);
  return reaching.size() == 1 && is_pointer(flow, reaching[0]);
}

Objects MemoryNames::behind(ValueFlow& flow, Location pointer, std::size_t point, ObjectPart part) {
  if (--questions_left_ < 0) return {};
  const std::vector<HeldVariable> variables = source_.variables_in(flow, pointer, point);
  Objects found = behind_variables(variables, false, part);
  if (rank(found) < best_rank) improve(found, behind_definitions(flow, pointer, point, part));
  if (rank(found) < best_rank) improve(found, behind_variables(variables, true, part));
  return found;
}

/// Where the code does not lead to a type, a variable with the same value may have one.
Objects MemoryNames::behind_address(Address base, const ValueFlow& flow, const ObjectPart& part) const {
  Objects found;
  for (const NamedObject& pointer : source_.pointers_to(base, flow)) {
    const Objects parts = pointer.type->target().is_class() ? parts_behind(pointer, part) : Objects();
    if (rank(parts) < best_rank) continue;
    if (!found.empty() && found[0].name != parts[0].name) return {};
    if (found.empty()) found = parts;
  }
  return found;
}

Objects MemoryNames::behind_variables(const std::vector<HeldVariable>& variables, bool in_library,
                                      const ObjectPart& part) const {
  Objects found;
  const std::uint64_t size = source_.image.architecture().pointer_size;
  for (const HeldVariable& held : variables) {
    if (held.is_in_library != in_library) continue;
    NamedObject variable = held.object();
    // A library's variable gives a type, but no name that the reader knows.
    if (in_library || variable.name.starts_with("__")) variable.expression = variable.name = "...";
    Objects parts = behind_all(parts_of(variable, {held.offset, 0, size}), moved(part, -held.added));
    if (rank(parts) < best_rank && variable.name == "...") {
      for (NamedObject& one : parts) one.kind = {};
    }
    improve(found, std::move(parts));
  }
  return found;
}

/// Whether the definition leads to memory that does not hold the value that was read.
bool MemoryNames::is_ruled_out(ValueFlow& flow, const Definition& definition, const ObjectPart& part) const {
  if (!part.value || part.stride != 0 || part.size != source_.image.architecture().pointer_size) return false;
  const auto pointer = flow.result_of(definition);
  const auto held = pointer ? source_.image.word(*pointer + part.offset) : std::nullopt;
  return held && held != part.value && !flow.may_have_stored(part.offset, definition.at);
}

Objects MemoryNames::behind_definitions(ValueFlow& flow, Location pointer, std::size_t point, ObjectPart part) {
  const std::vector<Definition>& reaching = flow.definitions(pointer, point);
  for (const Definition& one : reaching) {
    if (is_loop_step(flow, one, pointer)) part = moved(part, 0, one.offset);
  }
  std::optional<Objects> found;
  for (const Definition& one : reaching) {
    // A slot keeps its type whoever writes to it, and nothing was read through a null pointer.
    if (one.kind == Kind::written_indirectly || (one.kind == Kind::constant && one.offset == 0)) continue;
    if (reaching.size() > 1 && is_ruled_out(flow, one, part)) continue;
    // A loop is taken to keep the type that its other definitions give. Its own result must then agree.
    if (!in_progress_.emplace(&flow, pointer, one.at).second) continue;
    const Objects own = behind_definition(flow, one, part);
    in_progress_.erase({&flow, pointer, one.at});
    found = found ? in_common(std::move(*found), own) : own;
    if (found->empty()) break;
  }
  return found.value_or(Objects());
}

Objects MemoryNames::behind_definition(ValueFlow& flow, const Definition& definition, ObjectPart part) {
  switch (definition.kind) {
    case Kind::constant:
      return in_global(definition.offset, flow, definition.at, part);
    case Kind::slot_address:
      return of_slot(flow, definition.offset, definition.at, part);
    case Kind::copy:
      if (const auto base = flow.thread_pointer();
          base && definition.from.reg == source_.image.architecture().thread_pointer)
        return in_global(*base, flow, definition.at, part);
      return behind(flow, definition.from, definition.at, moved(part, definition.offset));
    case Kind::adjusted:
      return behind(flow, definition.from, definition.at, moved(part, 0, definition.scale));
    case Kind::sum:
      return behind_sum(flow, definition, moved(part, definition.offset));
    case Kind::load:
      return behind_load(flow, definition.memory, definition.at, moved(part, definition.offset));
    case Kind::returned:
      return behind_result(flow, definition.at, part);
    case Kind::entry: {
      Objects found = behind_variables(source_.variables_in(flow, definition.from, definition.at), false, part);
      const auto passed = rank(found) < best_rank ? flow.in_caller(definition.from) : std::nullopt;
      if (passed) improve(found, behind(*flow.caller(), *passed, flow.caller()->stop, part));
      return found;
    }
    default:
      return {};
  }
}

Objects MemoryNames::behind_sum(ValueFlow& flow, const Definition& sum, ObjectPart part) {
  const bool has_load = sum.memory.kind == Operand::Kind::memory;
  const ObjectPart whole = has_load ? moved(part, 0, 1) : indexed(part, flow, sum.other, sum.at, sum.scale);
  if (const auto slot = flow.slot_of({.kind = Operand::Kind::memory, .base = sum.from.reg}, sum.at))
    return of_slot(flow, *slot, sum.at, whole);
  Objects found = behind(flow, sum.from, sum.at, whole);
  if (!found.empty() || sum.scale != 1) return found;
  part = indexed(part, flow, sum.from, sum.at, 1);
  return has_load ? behind_load(flow, sum.memory, sum.at, part) : behind(flow, sum.other, sum.at, part);
}

Objects MemoryNames::behind_load(ValueFlow& flow, const Operand& memory, std::size_t point, const ObjectPart& part) {
  const auto address = flow.address_of(memory, point);
  if (address && (source_.is_import(*address) || (memory.segment != no_register && address == flow.thread_pointer()))) {
    const auto global = source_.image.word(*address);
    return global ? in_global(*global, flow, point, part) : Objects();
  }
  return behind_all(of_load(flow, memory, point, memory.segment != no_register ? address : std::nullopt), part);
}

/// Unoptimised code keeps an iterator in a slot, which a container's `begin` or `find` filled.
Objects MemoryNames::behind_iterator(ValueFlow& flow, std::size_t call, const ObjectPart& part) {
  Location location{source_.image.architecture().arguments[0]};
  for (std::size_t point = call; location.reg != no_register && --questions_left_ > 0;) {
    const std::vector<Definition>& reaching = flow.definitions(location, point);
    if (reaching.size() != 1) break;
    if (reaching[0].kind == Kind::slot_address)
      return behind_definitions(flow, {.slot = reaching[0].offset}, call, part);
    if (reaching[0].kind != Kind::copy) break;
    location = reaching[0].from;
    point = reaching[0].at;
  }
  return {};
}

Objects MemoryNames::behind_result(ValueFlow& flow, std::size_t call, const ObjectPart& part) {
  const CalledFunction called = source_.called_at(flow, call);
  if (called.result == nullptr) return {};
  const bool is_library = is_library_name(called.name);
  const std::string_view function = standard_name(called.name);
  if (function == "move" || function == "forward" || function == "addressof" || function == "__addressof")
    return behind(flow, {source_.image.architecture().arguments[0]}, call, part);
  const bool gives_iterator = contains(called.result->class_name(), "iterator");
  const auto object =
      is_accessor(called.name) || (is_library && gives_iterator) ? called_object(flow, call) : std::nullopt;
  if (object && object->container != nullptr) {
    const DebugType* element = gives_iterator ? element_type(*object->container) : &called.result->target();
    if (element == nullptr || element->size() == 0) return {};
    const bool is_indexed = part.stride % element->size() == 0;
    return parts_of(element_of(*object, *element), {part.offset, is_indexed ? 0 : part.stride, part.size});
  }
  const bool is_of_iterator =
      is_accessor(called.name) && contains(called.name.substr(0, called.name.find('<')), "iterator");
  Objects found = is_of_iterator ? behind_iterator(flow, call, part) : Objects();
  NamedObject result{.expression = is_library ? "..." : called.name + "()"};
  if (object && !is_of_iterator) result = *object;
  result.type = called.result;
  // A smart pointer is a pointer to the reader, even where it gives a reference.
  if (object && called.result->kind() == DebugType::Kind::reference) result.expression = "(*" + result.expression + ")";
  improve(found, parts_behind(result, part));
  return found;
}

}  // namespace inquest
