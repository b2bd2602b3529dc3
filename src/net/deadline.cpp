#include "net/deadline.h"

#include <fcntl.h>
#include <sys/socket.h>

namespace inquest {

SocketDeadline::SocketDeadline(std::chrono::milliseconds time) : end_(std::chrono::steady_clock::now() + time) {
  timer_ = std::thread([this] {
    std::unique_lock lock(mutex_);
    // It keeps at it, since a socket that is not yet connected cannot be shut down.
    for (auto next = end_; !woken_.wait_until(lock, next, [this] { return finished_; });
         next += std::chrono::milliseconds(20))
      shutdown(socket_.descriptor(), SHUT_RDWR);
  });
}

SocketDeadline::~SocketDeadline() {
  {
    const std::scoped_lock lock(mutex_);
    finished_ = true;
  }
  woken_.notify_one();
  timer_.join();
}

void SocketDeadline::watch(int socket) {
  const std::scoped_lock lock(mutex_);
  socket_ = File(fcntl(socket, F_DUPFD_CLOEXEC, 0));
}

PipeSignalBlock::PipeSignalBlock() {
  sigemptyset(&pipe_);
  sigaddset(&pipe_, SIGPIPE);
  pthread_sigmask(SIG_BLOCK, &pipe_, &before_);
}

PipeSignalBlock::~PipeSignalBlock() {
  const timespec at_once{};
  sigtimedwait(&pipe_, nullptr, &at_once);
  pthread_sigmask(SIG_SETMASK, &before_, nullptr);
}

}  // namespace inquest
