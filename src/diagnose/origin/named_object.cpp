#include "diagnose/origin/named_object.h"

#include <algorithm>

#include "base/text.h"
#include "values/library_types.h"

namespace inquest {
namespace {

using Kind = DebugType::Kind;

/// The same place in whichever element of this size it falls in.
ObjectPart within_element(ObjectPart part, std::uint64_t element_size) {
  const auto size = static_cast<std::int64_t>(element_size);
  part.offset = (part.offset % size + size) % size;
  if (part.stride % element_size == 0) part.stride = 0;
  return part;
}

/// C code declares an array of no or one element at the end of a struct, and allocates more.
bool is_open_ended(const DebugType& owner, const DebugType::Member& member) {
  return owner.kind() == Kind::structure && &member == &owner.members().back() && member.type->kind() == Kind::array &&
         member.type->count() <= 1;
}

NamedObject member_of(const NamedObject& object, const DebugType::Member& member) {
  const std::string& owner = object.type->class_name();
  NamedObject inner = object;
  inner.type = member.type;
  inner.offset_in_owner += member.offset;
  inner.is_vtable_pointer = member.is_vtable_pointer();
  if (member.name.empty() && !owner.empty() && !is_library_name(owner)) {
    inner.member_prefix = owner + "::";
    inner.owner = owner;
    inner.offset_in_owner = member.offset;
  }
  if (is_library_name(owner)) inner.is_hidden = true;
  if (member.name.empty() || inner.is_vtable_pointer) return inner;
  // gcc puts two underscores before what a lambda captures.
  const bool is_captured = owner.empty() && object.pointer == "this";
  const std::string name = is_captured && member.name.starts_with("__") ? member.name.substr(2) : member.name;
  const std::string access =
      is_captured ? name : (object.pointer.empty() ? object.expression + "." : object.pointer + "->") + name;
  if (is_library_name(owner) || (owner.empty() && object.is_hidden)) {
    if (standard_name(owner) == "pair") {
      inner.expression = access;
      inner.pointer.clear();
    }
    return inner;
  }
  NamedObject named{.type = member.type, .expression = access, .kind = origin_kinds::member};
  named.owner = owner.empty() ? object.owner : owner;
  named.offset_in_owner = owner.empty() ? inner.offset_in_owner : member.offset;
  // A struct without a name is known by the member or the variable that has it as its type.
  named.name = !owner.empty() ? owner + "::" + name
               : is_captured  ? "{lambda}::" + name
                              : (object.member_prefix.empty() ? object.name + "." : object.member_prefix) + name;
  return named;
}

class PartFinder {
 public:
  std::vector<NamedObject> found;

  void search(NamedObject object, ObjectPart part) {
    const DebugType& type = *object.type;
    if (--steps_left_ < 0) return;
    if (type.kind() == Kind::array) {
      const DebugType& element = type.target();
      if (element.size() == 0) return;
      // The code may be reading next_array[i - 1].
      if (part.stride != 0 && type.count() > 1 && part.offset / element.size() == type.count() - 1) return;
      const bool has_own_elements = !object.is_hidden || object.container != nullptr;
      if (has_own_elements) return search(element_of(object, element), within_element(part, element.size()));
    } else if (type.is_class()) {
      search_class(std::move(object), part);
    } else if (part.offset == 0 && part.stride == 0 && part.size == type.size()) {
      found.push_back(std::move(object));
    }
  }

 private:
  void search_class(NamedObject object, const ObjectPart& part) {
    const DebugType& type = *object.type;
    if (is_container(type) && object.container == nullptr) object.container = &type;
    if (part.size == 0 && part.offset == 0 && part.stride == 0 && is_library_name(type.class_name()) &&
        standard_name(type.class_name()) != "pair") {
      found.push_back(std::move(object));
      return;
    }
    for (const DebugType::Member& member : type.members()) {
      ObjectPart inner = part;
      inner.offset -= static_cast<std::int64_t>(member.offset);
      if (inner.offset < 0 || member.bit_size != 0) continue;
      if (static_cast<std::uint64_t>(inner.offset) < member.type->size() || is_open_ended(type, member))
        search(member_of(object, member), inner);
    }
  }

