#include "server/dump_readers.h"

#include <csignal>

#include "base/disk_cache.h"
#include "codec/worker_message.h"
#include "collect/sandbox.h"

namespace inquest {
namespace {

void serve_uploads(const Channel& server, const CollectSettings& settings) {
  close_descriptors_except({server.descriptor()});
  // The server finishes its requests when its whole process group is told to stop.
  for (const int number : {SIGINT, SIGTERM}) static_cast<void>(std::signal(number, SIG_IGN));
  while (const std::optional<Message> request = server.receive()) {
    server.send_outcome([&] {
      const File cache = DiskCache().open_folder();
      return encode_message(analyse_upload_in_sandbox(decode_message<UploadedDump>(request->payload), settings, cache));
    });
  }
}

}  // namespace

DumpReaders::DumpReaders(const CollectSettings& settings, int count) : free_(count) {
  while (std::ssize(idle_) < count) {
    idle_.push_back(std::make_unique<ChildProcess>(ChildOptions{.name = "the process that starts the readers of dumps"},
                                                   [&](const Channel& server) { serve_uploads(server, settings); }));
  }
}

SerializedCase DumpReaders::analyse(const std::function<UploadedDump()>& unpack) {
  const std::scoped_lock slot(free_);
  const UploadedDump upload = unpack();
  std::unique_ptr<ChildProcess> helper;
  if (const std::scoped_lock lock(mutex_); !idle_.empty()) {
    helper = std::move(idle_.back());
    idle_.pop_back();
  }
  if (!helper) fail("a process that reads dumps has died; restart the server");
  helper->channel().send(MessageKind::request, encode_message(upload));
  const Message outcome = helper->receive();
  {
    const std::scoped_lock lock(mutex_);
    idle_.push_back(std::move(helper));
  }
  if (outcome.kind == MessageKind::result) return decode_message<SerializedCase>(outcome.payload);
  const std::string reason(as_text(outcome.payload));
  if (outcome.kind == MessageKind::setup_error) throw Error(reason);
  throw Refusal(422, "the dump cannot be read: " + reason);
}

}  // namespace inquest
