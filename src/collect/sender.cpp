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

constexpr std::size_t max_batch_lines = 200;
constexpr std::size_t max_counter_batch_lines = 2000;
constexpr double max_batch_size = 2 << 20;
constexpr double min_batch_size = 32 << 10;
constexpr std::size_t max_rejected_files = 100;
constexpr double first_wait = 0.5;
constexpr double max_wait = 600;

std::string content_of(const File& file, std::uint64_t start) {
  Bytes bytes(std::min<std::uint64_t>(saturating_sub(file.size(), start), max_line_size));
  bytes.resize(file.read_at(start, bytes));
  return std::string(trim(as_text(bytes)));
}

}  // namespace

bool Backoff::is_due() const {
  const double now = wall_seconds();
  return now >= failed_at + wait || now < failed_at;
}

/// The jitter keeps a fleet's hosts from all retrying at once.
Backoff Backoff::after_failure(double min_wait) const {
  std::random_device random;
  const double jitter = std::uniform_real_distribution(0.5, 1.0)(random);
  return {failures + 1, wall_seconds(),
          std::max(min_wait, std::min(max_wait, first_wait * std::exp2(failures)) * jitter)};
}

Sender::Sender(const Directory& spool, const Outbox& outbox, HttpClient client)
    : spool_(spool), outbox_(outbox), directory_(outbox.directory()), client_(std::move(client)) {}

void Sender::run(const File& lock, Backoff backoff, double retry_seconds) {
  for (const double end = wall_seconds() + retry_seconds;;) {
    const std::size_t before = result_.sent;
    // On a slow link a full batch would miss its deadline every time.
    batch_bytes_ = static_cast<std::size_t>(std::max(min_batch_size, max_batch_size / std::exp2(backoff.failures)));
    try {
      send_all();
      backoff = {};
      write_at_start(lock, writable_bytes(backoff));
      return;
    } catch (const TryLater& failure) {
      backoff = (result_.sent > before ? Backoff() : backoff).after_failure(failure.seconds);
      write_at_start(lock, writable_bytes(backoff));
      if (failure.is_misconfigured || wall_seconds() + backoff.wait > end) throw;
    }
    std::this_thread::sleep_for(std::chrono::duration<double>(backoff.wait));
  }
}

void Sender::send_all() {
  for (Names names = outbox_.seal(); !names.empty(); names = outbox_.seal()) {
    for (auto next = names.begin(); next != names.end();) {
      if (Outbox::is_sealed_counter(*next)) {
        send_counter(*next++);
      } else {
        send_batch(next, names.end());
      }
    }
  }
}

void Sender::send_batch(Names::iterator& next, Names::iterator end) {
  Names names;
  std::vector<std::string> lines;
  for (std::size_t size = 0; next != end && !Outbox::is_sealed_counter(*next); ++next) {
    if (lines.size() == max_batch_lines || size >= batch_bytes_) break;
    const std::optional<File> file = directory_.open(*next);
    if (!file) continue;
    std::string line = content_of(*file, 0);
    if (!line.starts_with('{') || line.find_first_of("\r\n") != std::string::npos) {
      reject(*next, "the file is damaged");
      continue;
    }
    size += line.size();
    lines.push_back(std::move(line));
    names.push_back(*next);
  }
  const auto refused = upload(client_, lines);
  for (std::size_t i = 0; i < names.size(); ++i) {
    if (refused.contains(i)) {
      reject(names[i], refused.at(i));
    } else {
      directory_.remove(names[i]);
      ++result_.sent;
    }
  }
}

/// Each crash's id is derived from its index, so resending creates no duplicates.
void Sender::send_counter(const std::string& name) {
  const std::optional<File> file = directory_.open(name);
  if (!file) return;
  auto counter = read_record<OverflowCounter>(*file);
  Case first;
  try {
    if (counter.format != OverflowCounter().format || counter.sent < 0) fail("its format is not known");
    first = std::get<Case>(LineParser().parse(content_of(*file, sizeof counter)));
  } catch (const std::exception& error) {
    reject(name, error.what());
    return;
  }
  while (counter.sent < counter.crashes) {
    std::vector<std::string> lines;
    for (std::size_t size = 0;
         counter.sent < counter.crashes && size < batch_bytes_ && lines.size() < max_counter_batch_lines;)
      size += lines.emplace_back(format_line(counted_case(first, counter, counter.sent++))).size();
    if (const auto refused = upload(client_, lines); !refused.empty()) {
      reject(name, refused.begin()->second);
      return;
    }
    result_.sent += lines.size();
    write_at_start(*file, writable_bytes(counter));
  }
  directory_.remove(name);
}

void Sender::reject(const std::string& name, const std::string& reason) {
  const Directory rejected = spool_.subdirectory("rejected");
  const std::vector<Directory::Entry> held = rejected.list();
  if (held.size() >= max_rejected_files) rejected.remove(held.front().name);
  directory_.move(name, rejected, name);
  result_.failed.push_back({rejected.path_of(name), reason});
}

}  // namespace inquest
