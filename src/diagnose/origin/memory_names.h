#pragma once

#include <set>

#include "diagnose/origin/source_view.h"

namespace inquest {

/// Names the memory that an instruction reads. It follows the address backward until DWARF gives it a type.
class MemoryNames {
 public:
  /// Several objects are the members of a union, any of which it may be. None means that it has no known name.
  using Objects = std::vector<NamedObject>;

  explicit MemoryNames(const SourceView& source) : source_(source) {}

  /// `address` is what the operand named, if the dump confirms that, and `value` is what it read.
  Objects of_load(ValueFlow& flow, const Operand& memory, std::size_t point, std::optional<Address> address = {},
                  std::optional<std::uint64_t> value = {});
  /// The part of a local variable that a slot is.
  Objects of_slot(ValueFlow& flow, std::int64_t slot, std::size_t point, ObjectPart part);
  /// The smart pointer or the container whose member function the call at the point is.
  std::optional<NamedObject> called_object(ValueFlow& flow, std::size_t point);
  /// For a copy or a load.
  bool is_pointer(ValueFlow& flow, const Definition& source);

 private:
  Objects behind(ValueFlow& flow, Location pointer, std::size_t point, ObjectPart part);
  Objects behind_address(Address base, const ValueFlow& flow, const ObjectPart& part) const;
  Objects behind_variables(const std::vector<HeldVariable>& variables, bool in_library, const ObjectPart& part) const;
  Objects behind_definitions(ValueFlow& flow, Location pointer, std::size_t point, ObjectPart part);
  Objects behind_definition(ValueFlow& flow, const Definition& definition, ObjectPart part);
  bool is_ruled_out(ValueFlow& flow, const Definition& definition, const ObjectPart& part) const;
  Objects behind_sum(ValueFlow& flow, const Definition& sum, ObjectPart part);
  Objects behind_load(ValueFlow& flow, const Operand& memory, std::size_t point, const ObjectPart& part);
  Objects behind_result(ValueFlow& flow, std::size_t call, const ObjectPart& part);
  Objects behind_iterator(ValueFlow& flow, std::size_t call, const ObjectPart& part);
  Objects in_global(Address address, ValueFlow& flow, std::size_t point, ObjectPart part) const;

  const SourceView& source_;
  std::set<std::tuple<const ValueFlow*, Location, std::size_t>> in_progress_;
  int questions_left_ = 600;
};

/// Whether a library function only returns what its object holds or points to, as `operator->` and `front` do.
bool is_accessor(std::string_view function);

}  // namespace inquest
