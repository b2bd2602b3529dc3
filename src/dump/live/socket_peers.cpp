#include "dump/live/socket_peers.h"

#include <arpa/inet.h>
#include <fmt/core.h>
#include <linux/netlink.h>
#include <linux/sock_diag.h>
#include <linux/unix_diag.h>
#include <sys/socket.h>
#include <array>
#include <cstring>

#include "base/file.h"
#include "base/text.h"
#include "dump/live/proc.h"

namespace inquest {
namespace {

/// /proc/net/tcp prints an address as 32-bit words in the CPU's byte order.
std::string endpoint_in_words(std::string_view endpoint) {
  const std::string_view digits = endpoint.substr(0, endpoint.find(':'));
  std::array<std::uint32_t, 4> words{};
  for (std::size_t i = 0; i < words.size() && 8 * i < digits.size(); ++i)
    words.at(i) = static_cast<std::uint32_t>(parse_hex(digits.substr(8 * i, 8)).value_or(0));
  std::array<char, INET6_ADDRSTRLEN> text{};
  const bool is_v6 = digits.size() > 8;
  inet_ntop(is_v6 ? AF_INET6 : AF_INET, words.data(), text.data(), text.size());
  std::string_view host = text.data();
  // One end of a connection may see an IPv4 address in this form, and the other not.
  if (host.starts_with("::ffff:")) host.remove_prefix(7);
  return fmt::format("{}:{}", contains(host, ":") ? fmt::format("[{}]", host) : host,
                     parse_hex(endpoint.substr(endpoint.find(':') + 1)).value_or(0));
}

}  // namespace

std::map<std::uint64_t, SocketPeer> tcp_peers(ThreadId pid) {
  constexpr std::size_t local = 1, remote = 2, inode = 9;
  std::map<std::pair<std::string, std::string>, std::uint64_t> by_ends;
  const std::string table = read_proc(pid, "net/tcp") + read_proc(pid, "net/tcp6");
  for (const std::string_view line : split(table, '\n')) {
    const std::vector<std::string_view> words = split_words(line);
    if (const auto number = words.size() > inode ? parse_integer(words[inode]) : std::nullopt; number > 0)
      by_ends[{endpoint_in_words(words[local]), endpoint_in_words(words[remote])}] = number.value_or(0);
  }
  std::map<std::uint64_t, SocketPeer> peers;
  for (const auto& [ends, own] : by_ends) {
    const auto other = by_ends.find({ends.second, ends.first});
    peers[own] = {ends.second, other != by_ends.end() ? std::optional(other->second) : std::nullopt};
  }
  return peers;
}

/// See sock_diag(7).
std::optional<std::uint64_t> unix_peer(std::uint64_t inode) {
  const File kernel(socket(AF_NETLINK, SOCK_DGRAM | SOCK_CLOEXEC, NETLINK_SOCK_DIAG));
  struct {
    nlmsghdr header;
    unix_diag_req request;
  } question{};
  question.header = {.nlmsg_len = sizeof question, .nlmsg_type = SOCK_DIAG_BY_FAMILY, .nlmsg_flags = NLM_F_REQUEST};
  question.request = {.sdiag_family = AF_UNIX,
                      .udiag_states = UINT32_MAX,
                      .udiag_ino = static_cast<std::uint32_t>(inode),
                      .udiag_show = UDIAG_SHOW_PEER,
                      .udiag_cookie = {UINT32_MAX, UINT32_MAX}};
  struct {
    nlmsghdr header;
    unix_diag_msg socket;
    nlattr attribute;
    std::uint32_t peer;
  } answer{};
  const bool has_peer = send(kernel.descriptor(), &question, sizeof question, 0) > 0 &&
                        recv(kernel.descriptor(), &answer, sizeof answer, MSG_DONTWAIT) == sizeof answer &&
                        answer.header.nlmsg_type == SOCK_DIAG_BY_FAMILY && answer.attribute.nla_type == UNIX_DIAG_PEER;
  return has_peer && answer.peer != 0 ? std::optional<std::uint64_t>(answer.peer) : std::nullopt;
}

}  // namespace inquest
