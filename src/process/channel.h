#pragma once

#include <chrono>
#include <cstdint>
#include <functional>
#include <optional>

#include "base/bytes.h"
#include "base/file.h"

namespace inquest {

/// A job failed before it read its input, so the input is not at fault.
class SetupError : public Error {
 public:
  using Error::Error;
};

enum class MessageKind : std::uint8_t {
  /// Asks the other side for something: a task, or a file.
  request,
  /// Part of a result. More messages follow.
  partial_result,
  /// Each of these ends a task. The last three carry the text of an Error, a WrongKind and a SetupError.
  result,
  error,
  wrong_kind,
  setup_error
};

struct Message {
  MessageKind kind = MessageKind::error;
  Bytes payload;
};

using Deadline = std::chrono::steady_clock::time_point;

/// One end of the socket between a parent and its child process. Each message is framed by its kind and size.
class Channel {
 public:
  Channel() = default;
  explicit Channel(File socket) : socket_(std::move(socket)) {}

  int descriptor() const { return socket_.descriptor(); }

  /// Returns false if the other end is closed.
  bool send(MessageKind kind, ByteView payload) const;
  /// Runs `work`, and sends its result or its exception.
  bool send_outcome(const std::function<Bytes()>& work) const;
  /// Returns nothing if the other end is closed, the deadline passes, or the message is larger than `max_size`.
  std::optional<Message> receive(Deadline deadline = Deadline::max(), std::uint64_t max_size = UINT64_MAX) const;

  /// Answers a request with a file descriptor, or with none. Never blocks.
  void send_file(const std::optional<File>& file) const;
  std::optional<File> receive_file() const;

 private:
  bool read_exactly(ByteSpan out, Deadline deadline) const;

  File socket_;
};

/// The receiving side of `send_outcome`: returns the result, or throws the exception again.
Bytes result_or_throw(Message outcome);

}  // namespace inquest
