#include "collect/child.h"

#include <poll.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include <array>
#include <chrono>
#include <csignal>

#include "app/cases/batch.h"
#include "collect/privileges.h"

namespace inquest {
namespace {

constexpr std::size_t max_reply_size = 32 << 20;
constexpr std::size_t packet_size = 32 << 10;

/// The first byte of each packet from the child. The last four end its work.
enum Kind : char {
  open_request = 'o',
  part_of_reply = 'p',
  done = 'd',
  wrong_kind = 'w',
  not_begun = 'n',
  failed = 'f'
};

/// One byte, and room for a descriptor.
struct Answer {
  char byte = 0;
  iovec data{&byte, 1};
  alignas(cmsghdr) std::array<char, CMSG_SPACE(sizeof(int))> control{};
  msghdr message{.msg_iov = &data, .msg_iovlen = 1, .msg_control = control.data(), .msg_controllen = control.size()};
};

void send_file(const File& channel, const std::optional<File>& file) {
  Answer answer;
  if (file) {
    const int descriptor = file->descriptor();
    cmsghdr* header = CMSG_FIRSTHDR(&answer.message);
    header->cmsg_len = CMSG_LEN(sizeof descriptor);
    header->cmsg_level = SOL_SOCKET;
    header->cmsg_type = SCM_RIGHTS;
    std::memcpy(CMSG_DATA(header), &descriptor, sizeof descriptor);
  } else {
    answer.message.msg_controllen = 0;
  }
  sendmsg(channel.descriptor(), &answer.message, MSG_NOSIGNAL | MSG_DONTWAIT);
}

std::optional<File> receive_file(const File& channel) {
  Answer answer;
  if (recvmsg(channel.descriptor(), &answer.message, MSG_CMSG_CLOEXEC) != 1) return std::nullopt;
  const cmsghdr* header = CMSG_FIRSTHDR(&answer.message);
  if (header == nullptr) return std::nullopt;
  int descriptor = -1;
  std::memcpy(&descriptor, CMSG_DATA(header), sizeof descriptor);
  return File(descriptor);
}

void send_packet(const File& channel, Kind kind, std::string_view text) {
  std::string packet(1, kind);
  packet += text.substr(0, packet_size - 1);
  if (send(channel.descriptor(), packet.data(), packet.size(), MSG_NOSIGNAL) < 0) _exit(1);
}

[[noreturn]] void be_the_child(const File& channel, const ChildJob& job) {
  prctl(PR_SET_PDEATHSIG, SIGKILL);
  try {
    std::vector<int> kept = job.descriptors;
    kept.push_back(channel.descriptor());
    close_descriptors_except(kept);
    const ChildReply fields = job.work([&](const std::string& path) {
      send_packet(channel, open_request, path);
      return receive_file(channel);
    });
    std::vector<ByteView> views;
    views.reserve(fields.size());
    for (const std::string& field : fields) views.push_back(as_bytes(field));
    const Bytes reply = pack_fields(views);
    for (std::size_t at = 0; at < reply.size(); at += packet_size - 1)
      send_packet(channel, part_of_reply, as_text(reply).substr(at));
    send_packet(channel, done, {});
  } catch (const WrongKind& error) {
    send_packet(channel, wrong_kind, error.what());
  } catch (const NotBegun& error) {
    send_packet(channel, not_begun, error.what());
  } catch (const std::exception& error) {
    send_packet(channel, failed, error.what());
  }
  _exit(0);
}

class Child {
 public:
  explicit Child(pid_t pid) : pid_(pid) {}
  Child(const Child&) = delete;
  Child& operator=(const Child&) = delete;
  ~Child() {
    // One that cannot be killed is left, since waiting for it could take for ever.
    waitpid(pid_, nullptr, kill(pid_, SIGKILL) == 0 ? 0 : WNOHANG);
  }

 private:
  pid_t pid_;
};

ChildReply attend(const File& channel, const ChildJob& job) {
  const auto end = std::chrono::steady_clock::now() + std::chrono::seconds(job.seconds);
  std::string packet(packet_size, '\0');
  std::string reply;
  while (job.seconds == 0 || std::chrono::steady_clock::now() < end) {
    pollfd waiting{channel.descriptor(), POLLIN, 0};
    if (poll(&waiting, 1, 500) <= 0) continue;
    const ssize_t size = recv(channel.descriptor(), packet.data(), packet.size(), 0);
    if (size <= 0 || reply.size() > max_reply_size) fail("the process that worked on it died");
    const std::string text = packet.substr(1, static_cast<std::size_t>(size) - 1);
    switch (packet.front()) {
      case open_request:
        send_file(channel, job.open_for_child ? job.open_for_child(text) : std::nullopt);
        break;
      case part_of_reply:
        reply += text;
        break;
      case wrong_kind:
        throw WrongKind(text);
      case not_begun:
        throw NotBegun(text);
      case done: {
        ChildReply fields;
        for (const ByteView field : unpack_fields(as_bytes(reply))) fields.emplace_back(as_text(field));
        return fields;
      }
      default:
        throw Error(text);
    }
  }
  fail("it took longer than the limit of {} seconds", job.seconds);
}

}  // namespace

ChildReply run_in_child(const ChildJob& job) {
  std::array<int, 2> ends{};
  if (socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0, ends.data()) != 0)
    throw NotBegun("cannot start a process: " + system_error_text());
  const File channel(ends[0]);
  File child_end(ends[1]);
  const pid_t pid = fork();
  if (pid < 0) throw NotBegun("cannot start a process: " + system_error_text());
  if (pid == 0) be_the_child(child_end, job);
  const Child child(pid);
  child_end = File();
  if (job.on_start) job.on_start();
  return attend(channel, job);
}

double cpu_seconds_used() {
  double seconds = 0;
  for (const auto who : {RUSAGE_SELF, RUSAGE_CHILDREN}) {
    rusage usage{};
    getrusage(who, &usage);
    for (const timeval& time : {usage.ru_utime, usage.ru_stime})
      seconds += static_cast<double>(time.tv_sec) + static_cast<double>(time.tv_usec) / 1e6;
  }
  return seconds;
}

}  // namespace inquest
