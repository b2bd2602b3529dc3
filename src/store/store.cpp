#include "store/store.h"

#include <algorithm>
#include <deque>

#include "codec/case_codec.h"
#include "store/cluster_moves.h"
#include "store/entries.h"

namespace inquest {
namespace {

/// A file or a tar can claim any time, and sums of such times would overflow. `corrected` keeps what is changed.
const Circumstances& with_plausible_time(const Circumstances* given, std::deque<Circumstances>& corrected) {
  if (!given->time || is_plausible_time(*given->time)) return *given;
  return corrected.emplace_back(Circumstances{.path = given->path, .labels = given->labels});
}

}  // namespace

AddOutcome Store::add(std::span<const Case> cases) {
  std::deque<Circumstances> corrected;
  std::deque<Bytes> observed;
  std::vector<NewCase> parts;
  parts.reserve(cases.size());
  for (const Case& one : cases) {
    parts.push_back({one.id, with_plausible_time(&one.circumstances, corrected), one.derived,
                     observed.emplace_back(encode(one.observed))});
  }
  return add_cases(parts);
}

AddOutcome Store::add(std::span<const EncodedCase> cases) {
  std::deque<Circumstances> corrected;
  std::deque<Derived> derived;
  std::vector<NewCase> parts;
  parts.reserve(cases.size());
  for (const EncodedCase& one : cases) {
    parts.push_back({one.id, with_plausible_time(&one.circumstances, corrected),
                     derived.emplace_back(decode_derived(one.derived)), one.observed});
  }
  return add_cases(parts);
}

void Store::add_records(std::span<const SideRecord> records) {
  LineParser parser;
  std::vector<HostReport> reports;
  std::vector<Entry> entries;
  MoveCounts given;
  for (const SideRecord& record : records) {
    check_storable(record, parser);
    if (const auto* report = std::get_if<HostReport>(&record)) {
      reports.push_back(*report);
    } else if (const auto* move = std::get_if<ClusterMove>(&record)) {
      std::int64_t& cases = given[{move->from, move->to}];
      cases = std::max(cases, move->cases);
    } else {
      entries.push_back(entry_for(record));
    }
  }
  // A move's count is a total so far, so the larger one stands.
  MoveCounts stored = given.empty() ? MoveCounts() : counts_of(moves());
  for (const auto& [clusters, cases] : given) {
    if (cases > stored[clusters]) entries.push_back(entry_for(ClusterMove{clusters.first, clusters.second, cases}));
  }
  if (!reports.empty()) add_host_reports(reports);
  if (!entries.empty()) put_entries(entries);
}

std::vector<Store::Entry> Store::entries_after(const std::vector<ClusterMove>& new_moves) {
  if (new_moves.empty()) return {};
  MoveCounts before = counts_of(moves());
  std::vector<Entry> entries;
  for (const auto& [clusters, cases] : counts_of(new_moves))
    entries.push_back(entry_for(ClusterMove{clusters.first, clusters.second, before[clusters] + cases}));
  return entries;
}

std::vector<CaseSummary> Store::list_cases(const CaseQuery& query) {
  std::vector<CaseSummary> summaries;
  visit_summaries(query, [&](const CaseSummary& summary) { summaries.push_back(summary); });
  return summaries;
}

std::vector<HostSpan> Store::host_spans(const Selection& selection) {
  const auto wanted = selection.values_by_key();
  const auto is_selected = [&](const HostSpan& span) {
    return std::ranges::all_of(wanted, [&](const auto& filter) {
      const auto label = span.labels.find(filter.first);
      if (filter.first != "host" && label == span.labels.end()) return true;
      return std::ranges::count(filter.second, filter.first == "host" ? span.host : label->second) > 0;
    });
  };
  std::vector<HostSpan> spans;
  visit_host_days(selection, [&](const HostSpan& day) {
    HostSpan* last = spans.empty() ? nullptr : &spans.back();
    if (last != nullptr && last->host == day.host && day.first - last->last <= seconds_per_day &&
        last->labels == day.labels) {
      last->last = std::max(last->last, day.last);
      last->reports += day.reports;
    } else {
      spans.push_back(day);
    }
  });
  std::erase_if(spans, std::not_fn(is_selected));
  return spans;
}

std::vector<ClusterNote> Store::notes() {
  auto all = parse_entries<ClusterNote>(entry_lines(entry_kinds::note));
  std::ranges::stable_sort(all, {}, [](const ClusterNote& note) { return std::pair(note.time, note.sequence); });
  return all;
}

std::vector<ClusterMove> Store::moves() {
  return parse_entries<ClusterMove>(entry_lines(entry_kinds::move));
}

std::vector<std::string> Store::announced() {
  std::vector<std::string> subjects;
  for (Announcement& one : parse_entries<Announcement>(entry_lines(entry_kinds::announcement)))
    subjects.push_back(std::move(one.subject));
  std::ranges::sort(subjects);
  return subjects;
}

void Store::add_note(ClusterNote note) {
  note.sequence = static_cast<std::int64_t>(entry_lines(entry_kinds::note).size()) + 1;
  const SideRecord record = std::move(note);
  add_records({&record, 1});
}

std::map<std::string, ClusterHistory> Store::cluster_histories() {
  std::vector<ClusterNote> all_notes = notes();
  if (all_notes.empty()) return {};
  const std::vector<ClusterMove> all_moves = moves();
  Heirs heirs(all_moves, all_moves.empty() ? std::vector<std::string>() : cluster_ids());
  std::map<std::string, ClusterHistory> histories;
  for (ClusterNote& note : all_notes) {
    ClusterHistory& history = histories[heirs.of(note.cluster)];
    if (note.status) {
      history.status = *note.status;
      history.status_time = note.time;
      history.build = note.build;
    }
    history.notes.push_back(std::move(note));
  }
  return histories;
}

std::optional<std::string> Store::successor_of_cluster(const std::string& prefix) {
  return successor(moves(), prefix);
}

}  // namespace inquest
