#include "collect/child.h"

#include <algorithm>
#include <climits>

#include "collect/privileges.h"

namespace inquest {
namespace {

constexpr std::uint64_t max_message_size = 32 << 20;

Bytes work_in_child(const ChildJob& job, const Channel& parent) {
  std::vector<int> kept = job.descriptors;
  kept.push_back(parent.descriptor());
  close_descriptors_except(kept);
  return job.work([&](const std::string& path) {
    parent.send(MessageKind::request, as_bytes(path));
    return parent.receive_file();
  });
}

}  // namespace

Bytes run_in_child(const ChildJob& job) {
  ChildOptions options = job.options;
  options.max_message_size = std::min(options.max_message_size, max_message_size);
  ChildProcess child(options,
                     [&](const Channel& parent) { parent.send_outcome([&] { return work_in_child(job, parent); }); });
  if (job.on_start) job.on_start();
  for (;;) {
    Message message = child.receive();
    if (message.kind != MessageKind::request) return result_or_throw(std::move(message));
    const bool may_open = job.open_for_child && message.payload.size() < PATH_MAX;
    child.channel().send_file(may_open ? job.open_for_child(std::string(as_text(message.payload))) : std::nullopt);
  }
}

}  // namespace inquest