  int steps_left_ = 200;
};

/// The words of links before the value in a node of a standard container; nothing for another type.
std::optional<std::int64_t> links_in_node(const DebugType& type) {
  constexpr auto nodes = std::to_array<std::pair<std::string_view, std::int64_t>>({{"_Rb_tree_node", 4},
                                                                                   {"_List_node", 2},
                                                                                   {"_Hash_node", 1},
                                                                                   {"_Fwd_list_node", 1},
                                                                                   {"__tree_node", 4},
                                                                                   {"__tree_end_node", 4},
                                                                                   {"__list_node", 2},
                                                                                   {"__hash_node", 2}});
  for (const auto& [name, words] : nodes) {
    if (standard_name(type.class_name()).starts_with(name)) return words;
  }
  return std::nullopt;
}

/// A container's own pointers lead to its elements, to its nodes, or to a table of either.
std::vector<NamedObject> parts_in_container(const NamedObject& pointer, const DebugType& container, ObjectPart part) {
  const DebugType& target = pointer.type->target();
  const DebugType* element = element_type(container);
  const auto links = links_in_node(target);
  if (links) {
    part.offset -= *links * static_cast<std::int64_t>(pointer.type->size());
    if (part.offset < 0) return {pointer};
    return element != nullptr ? parts_of(element_of(pointer, *element), part) : std::vector<NamedObject>();
  }
  const std::string_view name = standard_name(container.class_name());
  const bool is_table = name != "vector" && name != "span" && target.is_pointer() &&
                        (element == nullptr || element->name() != target.name());
  if (target.size() == 0) return {};
  NamedObject inner = is_table ? pointer : element_of(pointer, target);
  inner.type = &target;
  return parts_of(inner, within_element(part, target.size()));
}

}  // namespace

NamedObject element_of(const NamedObject& array, const DebugType& type) {
  const bool is_row = array.kind == origin_kinds::element;
  const std::string whole = array.expression.starts_with('*') ? "(" + array.expression + ")" : array.expression;
  return {.type = &type,
          .expression = whole + "[...]",
          .kind = origin_kinds::element,
          .name = array.name.empty() ? array.expression : array.name,
          .is_local = array.kind.empty() || (is_row && array.is_local)};
}

std::vector<NamedObject> parts_of(const NamedObject& object, ObjectPart part) {
  PartFinder finder;
  if (part.offset >= 0) finder.search(object, part);
  return std::move(finder.found);
}

std::vector<NamedObject> parts_behind(const NamedObject& pointer, ObjectPart part) {
  if (pointer.is_vtable_pointer) return {pointer};
  if (!pointer.type->is_pointer()) return {};
  if (pointer.container != nullptr) return parts_in_container(pointer, *pointer.container, part);
  const DebugType& target = pointer.type->target();
  const std::uint64_t size = target.size();
  if (size == 0) return {};
  // Past the end of a struct there may be the members of a derived one, so only an index shows that it is an array.
  const bool is_indexed = part.stride != 0 && part.stride % size == 0;
  if (is_indexed || (!target.is_class() && target.kind() != Kind::array && part.offset != 0))
    return parts_of(element_of(pointer, target), within_element(part, size));
  NamedObject object{.type = &target, .expression = pointer.expression, .name = pointer.name, .is_local = true};
  if (pointer.type->kind() == Kind::pointer) {
    object.pointer = pointer.expression.starts_with('*') ? "(" + pointer.expression + ")" : pointer.expression;
    object.expression = "*" + pointer.expression;
  }
  return parts_of(object, part);
}

}  // namespace inquest
