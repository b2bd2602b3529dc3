#include "collect/forwarder.h"

#include <algorithm>
#include <cmath>
#include <random>
#include <thread>

#include "base/text.h"
#include "base/unicode.h"
#include "collect/brief.h"
#include "collect/child.h"
#include "collect/upload.h"
#include "model/record_line.h"

namespace inquest {
namespace {

constexpr std::size_t batch_lines = 200;
constexpr std::size_t batch_bytes = 2 << 20;
constexpr std::size_t max_set_aside = 100;
constexpr double first_wait = 0.5;
constexpr double longest_wait = 600;
constexpr const char* turn_name = "forwarding";

double now() {
  return std::chrono::duration<double>(std::chrono::system_clock::now().time_since_epoch()).count();
}

/// Kept in the spool, since most collectors live for one crash.
struct BackOff {
  double failures = 0;
  double failed_at = 0;
  double wait = 0;

  bool is_due() const { return now() >= failed_at + wait || now() < failed_at; }

  /// The jitter keeps a fleet from coming back all at once.
  BackOff after(const TryLater& failure, double longest) const {
    std::random_device random;
    const double jitter = std::uniform_real_distribution(0.5, 1.0)(random);
    return {failures + 1, now(),
            std::max(failure.seconds, std::min(longest, first_wait * std::exp2(failures)) * jitter)};
  }
};

std::string content_of(const File& file, std::uint64_t start) {
  Bytes bytes(std::min<std::uint64_t>(saturating_sub(file.size(), start), max_line_size));
  bytes.resize(file.read_at(start, bytes));
  return std::string(trim(as_text(bytes)));
}

class Sender {
 public:
  Sender(const Folder& spool, const Outbox& outbox, HttpClient client)
      : spool_(spool), outbox_(outbox), folder_(outbox.folder()), client_(std::move(client)) {}

  void run(const File& turn, BackOff back_off, double retry_seconds) {
    for (const double end = now() + retry_seconds;;) {
      const std::size_t before = result.sent;
      try {
        send_all();
        back_off = {};
        write_at_start(turn, writable_bytes(back_off));
        return;
      } catch (const TryLater& failure) {
        back_off = (result.sent > before ? BackOff() : back_off).after(failure, longest_wait);
        write_at_start(turn, writable_bytes(back_off));
        if (failure.needs_repair || now() + back_off.wait > end) throw;
      }
      std::this_thread::sleep_for(std::chrono::duration<double>(back_off.wait));
    }
  }

  Forwarded result;

 private:
  void send_all() {
    for (std::vector<std::string> names = outbox_.seal(); !names.empty(); names = outbox_.seal()) {
      for (auto next = names.begin(); next != names.end();) {
        if (Outbox::is_tally(*next)) {
          send_tally(*next++);
        } else {
          send_batch(next, names.end());
        }
      }
    }
  }

  void send_batch(std::vector<std::string>::iterator& next, std::vector<std::string>::iterator end) {
    std::vector<std::string> names;
    std::vector<std::string> lines;
    for (std::size_t size = 0; next != end && !Outbox::is_tally(*next); ++next) {
      if (lines.size() == batch_lines || size >= batch_bytes) break;
      const std::optional<File> file = folder_.open(*next);
      if (!file) continue;
      std::string line = content_of(*file, 0);
      if (!line.starts_with('{') || line.find_first_of("\r\n") != std::string::npos) {
        set_aside(*next, "the file is damaged");
        continue;
      }
      size += line.size();
      lines.push_back(std::move(line));
      names.push_back(*next);
    }
    const auto refused = upload(client_, lines);
    for (std::size_t i = 0; i < names.size(); ++i) {
      if (refused.contains(i)) {
        set_aside(names[i], refused.at(i));
      } else {
        folder_.remove(names[i]);
        ++result.sent;
      }
    }
  }

  /// Each crash's id follows from its number, so sending some again adds none.
  void send_tally(const std::string& name) {
    const std::optional<File> file = folder_.open(name);
    if (!file) return;
    auto tally = read_record<TallyHeader>(*file);
    Case first;
    try {
      if (tally.format != TallyHeader().format || tally.sent < 0) fail("its format is not known");
      first = std::get<Case>(LineParser().parse(content_of(*file, sizeof tally)));
    } catch (const std::exception& error) {
      set_aside(name, error.what());
      return;
    }
    while (tally.sent < tally.crashes) {
      std::vector<std::string> lines;
      for (std::size_t size = 0; tally.sent < tally.crashes && size < batch_bytes && lines.size() < 10 * batch_lines;)
        size += lines.emplace_back(format_line(counted_case(first, tally, tally.sent++))).size();
      if (const auto refused = upload(client_, lines); !refused.empty()) {
        set_aside(name, refused.begin()->second);
        return;
      }
      result.sent += lines.size();
      write_at_start(*file, writable_bytes(tally));
    }
    folder_.remove(name);
  }

  void set_aside(const std::string& name, const std::string& reason) {
    const Folder rejected = spool_.subfolder("rejected");
    const std::vector<Folder::Entry> held = rejected.list();
    if (held.size() >= max_set_aside) rejected.remove(held.front().name);
    folder_.move(name, rejected, name);
    result.failed.push_back({rejected.path_of(name), reason});
  }

  const Folder& spool_;
  const Outbox& outbox_;
  const Folder& folder_;
  HttpClient client_;
};

std::string read_token(const std::string& path) {
  if (path.empty()) return {};
  const std::string text = decode_text(naming_file(path, [&] { return read_file(path, 1 << 16); }));
  for (const std::string_view line : split(text, '\n')) {
    if (!trim(line).empty() && !trim(line).starts_with('#')) return std::string(trim(line));
  }
  fail("{}: it holds no token", path);
}

}  // namespace

Forwarded forward(const Folder& spool, const Outbox& outbox, const CollectSettings& settings, Effort effort) {
  const bool persistent = effort == Effort::persistent;
  const Folder state = spool.subfolder("state");
  const std::optional<File> turn = persistent ? state.lock(turn_name) : state.try_lock(turn_name);
  if (!turn || outbox.folder().list().empty()) return {};
  const BackOff back_off = persistent ? BackOff() : read_record<BackOff>(*turn);
  if (!back_off.is_due()) return {};

  ChildJob child{.descriptors = {spool.descriptor(), outbox.folder().descriptor(), turn->descriptor()}};
  child.work = [&](const OpenFile& /*ask_parent*/) {
    // The token is read here, so that it is never in the memory from which a parser is forked.
    Sender sender(spool, outbox,
                  HttpClient(parse_url(settings.server), {.ca_file = settings.ca_file,
                                                          .bearer_token = read_token(settings.token_file),
                                                          .deadline = std::chrono::seconds(persistent ? 30 : 10)}));
    if (spool.owner().user != 0) give_up_privileges(spool.owner());
    std::string problem;
    try {
      sender.run(*turn, back_off, persistent ? settings.retry_seconds : 0);
    } catch (const Error& error) {
      problem = error.what();
    }
    Fields fields = {std::to_string(sender.result.sent), problem};
    for (const FailedInput& failure : sender.result.failed) fields.insert(fields.end(), {failure.path, failure.error});
    return fields;
  };
  const Fields fields = run_in_child(child);
  Forwarded result{.sent = static_cast<std::size_t>(parse_integer(fields.at(0)).value_or(0)), .problem = fields.at(1)};
  for (std::size_t i = 2; i + 1 < fields.size(); i += 2) result.failed.push_back({fields[i], fields[i + 1]});
  return result;
}

}  // namespace inquest
