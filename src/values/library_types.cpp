#include "values/library_types.h"

#include <algorithm>

#include "base/text.h"
#include "binary/dwarf/declarations.h"

namespace inquest {
namespace {

std::optional<NestedMember> search(const DebugType& type, const std::function<bool(const DebugType::Member&)>& matches,
                                   int& steps_left) {
  for (const DebugType::Member& member : type.members()) {
    if (--steps_left < 0) break;
    if (matches(member)) return NestedMember{member.type, member.offset};
    if (const auto inner = search(*member.type, matches, steps_left))
      return NestedMember{inner->type, member.offset + inner->offset};
  }
  return std::nullopt;
}

std::string_view template_name(std::string_view name) {
  name = without_scope(name);
  return name.starts_with("operator") ? name : name.substr(0, name.find('<'));
}

}  // namespace

bool is_library_name(std::string_view name) {
  return name.starts_with("std::") || name.starts_with("__gnu_cxx::") || name.starts_with("boost::") ||
         name.starts_with("absl::");
}

std::string_view standard_name(std::string_view name) {
  return name.starts_with("std::") ? template_name(name) : "";
}

bool is_container(const DebugType& type) {
  const std::string name = to_lower(template_name(type.class_name()));
  constexpr std::array<std::string_view, 8> endings = {"vector", "array", "deque", "list",
                                                       "map",    "set",   "span",  "queue"};
  return is_library_name(type.class_name()) &&
         std::ranges::any_of(endings, [&](std::string_view ending) { return name.ends_with(ending); });
}

const DebugType* element_type(const DebugType& container) {
  for (const DebugType* argument : container.template_types()) {
    if (standard_name(argument->class_name()) != "allocator") continue;
    // gcc leaves out the arguments of std::allocator, but not those of its base class.
    std::vector<const DebugType*> held = argument->template_types();
    if (held.empty() && !argument->members().empty()) held = argument->members().front().type->template_types();
    return held.empty() ? nullptr : held.front();
  }
  return nullptr;
}

std::optional<NestedMember> find_member(const DebugType& type,
                                        const std::function<bool(const DebugType::Member&)>& matches) {
  int steps_left = 200;
  return search(type, matches, steps_left);
}

std::optional<NestedMember> find_member(const DebugType& type, std::initializer_list<std::string_view> names) {
  return find_member(type, [&](const DebugType::Member& member) { return std::ranges::count(names, member.name) > 0; });
}

}  // namespace inquest
