#include "runtime/waiting/mpi_arguments.h"

#include <fmt/core.h>
#include <algorithm>

#include "base/text.h"
#include "code/call_arguments.h"
#include "code/constant_texts.h"
#include "signature/function_name.h"
#include "unwind/symbolize.h"

namespace inquest {
namespace {

constexpr std::size_t max_name_size = 128, max_communicator_size = 1024;

std::string name_at(ProcessImage& image, Address address) {
  std::string name = image.text(address, max_name_size).value_or("");
  return is_printable(name) ? name : "";
}

/// An ompi_communicator_t holds its name up to Open MPI 4, and points at it since. The world's shows where.
std::string open_mpi_name(ProcessImage& image, Address world, Address communicator) {
  if (image.peek_word(communicator) != image.peek_word(world)) return {};
  for (std::uint64_t offset = 0; offset < max_communicator_size; offset += 4) {
    if (image.holds(world + offset, world_communicator)) return name_at(image, communicator + offset);
    if (image.holds(image.peek_word(world + offset).value_or(0), world_communicator))
      return name_at(image, image.peek_word(communicator + offset).value_or(0));
  }
  return hex(communicator);
}

/// An MPIR_Comm starts with its handle, and holds its name. The world's lies in the library's data, and shows where.
std::optional<std::uint64_t> offset_of_mpich_name(ProcessImage& image, const Module& library, std::uint32_t world) {
  constexpr std::uint64_t max_searched = 64 << 20;
  for (const Mapping& mapping : image.process().mappings) {
    if (!mapping.allows(may_write) || mapping.start < library.start || mapping.start > library.end) continue;
    const Bytes data = image.peek_up_to(mapping.start, std::min(mapping.size(), max_searched));
    for (std::size_t at = 0; (at = as_text(data).find(world_communicator, at + 1)) != std::string_view::npos;) {
      for (std::uint64_t offset = at % 8; offset < std::min(at, max_communicator_size); offset += 8) {
        if (image.value<std::uint32_t>(mapping.start + at - offset) == world) return offset;
      }
    }
  }
  return std::nullopt;
}

/// The bits of a handle are in MPICH's src/include/mpir_objects.h.
std::string mpich_name(ProcessImage& image, const RawStack& stack, std::size_t callee, std::uint32_t handle) {
  constexpr std::uint32_t world = 0x44000000, kind_bits = 0x3c000000;
  if (handle == world) return std::string(world_communicator);
  if ((handle & kind_bits) != (world & kind_bits) || handle >> 30 == 0) return {};
  const Module* library = image.module_at(Unwinder(image).place(stack.frames[callee]));
  const auto offset = library != nullptr ? offset_of_mpich_name(image, *library, world) : std::nullopt;
  for (const Address word : offset ? words_of_frames(image, stack, 0, callee + 1) : std::vector<Address>()) {
    // A copy of the handle on the stack is not followed by a name.
    const bool is_object = image.value<std::uint32_t>(word) == handle &&
                           image.mapping_at(word) != image.mapping_at(Unwinder(image).sp(stack.frames[0]));
    if (std::string name = is_object ? name_at(image, word + offset.value_or(0)) : ""; !name.empty()) return name;
  }
  return "communicator " + hex(handle);
}

/// The program has its own copy of the variable, if it refers to it.
std::optional<Address> open_mpi_world(ProcessImage& image) {
  for (const bool in_program : {true, false}) {
    for (const Module& module : image.process().modules) {
      if (in_program ? !module.is_program : !base_name(module.path).starts_with("libmpi")) continue;
      if (const auto world = image.symbol_in(module, "ompi_mpi_comm_world")) return world;
    }
  }
  return std::nullopt;
}

}  // namespace

void read_mpi_arguments(ProcessImage& image, const ParkedThread& thread, const ParallelCall& call, Wait& wait) {
  if (call.name == "MPI_Finalize" || call.name.starts_with("MPI_Init")) wait.name = world_communicator;
  const std::vector<Frame>& frames = *thread.frames;
  // A Fortran binding takes pointers, and calls the C function.
  const auto function = std::find_if(frames.rbegin(), frames.rend(), [&](const Frame& frame) {
    const std::string name = bare_name(frame.function);
    return !frame.inlined && (name == call.name || name == "P" + call.name);
  });
  if (function == frames.rend() || call.communicator < 0) return;
  const RawStack stack = thread.own_stack(image);
  const std::size_t callee = machine_frame_index(frames, frames.rend() - function - 1);
  if (callee >= stack.frames.size()) return;
  const auto argument = [&](int index, unsigned size) { return call_argument(image, stack, callee, index, size); };
  // Any source and any tag are negative.
  const auto number = [&](int index) {
    const auto value = argument(index, 4);
    return value <= std::uint64_t{INT32_MAX} ? std::optional<std::int64_t>(value) : std::nullopt;
  };
  if (call.peer >= 0) {
    wait.peer = number(call.peer);
    wait.tag = number(call.peer + 1);
  }
  const auto world = open_mpi_world(image);
  const auto communicator = argument(call.communicator, world ? image.architecture().pointer_size : 4);
  if (!communicator) return;
  wait.name = !world                  ? mpich_name(image, stack, callee, static_cast<std::uint32_t>(*communicator))
              : communicator == world ? std::string(world_communicator)
                                      : open_mpi_name(image, *world, *communicator);
}

}  // namespace inquest
