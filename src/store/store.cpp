#include "store/store.h"

#include <algorithm>

#include "base/unicode.h"
#include "model/case_codec.h"
#include "model/record_line.h"
#include "store/case_facts.h"

namespace inquest {
namespace {

constexpr std::string_view note_kind = "note", move_kind = "move", announcement_kind = "announcement";

Store::Entry entry_for(const ClusterMove& move) {
  return {std::string(move_kind), move.from + " " + move.to, format_line(move)};
}

Store::Entry entry_by_content(std::string_view kind, const SideRecord& record) {
  std::string line = format_line(record);
  return {std::string(kind), digest_of(line), std::move(line)};
}

template <typename T>
std::vector<T> parse_entries(const std::vector<std::string>& lines) {
  LineParser parser;
  std::vector<T> records;
  for (const std::string& line : lines) {
    const Record record = parser.parse(line);
    if (const T* wanted = std::get_if<T>(std::get_if<SideRecord>(&record))) records.push_back(*wanted);
  }
  return records;
}

using MoveCounts = std::map<std::pair<std::string, std::string>, std::int64_t>;

MoveCounts counts_of(const std::vector<ClusterMove>& moves) {
  MoveCounts counts;
  for (const ClusterMove& move : moves) counts[{move.from, move.to}] += move.cases;
  return counts;
}

std::optional<std::string> successor(const std::vector<ClusterMove>& moves, std::string_view prefix) {
  const ClusterMove* best = nullptr;
  for (const ClusterMove& move : moves) {
    if (move.from.starts_with(prefix) && (best == nullptr || move.cases > best->cases)) best = &move;
  }
  return best != nullptr ? std::optional(best->to) : std::nullopt;
}

}  // namespace

AddOutcome Store::add(std::span<const Case> cases) {
  std::vector<Bytes> observed;
  observed.reserve(cases.size());
  std::vector<NewCase> parts;
  parts.reserve(cases.size());
  for (const Case& one : cases)
    parts.push_back({one.id, one.circumstances, one.derived, observed.emplace_back(encode(one.observed))});
  return add_cases(parts);
}

AddOutcome Store::add(std::span<const EncodedCase> cases) {
  std::vector<Derived> derived;
  derived.reserve(cases.size());
  std::vector<NewCase> parts;
  parts.reserve(cases.size());
  for (const EncodedCase& one : cases)
    parts.push_back({one.id, one.circumstances, derived.emplace_back(decode_derived(one.derived)), one.observed});
  return add_cases(parts);
}

void Store::add_records(std::span<const SideRecord> records) {
  std::vector<HostReport> reports;
  std::vector<Entry> entries;
  std::optional<MoveCounts> counts;
  for (const SideRecord& record : records) {
    if (const auto* report = std::get_if<HostReport>(&record)) {
      reports.push_back(*report);
    } else if (const auto* move = std::get_if<ClusterMove>(&record)) {
      if (!counts) counts = counts_of(moves());
      std::int64_t& count = (*counts)[{move->from, move->to}];
      if (count >= move->cases) continue;
      count = move->cases;
      std::erase_if(entries, [key = entry_for(*move).key](const Entry& entry) { return entry.key == key; });
      entries.push_back(entry_for(*move));
    } else {
      entries.push_back(
          entry_by_content(std::holds_alternative<ClusterNote>(record) ? note_kind : announcement_kind, record));
    }
  }
  if (!reports.empty()) add_host_reports(reports);
  if (!entries.empty()) put_entries(entries);
}

std::vector<Store::Entry> Store::entries_after(const std::vector<ClusterMove>& new_moves) {
  if (new_moves.empty()) return {};
  MoveCounts before = counts_of(moves());
  std::vector<Entry> entries;
  for (const auto& [clusters, cases] : counts_of(new_moves))
    entries.push_back(entry_for({clusters.first, clusters.second, before[clusters] + cases}));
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
  auto all = parse_entries<ClusterNote>(entry_lines(note_kind));
  std::ranges::stable_sort(all, {}, [](const ClusterNote& note) { return std::pair(note.time, note.sequence); });
  return all;
}

std::vector<ClusterMove> Store::moves() {
  return parse_entries<ClusterMove>(entry_lines(move_kind));
}

std::vector<std::string> Store::announced() {
  std::vector<std::string> subjects;
  for (Announcement& one : parse_entries<Announcement>(entry_lines(announcement_kind)))
    subjects.push_back(std::move(one.subject));
  std::ranges::sort(subjects);
  return subjects;
}

void Store::add_note(ClusterNote note) {
  note.sequence = static_cast<std::int64_t>(entry_lines(note_kind).size()) + 1;
  const Entry entry = entry_by_content(note_kind, note);
  // A note that could not be read back would hide all the others.
  LineParser().parse(entry.line);
  put_entries({&entry, 1});
}

std::map<std::string, ClusterHistory> Store::cluster_histories() {
  const std::vector<ClusterMove> all_moves = moves();
  const auto heir_of = [&](std::string cluster) {
    for (std::size_t step = 0; step < all_moves.size(); ++step) {
      const auto next = successor(all_moves, cluster);
      if (!next || count_cases({.cluster = cluster}) > 0) break;
      cluster = *next;
    }
    return cluster;
  };
  std::map<std::string, std::string> heirs;
  std::map<std::string, ClusterHistory> histories;
  for (ClusterNote& note : notes()) {
    const auto [heir, is_new] = heirs.try_emplace(note.cluster);
    if (is_new) heir->second = heir_of(note.cluster);
    ClusterHistory& history = histories[heir->second];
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
