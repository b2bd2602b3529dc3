#pragma once

// The types of the C++ libraries. Their members mean nothing to the reader, so values and origins look through them.

#include "binary/dwarf/debug_type.h"

namespace inquest {

/// Whether a class or a function is the standard library's, Boost's or Abseil's.
bool is_library_name(std::string_view name);

/// "vector" for a standard class or function such as std::__1::vector<int>; else empty.
std::string_view standard_name(std::string_view name);

/// Whether a library class holds any number of elements, rather than one value or one pointer.
bool is_container(const DebugType& type);

/// What a standard container holds; null if that is not known.
const DebugType* element_type(const DebugType& container);

/// A member, and its offset from the start of the outermost class.
struct NestedMember {
  const DebugType* type = nullptr;
  std::uint64_t offset = 0;
};

/// The first member that matches, at any depth.
std::optional<NestedMember> find_member(const DebugType& type,
                                        const std::function<bool(const DebugType::Member&)>& matches);
std::optional<NestedMember> find_member(const DebugType& type, std::initializer_list<std::string_view> names);

}  // namespace inquest
