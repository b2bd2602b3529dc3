#include "collect/forwarder.h"

#include <chrono>

#include "base/text.h"
#include "base/unicode.h"
#include "codec/worker_message.h"
#include "collect/child.h"
#include "net/proxy.h"

namespace inquest {

static auto message_fields(Forwarded& v) {
  return std::tie(v.sent, v.failed, v.problem);
}

namespace {

constexpr const char* lock_name = "forwarding";
constexpr std::chrono::seconds persistent_deadline(30);
constexpr std::chrono::seconds single_attempt_deadline(10);

std::string read_token(const std::string& path) {
  if (path.empty()) return {};
  const std::string text = decode_text(with_context(path, [&] { return read_file(path, 1 << 16); }));
  for (const std::string_view line : split(text, '\n')) {
    if (!trim(line).empty() && !trim(line).starts_with('#')) return std::string(trim(line));
  }
  fail("{}: it holds no token", path);
}

}  // namespace

Forwarded forward(const Directory& spool, const Outbox& outbox, const CollectSettings& settings, Effort effort) {
  const bool persistent = effort == Effort::persistent;
  const Directory state = spool.subdirectory("state");
  const std::optional<File> lock = persistent ? state.lock(lock_name) : state.try_lock(lock_name);
  if (!lock || outbox.directory().list().empty()) return {};
  const Backoff backoff = persistent ? Backoff() : read_record<Backoff>(*lock);
  if (!backoff.is_due()) return {};

  ChildJob child{.descriptors = {spool.descriptor(), outbox.directory().descriptor(), lock->descriptor()},
                 .options = {.name = "the process that sends the spool"}};
  child.work = [&](const OpenFile& /*ask_parent*/) {
    // The token is read here, so that no sandboxed child inherits it.
    const Url server = parse_url(settings.server);
    Sender sender(spool, outbox,
                  HttpClient(server, {.ca_file = settings.ca_file,
                                      .bearer_token = read_token(settings.token_file),
                                      .deadline = persistent ? persistent_deadline : single_attempt_deadline,
                                      .proxy = proxy_for(server, settings.proxy)}));
    if (spool.owner().user != 0) give_up_privileges(spool.owner());
    std::string problem;
    try {
      sender.run(*lock, backoff, persistent ? settings.retry_seconds : 0);
    } catch (const Error& error) {
      problem = error.what();
    }
    return encode_message(Forwarded{sender.result().sent, sender.result().failed, problem});
  };
  return decode_message<Forwarded>(run_in_child(child));
}

}  // namespace inquest
