#include "collect/fallback_case.h"

#include <algorithm>

#include "base/hash.h"
#include "codec/record_line.h"
#include "collect/host_facts.h"

namespace inquest {
namespace {

constexpr std::size_t max_sent_line_size = 4 << 20;

Case fallback_case(const Case& whole) {
  const Derived& derived = whole.derived;
  // The modules are kept, because the study would otherwise assume that the process had not loaded them.
  return {.id = whole.id,
          .circumstances = whole.circumstances,
          .derived = {.program = derived.program,
                      .modules = derived.modules,
                      .signal = derived.signal,
                      .mechanism = derived.mechanism,
                      .confidence = derived.confidence,
                      .summary = "The collector had no space for this crash, and only counted it.",
                      .site = derived.site,
                      .site_module = derived.site_module,
                      .suspect_module = derived.suspect_module,
                      .identity = derived.identity}};
}

/// Whether a server would accept the line.
bool is_acceptable(const std::string& line) {
  try {
    if (line.size() <= max_sent_line_size) LineParser().parse(line);
    return line.size() <= max_sent_line_size;
  } catch (const Error&) {
    return false;
  }
}

}  // namespace

std::string synthetic_id(std::string_view unique) {
  constexpr std::size_t digits = 24;
  return hash_in_hex(unique, digits);
}

SerializedCase serialize_case(Case crash) {
  SerializedCase result{.id = crash.id,
                        .cluster = cluster_of(crash.derived).id,
                        .mechanism = crash.derived.mechanism,
                        .time = crash.circumstances.time.value_or(0),
                        .line = format_line(crash),
                        .fallback_line = format_line(fallback_case(crash))};
  if (is_acceptable(result.line)) return result;
  crash.observed = {};
  crash.derived.threads.resize(std::min<std::size_t>(1, crash.derived.threads.size()));
  crash.derived.warnings.emplace_back("the case was too large to send whole; only the crashing thread was kept");
  result.line = format_line(crash);
  if (!is_acceptable(result.line)) result.line = result.fallback_line;
  return result;
}

Case unanalysed_case(std::string id, const std::string& program, const std::string& reason) {
  return {.id = std::move(id),
          .derived = {.program = program,
                      .mechanism = std::string(mechanisms::unknown),
                      .summary = fmt::format("The collector counted this crash, but did not analyse it: {}.", reason),
                      .site = fmt::format("(not analysed: {})", program)}};
}

SerializedCase catch_all_case(const SerializedCase& crash) {
  Case other = unanalysed_case(crash.id, "any program", "the spool was full");
  other.circumstances = {.labels = host_labels(), .time = crash.time, .time_source = TimeSource::label};
  return serialize_case(std::move(other));
}

Case counted_case(const Case& first, const OverflowCounter& counter, std::int64_t index) {
  Case counted = first;
  if (index == 0) return counted;
  counted.id = synthetic_id(fmt::format("{}+{}", first.id, index));
  const Time start = first.circumstances.time.value_or(counter.last_time);
  counted.circumstances.time = start + (counter.last_time - start) * index / (counter.crashes - 1);
  counted.circumstances.labels.erase("process_age_seconds");
  counted.derived.summary +=
      fmt::format(" It is one of {} from {} to {}. Its time is an estimate, and its labels are those of the first.",
                  counter.crashes, format_time(start), format_time(counter.last_time));
  return counted;
}

}  // namespace inquest
