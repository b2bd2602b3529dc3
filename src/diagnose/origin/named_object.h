#pragma once

// Names the part of a typed object that lies at an offset.

#include "binary/dwarf/debug_type.h"
#include "model/case.h"

namespace inquest {

/// An object of the program, and what the source calls it.
struct NamedObject {
  const DebugType* type = nullptr;
  std::string expression;
  /// As in an Origin. The kind is empty for a local variable, and for an object that is known only by a pointer to it.
  std::string_view kind;
  std::string name;
  /// The name is that of a local variable, so one that is found further back says more.
  bool is_local = false;
  /// Set if the object is known by a pointer to it: that pointer's expression.
  std::string pointer;
  /// It is a hidden part of the library object that has this name, such as the pointer in a std::unique_ptr.
  bool is_hidden = false;
  /// Set if it is a hidden part of a container.
  const DebugType* container = nullptr;
  bool is_vtable_pointer = false;
  /// For a member: the class that declares it, and how far into that it lies.
  std::string owner;
  std::uint64_t offset_in_owner = 0;
  /// For an anonymous struct or union: what its members' names start with.
  std::string member_prefix;
};

/// What an instruction reads, relative to an address.
struct ObjectPart {
  std::int64_t offset = 0;
  /// An unknown multiple of this is added to the offset; 0 if nothing is.
  std::uint64_t stride = 0;
  /// 0 stands for a whole library object, such as the one that a member function is called on.
  std::uint64_t size = 0;
  /// What it is known to have held.
  std::optional<std::uint64_t> value;
};

/// The scalars that the part can be; several in a union, and none if the type has nothing of that size there.
std::vector<NamedObject> parts_of(const NamedObject& object, ObjectPart part);
/// The same for the object, or the array, that a pointer points to.
std::vector<NamedObject> parts_behind(const NamedObject& pointer, ObjectPart part);
/// An element of an array or a container.
NamedObject element_of(const NamedObject& array, const DebugType& type);

}  // namespace inquest
