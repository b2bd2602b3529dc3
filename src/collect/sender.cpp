#include "collect/sender.h"

#include <algorithm>
#include <chrono>
#include <cmath>
#include <random>
#include <thread>

#include "base/text.h"
#include "codec/record_line.h"
#include "collect/fallback_case.h"
#include "collect/host_facts.h"
#include "collect/upload.h"

namespace inquest {
namespace {

constexpr std::size_t batch_lines = 200;
constexpr std::size_t tally_batch_lines = 2000;
constexpr double largest_batch = 2 << 20;
constexpr double smallest_batch = 32 << 10;
constexpr std::size_t max_set_aside = 100;
constexpr double first_wait = 0.5;
constexpr double longest_wait = 600;

std::string content_of(const File& file, std::uint64_t start) {
  Bytes bytes(std::min<std::uint64_t>(saturating_sub(file.size(), start), max_line_size));
  bytes.resize(file.read_at(start, bytes));
  return std::string(trim(as_text(bytes)));
}

}  // namespace

bool BackOff::is_due() const {
  const double now = wall_seconds();
  return now >= failed_at + wait || now < failed_at;
}

/// The jitter keeps a fleet from coming back all at once.
BackOff BackOff::after_failure(double min_wait) const {
  std::random_device random;
  const double jitter = std::uniform_real_distribution(0.5, 1.0)(random);
  return {failures + 1, wall_seconds(),
          std::max(min_wait, std::min(longest_wait, first_wait * std::exp2(failures)) * jitter)};
}

Sender::Sender(const Directory& spool, const Outbox& outbox, HttpClient client)
    : spool_(spool), outbox_(outbox), folder_(outbox.folder()), client_(std::move(client)) {}

void Sender::run(const File& turn, BackOff back_off, double retry_seconds) {
  for (const double end = wall_seconds() + retry_seconds;;) {
    const std::size_t before = result_.sent;
    // On a slow link a full batch would miss its deadline every time.
    batch_bytes_ = static_cast<std::size_t>(std::max(smallest_batch, largest_batch / std::exp2(back_off.failures)));
    try {
      send_all();
      back_off = {};
      write_at_start(turn, writable_bytes(back_off));
      return;
    } catch (const TryLater& failure) {
      back_off = (result_.sent > before ? BackOff() : back_off).after_failure(failure.seconds);
      write_at_start(turn, writable_bytes(back_off));
      if (failure.needs_repair || wall_seconds() + back_off.wait > end) throw;
    }
    std::this_thread::sleep_for(std::chrono::duration<double>(back_off.wait));
  }
}

void Sender::send_all() {
  for (Names names = outbox_.seal(); !names.empty(); names = outbox_.seal()) {
    for (auto next = names.begin(); next != names.end();) {
      if (Outbox::is_tally(*next)) {
        send_tally(*next++);
      } else {
        send_batch(next, names.end());
      }
    }
  }
}

void Sender::send_batch(Names::iterator& next, Names::iterator end) {
  Names names;
  std::vector<std::string> lines;
  for (std::size_t size = 0; next != end && !Outbox::is_tally(*next); ++next) {
    if (lines.size() == batch_lines || size >= batch_bytes_) break;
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
      ++result_.sent;
    }
  }
}

/// Each crash's id follows from its number, so sending some again adds none.
void Sender::send_tally(const std::string& name) {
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
    for (std::size_t size = 0; tally.sent < tally.crashes && size < batch_bytes_ && lines.size() < tally_batch_lines;)
      size += lines.emplace_back(format_line(counted_case(first, tally, tally.sent++))).size();
    if (const auto refused = upload(client_, lines); !refused.empty()) {
      set_aside(name, refused.begin()->second);
      return;
    }
    result_.sent += lines.size();
    write_at_start(*file, writable_bytes(tally));
  }
  folder_.remove(name);
}

void Sender::set_aside(const std::string& name, const std::string& reason) {
  const Directory rejected = spool_.subfolder("rejected");
  const std::vector<Directory::Entry> held = rejected.list();
  if (held.size() >= max_set_aside) rejected.remove(held.front().name);
  folder_.move(name, rejected, name);
  result_.failed.push_back({rejected.path_of(name), reason});
}

}  // namespace inquest
