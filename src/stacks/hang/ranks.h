#pragma once

#include "stacks/hang/wait_graph.h"

namespace inquest {

/// One rank, and where it is.
struct RankState {
  ThreadAt thread;
  /// That thread's wait, and its row.
  std::optional<std::size_t> node;
  const ThreadRow* row = nullptr;
  bool is_in_call = false;

  bool is_frozen() const { return row != nullptr && (row->state == 'T' || row->state == 'D'); }
};

/// The job's ranks in order. Where processes have no rank numbers, those that are in a call between ranks count.
std::vector<RankState> states_of_ranks(const WaitGraph& graph);
RollCall call_the_roll(const WaitGraph& graph, const std::vector<RankState>& ranks);
/// "3 ranks in MPI_Allreduce, 3 in MPI_Barrier"; empty if no rank is in such a call.
std::string summarise_ranks(const WaitGraph& graph, const std::vector<RankState>& ranks, const RollCall& roll);

}  // namespace inquest
