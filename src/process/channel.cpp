#include "process/channel.h"

#include <poll.h>
#include <sys/socket.h>

#include <algorithm>
#include <array>
#include <cerrno>
#include <cstring>

namespace inquest {
namespace {

constexpr std::size_t max_error_size = 32 << 10;

struct FrameHeader {
  std::uint64_t kind = 0;
  std::uint64_t size = 0;
};

/// One byte, with room for a descriptor as ancillary data (SCM_RIGHTS).
struct DescriptorPacket {
  char byte = 0;
  iovec data{&byte, 1};
  alignas(cmsghdr) std::array<char, CMSG_SPACE(sizeof(int))> control{};
  msghdr message{.msg_iov = &data, .msg_iovlen = 1, .msg_control = control.data(), .msg_controllen = control.size()};
};

}  // namespace

bool Channel::send(MessageKind kind, ByteView payload) const {
  FrameHeader header{static_cast<std::uint64_t>(kind), payload.size()};
  // A single write wakes the reader only once.
  Bytes frame(sizeof header + payload.size());
  std::memcpy(frame.data(), &header, sizeof header);
  std::ranges::copy(payload, frame.begin() + sizeof header);
  for (ByteView rest = frame; !rest.empty();) {
    const ssize_t count = ::send(descriptor(), rest.data(), rest.size(), MSG_NOSIGNAL);
    if (count < 0 && errno != EINTR) return false;
    if (count > 0) rest = rest.subspan(static_cast<std::size_t>(count));
  }
  return true;
}

bool Channel::send_outcome(const std::function<Bytes()>& work) const {
  try {
    return send(MessageKind::result, work());
  } catch (const WrongKind& error) {
    return send(MessageKind::wrong_kind, as_bytes(error.what()));
  } catch (const SetupError& error) {
    return send(MessageKind::setup_error, as_bytes(error.what()));
  } catch (const std::exception& error) {
    return send(MessageKind::error, as_bytes(error.what()));
  }
}

/// The deadline also holds in the middle of a message, so that a child cannot block its parent by sending half of one.
bool Channel::read_exactly(ByteSpan out, Deadline deadline) const {
  constexpr int poll_interval_ms = 200;
  const int flags = deadline == Deadline::max() ? 0 : MSG_DONTWAIT;
  while (!out.empty()) {
    if (std::chrono::steady_clock::now() >= deadline) return false;
    const ssize_t count = recv(descriptor(), out.data(), out.size(), flags);
    if (count > 0) {
      out = out.subspan(static_cast<std::size_t>(count));
    } else if (count == 0 || (errno != EAGAIN && errno != EINTR)) {
      return false;
    } else {
      pollfd waiting{descriptor(), POLLIN, 0};
      poll(&waiting, 1, poll_interval_ms);
    }
  }
  return true;
}

std::optional<Message> Channel::receive(Deadline deadline, std::uint64_t max_size) const {
  FrameHeader header;
  if (!read_exactly(writable_bytes(header), deadline) || header.size > max_size) return std::nullopt;
  Message message{static_cast<MessageKind>(header.kind), Bytes(header.size)};
  if (!read_exactly(message.payload, deadline)) return std::nullopt;
  return message;
}

void Channel::send_file(const std::optional<File>& file) const {
  DescriptorPacket packet;
  if (file) {
    const int sent = file->descriptor();
    cmsghdr* header = CMSG_FIRSTHDR(&packet.message);
    header->cmsg_len = CMSG_LEN(sizeof sent);
    header->cmsg_level = SOL_SOCKET;
    header->cmsg_type = SCM_RIGHTS;
    std::memcpy(CMSG_DATA(header), &sent, sizeof sent);
  } else {
    packet.message.msg_controllen = 0;
  }
  sendmsg(descriptor(), &packet.message, MSG_NOSIGNAL | MSG_DONTWAIT);
}

std::optional<File> Channel::receive_file() const {
  DescriptorPacket packet;
  if (recvmsg(descriptor(), &packet.message, MSG_CMSG_CLOEXEC) != 1) return std::nullopt;
  const cmsghdr* header = CMSG_FIRSTHDR(&packet.message);
  if (header == nullptr) return std::nullopt;
  int received = -1;
  std::memcpy(&received, CMSG_DATA(header), sizeof received);
  return File(received);
}

Bytes result_or_throw(Message outcome) {
  if (outcome.kind == MessageKind::result) return std::move(outcome.payload);
  const std::string_view text = as_text(outcome.payload).substr(0, max_error_size);
  if (outcome.kind == MessageKind::wrong_kind) throw WrongKind(text);
  if (outcome.kind == MessageKind::setup_error) throw SetupError(text);
  throw Error(text);
}

}  // namespace inquest
