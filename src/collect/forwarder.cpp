#include "collect/forwarder.h"

#include <chrono>

#include "base/text.h"
#include "base/unicode.h"
#include "collect/child.h"

namespace inquest {
namespace {

constexpr const char* turn_name = "forwarding";
constexpr std::chrono::seconds persistent_deadline(30);
constexpr std::chrono::seconds passing_deadline(10);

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
  const Directory state = spool.subfolder("state");
  const std::optional<File> turn = persistent ? state.lock(turn_name) : state.try_lock(turn_name);
  if (!turn || outbox.folder().list().empty()) return {};
  const BackOff back_off = persistent ? BackOff() : read_record<BackOff>(*turn);
  if (!back_off.is_due()) return {};

  ChildJob child{.descriptors = {spool.descriptor(), outbox.folder().descriptor(), turn->descriptor()}};
  child.work = [&](const OpenFile& /*ask_parent*/) {
    // The token is read here, so that it is never in the memory from which a parser is forked.
    Sender sender(
        spool, outbox,
        HttpClient(parse_url(settings.server), {.ca_file = settings.ca_file,
                                                .bearer_token = read_token(settings.token_file),
                                                .deadline = persistent ? persistent_deadline : passing_deadline}));
    if (spool.owner().user != 0) give_up_privileges(spool.owner());
    std::string problem;
    try {
      sender.run(*turn, back_off, persistent ? settings.retry_seconds : 0);
    } catch (const Error& error) {
      problem = error.what();
    }
    ChildReply fields = {std::to_string(sender.result().sent), problem};
    for (const FailedInput& failure : sender.result().failed)
      fields.insert(fields.end(), {failure.path, failure.error});
    return fields;
  };
  const ChildReply fields = run_in_child(child);
  Forwarded result{.sent = static_cast<std::size_t>(parse_integer(fields.at(0)).value_or(0)), .problem = fields.at(1)};
  for (std::size_t i = 2; i + 1 < fields.size(); i += 2) result.failed.push_back({fields[i], fields[i + 1]});
  return result;
}

}  // namespace inquest
