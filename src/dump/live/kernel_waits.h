#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "arch/process_view.h"
#include "dump/live/socket_peers.h"
#include "model/folded.h"

namespace inquest {

/// What the system call that a live thread sleeps in is for.
Activity activity_of_system_call(const Architecture& architecture, const Registers& registers);

/// Whether stopping the thread ended a write that was waiting for room, after a part had been written.
bool was_cut_short(const Architecture& architecture, const Registers& registers);

/// Finds the file, pipe, socket or child that a live thread sleeps on, and the processes that could wake it. It reads
/// the host's tables once, so make another for each sample.
class KernelWaits {
 public:
  std::optional<Wait> wait_of(ProcessView& view, const Thread& thread);

 private:
  struct OpenFile {
    ThreadId pid = 0;
    std::int64_t descriptor = 0;
  };

  std::optional<Wait> transfer(ThreadId pid, std::int64_t descriptor, bool is_write);
  std::optional<Wait> find_transfer(ThreadId pid, std::int64_t descriptor, bool is_write);
  const SocketPeer* tcp_peer(ThreadId pid, std::uint64_t inode);
  Wait child(ThreadId pid, std::int64_t wanted);
  static Wait file_lock(ThreadId pid, std::int64_t descriptor);
  void find_holders(const std::string& link, std::optional<bool> as_writers, Wait& wait);

  /// Every process's pipes and sockets, by the text of their links.
  std::optional<std::multimap<std::string, OpenFile>> open_files_;
  std::map<std::string, std::map<std::uint64_t, SocketPeer>> tcp_by_namespace_;
  std::optional<std::multimap<ThreadId, ThreadId>> children_;
  std::map<std::tuple<ThreadId, std::int64_t, bool>, std::optional<Wait>> transfers_;
};

}  // namespace inquest
