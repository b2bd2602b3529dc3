#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string>

#include "model/process.h"

namespace inquest {

struct SocketPeer {
  /// "127.0.0.1:5432", or the socket's own inode if it has no address.
  std::string name;
  /// The socket at the other end, if that is on this host.
  std::optional<std::uint64_t> inode;
};

/// The TCP connections of a process's network namespace, by inode.
std::map<std::uint64_t, SocketPeer> tcp_peers(ThreadId pid);
/// The other end of a Unix socket in inquest's own network namespace.
std::optional<std::uint64_t> unix_peer(std::uint64_t inode);

}  // namespace inquest
