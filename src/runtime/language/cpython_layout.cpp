// The structs are in CPython's Include/internal/pycore_runtime.h, pycore_interp.h and pycore_frame.h, and in
// Include/cpython/pystate.h, code.h and unicodeobject.h. These offsets are for 64 bits.

#include "runtime/language/cpython_layout.h"

#include <array>

namespace inquest {
namespace {

constexpr CPythonLayout python_3_9{.minor = 9,
                                   .first_interpreter = 32,
                                   .first_thread = 8,
                                   .pthread_id = 176,
                                   .current_frame = 24,
                                   .frame_previous = 24,
                                   .frame_code = 32,
                                   .frame_position = 104,
                                   .frame_locals = 360,
                                   .code_file = 104,
                                   .code_name = 112,
                                   .code_first_line = 40,
                                   .code_lines = 120,
                                   .text_data = 48};

constexpr CPythonLayout python_3_10{.minor = 10,
                                    .first_interpreter = 32,
                                    .first_thread = 8,
                                    .pthread_id = 176,
                                    .current_frame = 24,
                                    .c_frame = 48,
                                    .c_frame_previous = 8,
                                    .frame_previous = 24,
                                    .frame_code = 32,
                                    .frame_position = 96,
                                    .frame_locals = 352,
                                    .code_file = 104,
                                    .code_name = 112,
                                    .code_first_line = 40,
                                    .code_lines = 120,
                                    .text_data = 48};

constexpr CPythonLayout python_3_11{.minor = 11,
                                    .first_interpreter = 40,
                                    .first_thread = 16,
                                    .pthread_id = 152,
                                    .c_frame = 56,
                                    .c_frame_current = 8,
                                    .c_frame_previous = 16,
                                    .frame_previous = 48,
                                    .frame_code = 32,
                                    .frame_position = 56,
                                    .frame_owner = 68,
                                    .code_file = 112,
                                    .code_name = 120,
                                    .code_first_line = 72,
                                    .code_lines = 136,
                                    .code_instructions = 184,
                                    .text_data = 48};

constexpr CPythonLayout python_3_12{.minor = 12,
                                    .first_interpreter = 40,
                                    .first_thread = 72,
                                    .pthread_id = 136,
                                    .c_frame = 56,
                                    .c_frame_previous = 8,
                                    .frame_previous = 8,
                                    .frame_position = 56,
                                    .frame_owner = 70,
                                    .code_file = 112,
                                    .code_name = 120,
                                    .code_first_line = 68,
                                    .code_lines = 136,
                                    .code_instructions = 192,
                                    .text_data = 40};

/// Since 3.13 _PyRuntime starts with _Py_DebugOffsets (pycore_debug_offsets.h), in which the interpreter lists its own
/// offsets. That covers every patch release, and builds without the GIL.
std::optional<CPythonLayout> described_layout(ProcessImage& image, Address runtime, unsigned minor) {
  const auto words = image.value<std::array<std::uint64_t, 96>>(runtime);
  if (!words || !image.holds(runtime, "xdebugpy")) return std::nullopt;
  // Where each part of the list starts. 3.14 lengthened several.
  const bool is_3_13 = minor == 13;
  const std::size_t interpreter = 6, thread = is_3_13 ? 19 : 22, frame = thread + 9, code = frame + (is_3_13 ? 6 : 8),
                    object = code + (is_3_13 ? 10 : 11), bytes = object + (is_3_13 ? 20 : 24), text = bytes + 3;
  const auto& at = *words;
  return CPythonLayout{.minor = minor,
                       .first_interpreter = at[5],
                       .next_interpreter = at[interpreter + 2],
                       .first_thread = at[interpreter + 3],
                       .next_thread = at[thread + 2],
                       .thread_interpreter = at[thread + 3],
                       .pthread_id = at[thread + 5],
                       .current_frame = at[thread + 4],
                       .frame_previous = at[frame + 1],
                       .frame_code = at[frame + 2],
                       .frame_position = at[frame + 3],
                       .frame_owner = at[frame + 5],
                       .frame_locals = at[frame + 4],
                       .code_file = at[code + 1],
                       .code_name = at[code + 2],
                       .code_first_line = at[code + 5],
                       .code_lines = at[code + 4],
                       .code_instructions = at[code + 9],
                       .object_type = at[object + 1],
                       .object_size = at[bytes + 1],
                       .bytes_data = at[bytes + 2],
                       .text_state = at[text + 1],
                       .text_data = at[text + 3],
                       // Without the GIL, 3.14 gives `interned` a whole byte.
                       .text_kind_bit = !is_3_13 && at[2] != 0 ? 8U : 2U};
}

}  // namespace

std::optional<CPythonLayout> cpython_layout(ProcessImage& image, const Module& module, Address runtime) {
  if (image.architecture().pointer_size != 8) return std::nullopt;
  // Py_Version came with 3.11. Each earlier version is known by a function that it was the first to export.
  const auto version = image.symbol_in(module, "Py_Version");
  if (!version && image.symbol_in(module, "Py_NewRef")) return python_3_10;
  if (!version) return image.symbol_in(module, "PyFrame_GetBack") ? std::optional(python_3_9) : std::nullopt;
  const unsigned minor = image.value<std::uint32_t>(*version).value_or(0) >> 16 & 0xff;
  if (minor == 11 || minor == 12) return minor == 11 ? python_3_11 : python_3_12;
  return minor == 13 || minor == 14 ? described_layout(image, runtime, minor) : std::nullopt;
}

}  // namespace inquest
