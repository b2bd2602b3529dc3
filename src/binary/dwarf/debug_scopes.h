#pragma once

#include "binary/dwarf/debug_location.h"
#include "binary/dwarf/debug_type.h"
#include "binary/dwarf/declarations.h"
#include "binary/remembered.h"

namespace inquest {

/// An argument or a local variable, as it is at one address in the code.
struct DebugVariable {
  std::string name;
  const DebugType* type = nullptr;
  bool is_argument = false;
  /// The compiler made it, as it does `this` and `__func__`.
  bool is_artificial = false;
  /// It has one value wherever it is in scope.
  bool is_constant = false;
  /// Empty if its value is lost.
  std::vector<LocationPiece> pieces;
  /// The same for each copy of a variable that inlining made.
  const void* declaration = nullptr;
};

/// A function, or one inlined call.
struct DebugFunction {
  /// Tells one inlined call from another.
  const void* instance = nullptr;
  const DebugType* result = nullptr;
  /// The arguments in order, and then the locals, those of the innermost block first.
  std::vector<DebugVariable> variables;
};

/// What is in scope at one address in the code.
struct CodeScope {
  /// One for each frame that `Binary::describe` gives, in the same order. Empty if DWARF does not cover the address.
  std::vector<DebugFunction> functions;
  /// What DW_OP_fbreg is relative to.
  LocationPiece frame_base;
  Address entry = 0;
};

/// What the compiler recorded about one call (DWARF 5, section 3.4).
struct DebugCall {
  struct Argument {
    /// The operation by which the callee refers to it: DW_OP_entry_value or DW_OP_GNU_parameter_ref.
    DwarfOperation key;
    /// To be evaluated in the caller's frame.
    DwarfExpression value;
  };

  /// For a direct call.
  const DebugType* result = nullptr;
  /// For an indirect call.
  LocationPiece target;
  std::vector<Argument> arguments;
};

/// A global variable, and a place in it.
struct DebugGlobal {
  std::string name;
  const DebugType* type = nullptr;
  std::uint64_t offset = 0;
};

/// The variables and types of one file's DWARF. Addresses are those that it was linked for.
class DebugScopes {
 public:
  /// `size` is that of .debug_info. `dwarf` and `index` must outlive this object.
  DebugScopes(Dwarf* dwarf, DwarfIndex& index, std::uint64_t size, Declarations::FindCode find_code);

  const CodeScope& at(Address code);
  /// As the function of this name in dwarf_lines.h.
  SourceFrame last_line_outside(Address code, bool (*skips)(std::string_view file)) const;
  /// Null if the compiler recorded none.
  const DebugCall* call_returning_to(Address return_address);
  /// False only if the compiler has said that the function makes none.
  bool may_make_tail_calls(Address entry);

  // `code` is an address in code that uses the variable.
  /// The variable, or the piece of one, that starts at `start`.
  std::optional<DebugGlobal> global_starting_at(Address start, Address code);
  std::optional<DebugGlobal> thread_local_at(std::uint64_t offset_in_block, Address code);
  /// The type that the code's unit declares for another module's variable; null if it declares none.
  const DebugType* external_type(const std::string& name, Address code);

 private:
  struct CallSites {
    std::map<Address, Dwarf_Die> by_return_address;
    bool has_tail_call = false;
  };

  void add_variables(Dwarf_Die scope, Address code, std::vector<DebugVariable>& variables);
  static void add_calls(Dwarf_Die scope, int depth, CallSites& calls);
  const CallSites& calls_in(Dwarf_Die function);
  std::optional<DebugCall> read_call(Address return_address);
  DebugGlobal describe(const Declarations::Global& global);

  DwarfIndex& index_;
  Declarations declarations_;
  DebugTypes types_;
  Remembered<CodeScope> scopes_;
  Remembered<std::optional<DebugCall>> read_calls_;
  std::map<const void*, CallSites> calls_;
};

}  // namespace inquest
