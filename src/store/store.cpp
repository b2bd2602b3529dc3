#include "store/store.h"

#include <algorithm>
#include <deque>
#include <set>

#include "codec/case_codec.h"
#include "store/account_filer.h"
#include "store/cluster_filer.h"
#include "store/cluster_moves.h"
#include "store/entries.h"
#include "store/placeholders.h"
#include "store/site_index.h"

namespace inquest {
namespace {

/// A file or a tar can claim any time, and sums of such times would overflow. `corrected` owns the changed copies.
const Circumstances& with_plausible_time(const Circumstances* given, std::deque<Circumstances>& corrected) {
  if (!given->time || is_plausible_time(*given->time)) return *given;
  return corrected.emplace_back(Circumstances{.path = given->path, .labels = given->labels});
}

}  // namespace

AddOutcome Store::add(std::span<const Case> cases, Matching matching) {
  AccountFiler accounts(*this, std::ranges::any_of(cases, [](const Case& one) { return one.derived.is_from_text; }));
  std::deque<Circumstances> corrected;
  std::deque<Bytes> observed;
  std::deque<Derived> refiled;
  ClusterFiler filer(*this, known_clusters_, ClusterFiler::Cases::added);
  std::vector<NewCase> parts;
  parts.reserve(cases.size());
  for (const Case& one : cases) {
    const Derived* derived = &one.derived;
    if (auto cluster = filer.cluster_for(one.derived); cluster != one.derived.filed_under) {
      refiled.emplace_back(one.derived).filed_under = std::move(cluster);
      derived = &refiled.back();
    }
    parts.push_back({one.id, with_plausible_time(&one.circumstances, corrected), *derived,
                     observed.emplace_back(encode(one.observed))});
  }
  return accounts.add(parts, matching);
}

AddOutcome Store::add(std::span<const EncodedCase> cases) {
  std::deque<Circumstances> corrected;
  std::deque<Derived> derived;
  for (const EncodedCase& one : cases) derived.push_back(decode_derived(one.derived));
  AccountFiler accounts(*this, std::ranges::any_of(derived, &Derived::is_from_text));
  ClusterFiler filer(*this, known_clusters_, ClusterFiler::Cases::added);
  std::vector<NewCase> parts;
  parts.reserve(cases.size());
  for (const EncodedCase& one : cases) {
    Derived& decoded = derived[parts.size()];
    decoded.filed_under = filer.cluster_for(decoded);
    parts.push_back({one.id, with_plausible_time(&one.circumstances, corrected), decoded, one.observed});
  }
  return accounts.add(parts, Matching::by_crash);
}

AddOutcome Store::add_or_complete(std::span<const NewCase> cases) {
  AddOutcome outcome = add_cases(cases);
  if (outcome.duplicates == 0) return outcome;
  std::map<std::string, const NewCase*> from_dumps;
  std::vector<std::string> ids;
  for (const NewCase& one : cases) {
    if (!one.derived.is_imported() && !one.derived.is_from_text && from_dumps.emplace(one.id, &one).second)
      ids.push_back(one.id);
  }
  std::vector<EncodedCase> full;
  for (const std::string& id : ids_with_little_observed(ids, encode(Observed()).size())) {
    if (!is_placeholder(load(id).derived)) continue;
    const NewCase& one = *from_dumps.at(id);
    full.push_back({.id = id, .observed = {one.observed.begin(), one.observed.end()}, .derived = encode(one.derived)});
  }
  if (!full.empty()) replace_filed(full);
  const std::size_t completed = std::min(full.size(), outcome.duplicates);
  outcome.added += completed;
  outcome.duplicates -= completed;
  return outcome;
}

void Store::check_writable() {
  for (const std::size_t size : {256 << 10, 1})
    put_entries(std::array{Entry{std::string(entry_kinds::probe), "room", std::string(size, '-')}});
}

std::size_t Store::replace_derived(std::span<const EncodedCase> cases) {
  ClusterFiler filer(*this, known_clusters_, ClusterFiler::Cases::replaced);
  std::vector<EncodedCase> filed(cases.begin(), cases.end());
  SiteIndex sites(*this);
  const bool is_indexed = AccountFiler::is_indexed(*this);
  for (EncodedCase& one : filed) {
    Derived derived = decode_derived(one.derived);
    if (is_indexed) sites.note(one.id, derived);
    auto cluster = filer.cluster_for(derived);
    if (cluster == derived.filed_under) continue;
    derived.filed_under = std::move(cluster);
    one.derived = encode(derived);
  }
  const std::size_t moved = replace_filed(filed);
  sites.write();
  return moved;
}

void Store::add_records(std::span<const SideRecord> records) {
  std::vector<HostReport> reports;
  std::vector<Entry> entries;
  std::vector<std::string> frame_lines;
  MoveCounts given;
  for (const SideRecord& record : records) {
    if (const auto* report = std::get_if<HostReport>(&record)) {
      reports.push_back(*report);
    } else if (const auto* move = std::get_if<ClusterMove>(&record)) {
      std::int64_t& cases = given[{move->from, move->to}];
      cases = std::max(cases, move->cases);
    } else if (const auto* frames = std::get_if<RuntimeFrameLines>(&record)) {
      frame_lines.insert(frame_lines.end(), frames->lines.begin(), frames->lines.end());
    } else {
      entries.push_back(entry_for(record));
    }
  }
  // A move's count is a total so far, so the larger count is kept.
  MoveCounts stored = given.empty() ? MoveCounts() : counts_of(moves());
  for (const auto& [clusters, cases] : given) {
    if (cases > stored[clusters]) entries.push_back(entry_for(ClusterMove{clusters.first, clusters.second, cases}));
  }
  if (!frame_lines.empty()) add_runtime_frames(frame_lines);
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

void keep_selected_spans(std::vector<HostSpan>& spans, const Selection& selection) {
  const auto wanted = selection.values_by_key();
  const auto is_selected = [&](const HostSpan& span) {
    return std::ranges::all_of(wanted, [&](const auto& filter) {
      const auto label = span.labels.find(filter.first);
      if (filter.first != "host" && label == span.labels.end()) {
        const auto periods = selection.inherited.find(filter.first);
        return periods == selection.inherited.end() ||
               std::ranges::binary_search(periods->second, to_lower(span.host), {}, &HostPeriod::host);
      }
      return std::ranges::count(filter.second, filter.first == "host" ? span.host : label->second) > 0;
    });
  };
  std::erase_if(spans, std::not_fn(is_selected));
}

std::vector<HostSpan> Store::host_spans(const Selection& selection) {
  std::vector<HostSpan> spans;
  visit_host_days(selection, [&](const HostDay& day) {
    HostSpan* last = spans.empty() ? nullptr : &spans.back();
    if (last != nullptr && last->host == day.host && day.times.front() - last->last <= seconds_per_day &&
        last->labels == day.labels) {
      last->last = std::max(last->last, day.times.back());
      last->reports += day.times.size();
    } else {
      spans.push_back({day.host, day.labels, day.times.front(), day.times.back(), day.times.size()});
    }
  });
  keep_selected_spans(spans, selection);
  return spans;
}

std::vector<HostSpan> Store::host_uptime(const Selection& selection) {
  std::vector<HostSpan> spans;
  std::vector<HostDay> days;
  const auto finish_host = [&] { std::ranges::move(find_uptime(std::exchange(days, {})), std::back_inserter(spans)); };
  visit_host_days(selection, [&](const HostDay& day) {
    if (!days.empty() && days.back().host != day.host) finish_host();
    days.push_back(day);
  });
  finish_host();
  keep_selected_spans(spans, selection);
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

std::vector<ClusterRule> Store::cluster_rules() {
  auto all = parse_entries<ClusterRule>(entry_lines(entry_kinds::cluster_rule));
  std::ranges::stable_sort(all, {}, &ClusterRule::sequence);
  return all;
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

ClusterHistories Store::cluster_histories() {
  std::vector<ClusterNote> all_notes = notes();
  if (all_notes.empty()) return {};
  const std::vector<ClusterMove> all_moves = moves();
  std::set<std::string_view> sources;
  for (const ClusterMove& move : all_moves) sources.insert(move.from);
  // Listing the clusters reads every case.
  const bool has_moved = std::ranges::any_of(all_notes, [&](auto& note) { return sources.contains(note.cluster); });
  ClusterSuccessors successors(all_moves, has_moved ? cluster_ids() : std::vector<std::string>());
  ClusterHistories histories;
  for (ClusterNote& note : all_notes) {
    ClusterHistory& history = histories[successors.of(note.cluster)];
    if (note.status) {
      history.status = *note.status;
      history.status_time = note.time;
      history.build = note.build;
    }
    if (note.assignee) history.assignee = *note.assignee;
    history.notes.push_back(std::move(note));
  }
  return histories;
}

// Each runtime-frame line is an entry of its own, so that two writers cannot lose each other's lines. Entries cannot be
// deleted, so a removed line is overwritten with a comment.
constexpr std::string_view removed_line = "#";

std::vector<std::string> Store::runtime_frames() {
  std::vector<std::string> lines = entry_lines(entry_kinds::runtime_frame);
  std::erase(lines, removed_line);
  return lines;
}

bool Store::add_runtime_frames(const std::vector<std::string>& lines) {
  return change_runtime_frames(lines, false);
}

bool Store::replace_runtime_frames(const std::vector<std::string>& lines) {
  return change_runtime_frames(lines, true);
}

bool Store::change_runtime_frames(const std::vector<std::string>& lines, bool remove_others) {
  // Within this size, the lines always fit in one exported record.
  constexpr std::size_t max_size = 2 << 20;
  const std::vector<std::string> stored = runtime_frames();
  std::set<std::string> wanted(lines.begin(), lines.end());
  if (!remove_others) wanted.insert(stored.begin(), stored.end());
  std::size_t size = 0;
  for (const std::string& line : wanted) size += line.size() + 1;
  if (size > max_size) fail("the store's runtime frames would be larger than the limit of {} MiB", max_size >> 20);

  const std::string kind(entry_kinds::runtime_frame);
  std::vector<Entry> entries;
  for (const std::string& line : stored) {
    if (wanted.erase(line) == 0) entries.push_back({kind, line, std::string(removed_line)});
  }
  for (const std::string& line : wanted) entries.push_back({kind, line, line});
  if (!entries.empty()) put_entries(entries);
  return !entries.empty();
}

}  // namespace inquest
