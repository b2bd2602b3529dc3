#pragma once

// What symbols and debug information say about one point in a frame's code.

#include "code/value_flow.h"
#include "diagnose/origin/named_object.h"
#include "signature/runtime_frames.h"
#include "values/stack_values.h"

namespace inquest {

/// A variable, and how far into it a register or a slot lies.
struct HeldVariable {
  const DebugVariable* variable = nullptr;
  std::int64_t offset = 0;
  /// The variable is the location's value plus this.
  std::int64_t added = 0;
  /// The whole variable is in the frame's memory.
  bool is_in_memory = false;
  /// 0 for a variable of the function itself, 1 for one of a function that is inlined in that, and so on.
  std::size_t depth = 0;
  bool is_in_library = false;

  NamedObject object() const {
    return {.type = variable->type, .expression = variable->name, .name = variable->name, .is_local = true};
  }
};

struct CalledFunction {
  /// Without parameters; empty if it is not known.
  std::string name;
  const DebugType* result = nullptr;
  bool is_library = false;
};

class SourceView {
 public:
  SourceView(ProcessImage& process_image, const RuntimeFrames& runtime) : image(process_image), runtime_(runtime) {}

  ProcessImage& image;

  const CodeScope* scope(const ValueFlow& flow, std::size_t point) const {
    return scope_at(image, flow.graph[point].address);
  }
  /// The frames at the point, innermost first. There is one for each function of `scope`.
  std::vector<Frame> frames(const ValueFlow& flow, std::size_t point) const;
  /// Whether the frame is a runtime's or a C++ library's.
  bool is_library(const Frame& frame) const;
  /// The program's own function at the point, or else the one that called it.
  Frame own_frame(ValueFlow& flow, std::size_t point) const;
  /// For a load: the innermost function that has a name for its pointer. A compiler may count the load of an argument
  /// as part of the inlined function that it is for.
  Frame reading_frame(ValueFlow& flow, const Definition& load) const;
  /// The variables that are in the location, or that the slot is part of; those of the outermost function first.
  std::vector<HeldVariable> variables_in(ValueFlow& flow, Location location, std::size_t point) const;
  /// The pointer variables that hold this address where the frame, or one of its nearest callers, stands.
  std::vector<NamedObject> pointers_to(Address address, const ValueFlow& flow) const;
  /// The function that the call at the point called.
  CalledFunction called_at(ValueFlow& flow, std::size_t point) const;
  /// The global or thread-local variable at an address, and the offset into it. Without DWARF its type is null,
  /// and its kind is `member` if it is larger than a pointer.
  std::optional<std::pair<NamedObject, std::int64_t>> global_at(Address address, ValueFlow& flow,
                                                                std::size_t point) const;
  /// Whether the address is a slot of a global offset table.
  bool is_import(Address address) const;

 private:
  std::optional<std::int64_t> slot_of(ValueFlow& flow, std::size_t point, const LocationPiece& piece) const;
  std::optional<std::pair<NamedObject, std::int64_t>> thread_local_at(Address address, ValueFlow& flow,
                                                                      std::size_t point) const;

  const RuntimeFrames& runtime_;
};

}  // namespace inquest
