#include "collect/fallback_case.h"

#include <algorithm>

#include "base/hash.h"
#include "codec/record_line.h"
#include "collect/host_facts.h"

namespace inquest {
namespace {

constexpr std::size_t max_sent_line = 4 << 20;

Case brief_form(const Case& whole) {
  const Derived& derived = whole.derived;
  // The modules stay, because the study would take a crash without them for one that did not load them.
  return {.id = whole.id,
          .circumstances = whole.circumstances,
          .derived = {.program = derived.program,
                      .modules = derived.modules,
                      .signal = derived.signal,
                      .mechanism = derived.mechanism,
                      .confidence = derived.confidence,
                      .summary = "The collector had no room for this crash, and only counted it.",
                      .site = derived.site,
                      .site_module = derived.site_module,
                      .suspect_module = derived.suspect_module}};
}

bool is_acceptable(const std::string& line) {
  try {
    if (line.size() <= max_sent_line) LineParser().parse(line);
    return line.size() <= max_sent_line;
  } catch (const Error&) {
    return false;
  }
}

}  // namespace

std::string made_up_id(std::string_view unique) {
  constexpr std::size_t digits = 24;
  return hash_in_hex(unique, digits);
}

SerializedCase measured_from(Case measured) {
  SerializedCase result{.id = measured.id,
                        .cluster = cluster_id(measured.derived.mechanism, measured.derived.site),
                        .mechanism = measured.derived.mechanism,
                        .time = measured.circumstances.time.value_or(0),
                        .line = format_line(measured),
                        .brief_line = format_line(brief_form(measured))};
  if (is_acceptable(result.line)) return result;
  measured.observed = {};
  measured.derived.threads.resize(std::min<std::size_t>(1, measured.derived.threads.size()));
  measured.derived.warnings.emplace_back("the case was too large to send whole; only the crashing thread was kept");
  result.line = format_line(measured);
  if (!is_acceptable(result.line)) result.line = result.brief_line;
  return result;
}

Case unanalysed_case(std::string id, const std::string& program, const std::string& reason) {
  return {.id = std::move(id),
          .derived = {.program = program,
                      .mechanism = std::string(mechanisms::unknown),
                      .summary = fmt::format("The collector counted this crash, but did not analyse it: {}.", reason),
                      .site = fmt::format("(not analysed: {})", program)}};
}

SerializedCase of_no_cluster(const SerializedCase& crash) {
  Case other = unanalysed_case(crash.id, "any program", "the spool was full");
  other.circumstances = {.labels = host_labels(), .time = crash.time, .time_source = TimeSource::label};
  return measured_from(std::move(other));
}

Case counted_case(const Case& first, const TallyHeader& tally, std::int64_t index) {
  Case counted = first;
  if (index == 0) return counted;
  counted.id = made_up_id(fmt::format("{}+{}", first.id, index));
  const Time start = first.circumstances.time.value_or(tally.last_time);
  counted.circumstances.time = start + (tally.last_time - start) * index / (tally.crashes - 1);
  counted.circumstances.labels.erase("process_age_seconds");
  counted.derived.summary +=
      fmt::format(" It is one of {} from {} to {}. Its time is an estimate, and its labels are those of the first.",
                  tally.crashes, format_time(start), format_time(tally.last_time));
  return counted;
}

}  // namespace inquest
