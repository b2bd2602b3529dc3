#pragma once

#include "diagnose/origin/bad_value.h"
#include "diagnose/origin/memory_names.h"

namespace inquest {

/// What the source calls one end of a trail.
struct NamedEnd {
  /// Its kind is empty if the end has no name. Its expression may then say what is known of it.
  NamedObject object;
  /// Where the value was read, set or received.
  Frame place;
  /// The address that was read, if the dump confirms it.
  std::optional<Address> address;
  /// The frame that the end is in, and the step of the trail at which it has this name.
  TrailStep step;
  bool is_from_runtime = false;
};

/// Names the ends of one bad value's trail.
class EndNames {
 public:
  EndNames(const SourceView& source, MemoryNames& memory, BadValue::Role role)
      : source_(source), memory_(memory), role_(role) {}

  NamedEnd name(const TrailEnd& end);
  /// The argument by which the trail came into the frame of `end.steps[index]`.
  NamedEnd argument_at(const TrailEnd& end, std::size_t index) const;
  /// For an instruction whose pointer the compiler knew to be null, and so left out.
  std::optional<NamedEnd> known_null(ValueFlow& flow, Address address) const;
  /// False if DWARF shows that no pointer can have reached the slot, which is then only near one that has been given
  /// away.
  bool may_be_written_indirectly(const TrailEnd& end) const;

 private:
  std::optional<NamedObject> choose(MemoryNames::Objects objects, const TrailEnd& end) const;
  NamedEnd name_load(const TrailEnd& end, NamedEnd named);
  NamedEnd name_result(const TrailEnd& end, NamedEnd named);
  NamedEnd name_constant(const TrailEnd& end, NamedEnd named) const;
  NamedEnd name_filled_slot(NamedEnd named, std::int64_t slot) const;
  Frame frame_that_passed(ValueFlow& flow, std::size_t point, std::uint64_t& constant) const;

  const SourceView& source_;
  MemoryNames& memory_;
  BadValue::Role role_;
};

}  // namespace inquest
