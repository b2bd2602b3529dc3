#include "signature/parallel_calls.h"

#include <algorithm>
#include <array>

#include "base/text.h"
#include "signature/function_name.h"
#include "signature/runtime_frames.h"
#include "signature/wait_functions.h"

namespace inquest {
namespace {

using enum Wait::Kind;

struct MpiCalls {
  Wait::Kind kind;
  int peer;
  int communicator;
  std::string_view names;
};

constexpr auto mpi_calls = std::to_array<MpiCalls>({
    {send, 3, 5, "Send Ssend Rsend Bsend"},
    {receive, 3, 5, "Recv"},
    {receive, 0, 2, "Probe Mprobe"},
    {collective, -1, 0, "Barrier Comm_dup Comm_split Comm_split_type Comm_create Cart_create File_open"},
    {collective, -1, 4, "Bcast Win_create"},
    {collective, -1, 5, "Allreduce Reduce_scatter Reduce_scatter_block Scan Exscan"},
    {collective, -1, 6, "Reduce Allgather Alltoall"},
    {collective, -1, 7, "Gather Scatter Allgatherv"},
    {collective, -1, 8, "Gatherv Scatterv Alltoallv Alltoallw"},
    {collective, -1, -1, "Init Init_thread Finalize Win_fence Win_free File_close File_*_all Neighbor_*"},
    {requests, -1, -1, "Wait* Test* Iprobe Improbe Mrecv Sendrecv* Win_*"},
});

/// "Barrier" for PMPI_Barrier, and for Fortran's mpi_barrier_ and mpi_barrier_f08_; otherwise empty.
std::string mpi_call_named(std::string_view function) {
  std::string name = to_lower(function.substr(function.starts_with('P') || function.starts_with('p') ? 1 : 0));
  const bool is_binding = contains(function, "MPI_") || name.ends_with('_');
  if (!name.starts_with("mpi_") || !is_binding || name.size() < 6 || contains(name, "::")) return {};
  name.erase(std::min(name.find("_f08"), name.find_last_not_of('_') + 1));
  return name.size() > 4 ? static_cast<char>(std::toupper(name[4])) + name.substr(5) : "";
}

std::optional<ParallelCall> torch_call(std::string_view name) {
  const std::string full = "torch.distributed." + std::string(name);
  if (name == "send" || name == "recv") return ParallelCall{full, name == "send" ? send : receive};
  const bool is_collective = matches_any(
      "all_* barrier monitored_barrier broadcast* gather* scatter* reduce* init_process_group new_group", name);
  return is_collective ? std::optional(ParallelCall{full, collective}) : std::nullopt;
}

}  // namespace

std::optional<ParallelCall> parallel_call_of(const Frame& frame, std::string_view name) {
  if (frame.is_interpreted()) return frame.file.ends_with("distributed_c10d.py") ? torch_call(name) : std::nullopt;
  if (name.starts_with("c10d::") || name.starts_with("nccl") || name.starts_with("cu")) {
    // A thread that waits for a GPU may be waiting for a collective that runs on it.
    const bool waits = matches_any(
        "c10d::*Work*::wait c10d::*Work*::synchronize* c10d::Reducer::finalize_backward ncclGroupEnd ncclCommInit* "
        "ncclAll* ncclBroadcast ncclReduce* cu*StreamSynchronize* cudaDeviceSynchronize cuCtxSynchronize* "
        "cu*EventSynchronize",
        name);
    return waits ? std::optional(ParallelCall{std::string(name), requests}) : std::nullopt;
  }
  // Open MPI's MPI_Finalize leaves by a tail call.
  const std::string call = name == "ompi_mpi_finalize" ? "Finalize" : mpi_call_named(name);
  if (call.empty()) return std::nullopt;
  const auto* known =
      std::ranges::find_if(mpi_calls, [&](const MpiCalls& one) { return matches_any(one.names, call); });
  if (known == mpi_calls.end()) return ParallelCall{"MPI_" + call};
  return ParallelCall{"MPI_" + call, known->kind, known->peer, known->communicator};
}

bool is_waiting_library(const Frame& frame) {
  constexpr auto modules = std::to_array<std::string_view>(
      {"libgomp", "libomp", "libiomp", "libtbb", "libabsl", "libmpi", "libopen-pal", "libucp", "libucs", "libuct",
       "libtorch", "libc10", "libnccl", "libcuda", "libgfortran", "libpython", "libjvm"});
  constexpr auto scopes = std::to_array<std::string_view>(
      {"absl::", "AbslInternal", "tbb::", "<std::", "core::", "<core::", "<alloc::", "parking_lot", "boost::", "sem_"});
  const auto starts = [](std::string_view text) {
    return [text](std::string_view start) { return text.starts_with(start); };
  };
  if (frame.is_interpreted())
    return frame.file.starts_with("<frozen") || contains(frame.file, "/lib/python") ||
           contains(frame.file, "-packages/");
  const std::string name = bare_name(frame.function);
  return std::ranges::any_of(modules, starts(frame.module)) || std::ranges::any_of(scopes, starts(name)) ||
         RuntimeFrames::built_in().matches(frame);
}

}  // namespace inquest
