#include "store/sighting_index.h"

#include <algorithm>
#include <ranges>

#include "base/base64.h"
#include "codec/case_codec.h"
#include "store/entries.h"

// A sighting is one entry of the kind "seen:id ID", and an empty one of the kind "seen:MARK" for each of its marks.
// All have its id as their key.

namespace inquest {
namespace {

std::string kind_of(std::string_view mark) {
  return std::string(entry_kinds::sighting).append(mark);
}

std::string holder_mark(const std::string& holder) {
  return "held by " + holder;
}

std::vector<std::string> all_marks(const Sighting& sighting) {
  std::vector<std::string> marks = marks_of(sighting);
  if (sighting.holder != sighting.id) marks.push_back(holder_mark(sighting.holder));
  return marks;
}

}  // namespace

void SightingIndex::fetch_sightings(const std::set<std::string>& ids) {
  std::vector<std::string> kinds;
  for (const std::string& id : ids) {
    if (by_id_.try_emplace(id).second) kinds.push_back(kind_of("id " + id));
  }
  for (const Store::Entry& entry : store_.entries_of(kinds))
    by_id_[entry.key] = decode_sighting(from_base64(std::string_view(entry.line).substr(entry.line.find(' ') + 1)));
}

void SightingIndex::fetch_marks(const std::vector<std::string>& marks) {
  std::vector<std::string> kinds;
  for (const std::string& mark : marks) {
    if (fetched_marks_.insert(mark).second) kinds.push_back(kind_of(mark));
  }
  const std::vector<Store::Entry> entries = store_.entries_of(kinds);
  std::set<std::string> ids;
  for (const Store::Entry& entry : entries) ids.insert(entry.key);
  fetch_sightings(ids);
  for (const Store::Entry& entry : entries) {
    if (const auto& sighting = by_id_[entry.key])
      by_mark_[entry.kind.substr(entry_kinds::sighting.size())].push_back(&*sighting);
  }
}

void SightingIndex::prefetch(std::span<const Sighting> sightings) {
  std::set<std::string> ids;
  for (const Sighting& sighting : sightings) ids.insert(sighting.id);
  fetch_sightings(ids);
  std::vector<std::string> marks;
  for (const Sighting& sighting : sightings) {
    if (find(sighting.id) == nullptr) std::ranges::move(marks_to_look_up(sighting), std::back_inserter(marks));
  }
  fetch_marks(marks);
}

const Sighting* SightingIndex::find(const std::string& id) {
  if (!by_id_.contains(id)) fetch_sightings({id});
  const std::optional<Sighting>& sighting = by_id_[id];
  return sighting ? &*sighting : nullptr;
}

std::vector<const Sighting*> SightingIndex::accounts_of(const std::string& holder) {
  fetch_marks({holder_mark(holder)});
  std::vector<const Sighting*> accounts = by_mark_[holder_mark(holder)];
  if (const Sighting* own = find(holder)) accounts.push_back(own);
  return accounts;
}

const Sighting* SightingIndex::find_same_crash(const Sighting& sighting) {
  std::set<std::pair<std::int64_t, std::string>> candidates;
  for (const std::string& mark : marks_to_look_up(sighting)) {
    for (const Sighting* other : by_mark_[mark] | std::views::reverse | std::views::take(Store::max_entries_of_kind)) {
      const std::int64_t score = are_distinct(sighting, *other) ? 0 : likeness(sighting, *other);
      if (score > 0) candidates.emplace(-score, other->holder);
    }
  }
  for (const auto& [score, holder] : candidates) {
    const auto is_distinct = [&](const Sighting* other) { return are_distinct(sighting, *other); };
    if (std::ranges::none_of(accounts_of(holder), is_distinct)) return find(holder);
  }
  return nullptr;
}

void SightingIndex::add(Sighting sighting) {
  changed_.insert(sighting.id);
  std::optional<Sighting>& slot = by_id_[sighting.id];
  const Sighting& added = slot.emplace(std::move(sighting));
  for (const std::string& mark : all_marks(added)) by_mark_[mark].push_back(&added);
}

void SightingIndex::change_holder(const std::string& from, const std::string& to) {
  for (const Sighting* account : accounts_of(from)) {
    Sighting moved = *account;
    moved.holder = to;
    add(std::move(moved));
  }
}

void SightingIndex::write() {
  std::vector<Store::Entry> entries;
  for (const std::string& id : std::exchange(changed_, {})) {
    const Sighting& sighting = *find(id);
    const std::string time = sortable_time(sighting.time);
    entries.push_back({kind_of("id " + id), id, time + " " + to_base64(encode(sighting))});
    for (const std::string& mark : all_marks(sighting)) entries.push_back({kind_of(mark), id, time});
  }
  if (!entries.empty()) store_.put_entries(entries);
}

}  // namespace inquest
