#pragma once

#include <cstdint>
#include <optional>

#include "dump/process_image.h"

namespace inquest {

/// Where one build of CPython keeps what a traceback needs. Each number is an offset in the struct named above it.
struct CPythonLayout {
  /// The 12 of 3.12.
  unsigned minor = 0;
  /// _PyRuntimeState, and PyInterpreterState.
  std::uint64_t first_interpreter = 0, next_interpreter = 0, first_thread = 0;
  /// PyThreadState. From 3.10 to 3.12 it points at a _PyCFrame, on the machine stack.
  std::uint64_t next_thread = 8, thread_interpreter = 16, pthread_id = 0, current_frame = 0, c_frame = 0;
  /// _PyCFrame.
  std::uint64_t c_frame_current = 0, c_frame_previous = 0;
  /// PyFrameObject up to 3.10, and then _PyInterpreterFrame. In 3.11 `frame_owner` is is_entry.
  std::uint64_t frame_previous = 0, frame_code = 0, frame_position = 0, frame_owner = 0, frame_locals = 72;
  /// PyCodeObject.
  std::uint64_t code_file = 0, code_name = 0, code_first_line = 0, code_lines = 0, code_instructions = 0;
  /// PyObject, PyBytesObject and PyASCIIObject.
  std::uint64_t object_type = 8, object_size = 16, bytes_data = 32, text_state = 32, text_data = 0;
  /// The bit of the state at which a string's `kind` starts.
  unsigned text_kind_bit = 2;
};

/// `runtime` is the address of _PyRuntime in `module`. Nothing for a version before 3.9 or after 3.14.
std::optional<CPythonLayout> cpython_layout(ProcessImage& image, const Module& module, Address runtime);

}  // namespace inquest
