#include "store/account_filer.h"

#include <algorithm>
#include <map>

#include "arch/architecture.h"
#include "codec/case_codec.h"
#include "signature/accounts.h"
#include "store/entries.h"

namespace inquest {
namespace {

constexpr std::string_view started = "started", complete = "complete";

Sighting sighting_of_case(const std::string& id, const Circumstances& circumstances, const Derived& derived,
                          ThreadId pid) {
  const Architecture* architecture = derived.architecture;
  return sighting_of(id, circumstances, derived,
                     {pid, architecture != nullptr ? derived.registers.or_zero(architecture->thread_pointer) : 0});
}

}  // namespace

bool AccountFiler::is_indexed(Store& store) {
  return !store.entry_lines(entry_kinds::index_state).empty();
}

AccountFiler::AccountFiler(Store& store, bool has_text) : store_(store), sightings_(store), sites_(store) {
  const std::vector<std::string> state = store.entry_lines(entry_kinds::index_state);
  is_indexed_ = has_text || !state.empty();
  if (!has_text || (!state.empty() && state.front() == complete)) return;
  // Other writers index their own dumps from the moment that this has started.
  const auto set_state = [&](std::string_view line) {
    store_.put_entries(std::array{Store::Entry{std::string(entry_kinds::index_state), "sightings", std::string(line)}});
  };
  set_state(started);
  index_stored_dumps();
  set_state(complete);
}

void AccountFiler::index_stored_dumps() {
  constexpr std::size_t sightings_per_batch = 5000;
  std::vector<Bytes> encoded;
  store_.visit_cases({}, [&](const Case& stored) {
    if (stored.derived.is_imported()) return;
    encoded.push_back(
        encode(sighting_of_case(stored.id, stored.circumstances, stored.derived, stored.observed.process.pid)));
    sites_.note(stored.id, stored.derived);
  });
  for (std::size_t first = 0; first < encoded.size(); first += sightings_per_batch) {
    SightingIndex batch(store_);
    for (std::size_t i = first; i < std::min(encoded.size(), first + sightings_per_batch); ++i)
      batch.add(decode_sighting(encoded[i]));
    batch.write();
  }
  sites_.write();
}

bool AccountFiler::is_stored(const std::string& id) const {
  return added_ids_.contains(id) || store_.case_ids(id, 1) == std::vector{id};
}

void AccountFiler::sort_in(const Store::NewCase& incoming, Sighting sighting, Store::Matching matching) {
  const Sighting* known = sightings_.find(sighting.id);
  const Sighting* holder = known != nullptr                        ? sightings_.find(known->holder)
                           : matching == Store::Matching::by_crash ? sightings_.find_same_crash(sighting)
                                                                   : nullptr;
  const bool is_news = known == nullptr || (sighting.account && sighting.detail > known->detail);
  if (holder == nullptr || (holder->id == sighting.id && !is_news) || !is_stored(holder->id)) {
    added_.push_back(incoming);
    added_ids_.insert(incoming.id);
    sites_.note(incoming.id, incoming.derived);
    if (known == nullptr || known->holder != sighting.id) sightings_.add(std::move(sighting));
    return;
  }
  const std::string holder_id = holder->id;
  if (!sighting.account) {
    added_.push_back(incoming);
    added_ids_.insert(incoming.id);
    sites_.note(incoming.id, incoming.derived);
    replacing_.push_back({&incoming, holder_id});
    sightings_.change_holder(holder_id, incoming.id);
    sightings_.add(std::move(sighting));
    return;
  }
  CaseLabels& labels = labels_.emplace_back(CaseLabels{holder_id, incoming.circumstances});
  if (!holder->host.empty() && holder_id != sighting.id) labels.circumstances.labels.erase("host");
  if (holder->is_time_exact) labels.circumstances.time_source = TimeSource::none;
  if (!is_news) return;
  if (holder->account) improving_.push_back({&incoming, holder_id});
  sighting.holder = holder_id;
  sightings_.add(std::move(sighting));
}

void AccountFiler::improve_texts() {
  std::map<std::string, Derived> combined;
  for (const auto& [incoming, holder] : improving_) {
    const auto [entry, is_new] = combined.try_emplace(holder);
    entry->second =
        combine_accounts(is_new ? store_.load(holder).derived : std::move(entry->second), incoming->derived);
  }
  std::vector<EncodedCase> cases;
  cases.reserve(combined.size());
  for (const auto& [id, derived] : combined) cases.push_back({.id = id, .derived = encode(derived)});
  if (!cases.empty()) store_.replace_derived(cases);
}

/// The dump takes the labels that only the log gave, and the notes on the log's cluster follow it.
void AccountFiler::replace_texts() {
  std::vector<CaseLabels> labels;
  std::vector<std::string> ids;
  std::vector<ClusterMove> moves;
  for (const auto& [dump, holder] : replacing_) {
    Case text = store_.load(holder);
    merge_circumstances(text.circumstances, dump->circumstances);
    labels.push_back({dump->id, std::move(text.circumstances)});
    ids.push_back(holder);
    ClusterMove move{cluster_of(text.derived).id, cluster_of(dump->derived).id, 1};
    if (move.from != move.to) moves.push_back(std::move(move));
  }
  if (ids.empty()) return;
  store_.add_labels(labels);
  store_.remove_cases(ids);
  if (!moves.empty()) store_.put_entries(store_.entries_after(moves));
}

AddOutcome AccountFiler::add(std::span<const Store::NewCase> cases, Store::Matching matching) {
  if (!is_indexed_) return store_.add_or_complete(cases);
  std::vector<Sighting> sightings;
  for (const Store::NewCase& one : cases) {
    const ThreadId pid = one.observed.empty() ? 0 : decode_observed(one.observed).process.pid;
    if (!one.derived.is_imported()) sightings.push_back(sighting_of_case(one.id, one.circumstances, one.derived, pid));
  }
  sightings_.prefetch(sightings);
  auto sighting = sightings.begin();
  for (const Store::NewCase& one : cases) {
    if (one.derived.is_imported()) {
      added_.push_back(one);
    } else {
      sort_in(one, std::move(*sighting++), matching);
    }
  }

  // The index is written last, so that an interrupted batch is completed when it is given again.
  AddOutcome outcome = added_.empty() ? AddOutcome() : store_.add_or_complete(added_);
  if (!labels_.empty()) outcome.relabelled += store_.add_labels(labels_);
  improve_texts();
  replace_texts();
  sightings_.write();
  sites_.write();
  const std::size_t replaced = std::min(outcome.added, replacing_.size());
  outcome.added -= replaced;
  outcome.duplicates += replaced + labels_.size();
  return outcome;
}

}  // namespace inquest
