#include "values/stack_variables.h"

#include "base/short_name.h"
#include "unwind/symbolize.h"

namespace inquest {
namespace {

/// The name of a template's instance can run to kilobytes.
std::string shortened(const std::string& name) {
  constexpr std::size_t max_size = 300;
  return short_name(name, max_size);
}

}  // namespace

std::size_t read_variables(StackValues& values, ValuePrinter& printer, std::vector<Frame>& frames) {
  std::size_t size = 0;
  std::size_t level = 0;
  const std::size_t count = std::min(frames.size(), max_frames_with_variables);
  for (std::size_t index = 0; index < count; ++index) {
    Frame& frame = frames[index];
    if (frame.is_interpreted()) continue;
    // As in gdb, the C library's frames that call main are of no interest.
    if (frame.function.starts_with("__libc_start_")) break;
    const std::size_t machine_frame = machine_frame_index(frames, index);
    const CodeScope* scope = frame.function.empty() ? nullptr : values.scope_of(machine_frame);
    const std::size_t own_level = std::exchange(level, frame.inlined ? level + 1 : 0);
    if (scope == nullptr || own_level >= scope->functions.size()) continue;
    for (const DebugVariable& variable : scope->functions[own_level].variables) {
      if (variable.is_artificial && !variable.is_argument) continue;
      const Datum datum = values.locate(machine_frame, variable, frame.inlined);
      const Variable& read = frame.variables.emplace_back(Variable{shortened(variable.name), variable.is_argument,
                                                                   shortened(variable.type->name()),
                                                                   printer.text(datum), printer.target_text(datum)});
      size += read.name.size() + read.type.size() + read.value.value_or("").size() + read.points_to.size();
      if (size > max_variables_size) {
        frame.variables.clear();
        return index;
      }
    }
  }
  return count;
}

}  // namespace inquest
