#pragma once

#include <span>
#include <string>
#include <vector>

#include "store/sighting_index.h"
#include "store/site_index.h"

namespace inquest {

/// Stores one batch of cases so that each crash is one case, however many logs and dumps tell of it.
/// The indexes that this needs are kept only once a store has a case from a log.
class AccountFiler {
 public:
  /// For the first batch with a case from a log, this indexes the dumps that are already stored.
  AccountFiler(Store& store, bool has_text);

  static bool is_indexed(Store& store);
  AddOutcome add(std::span<const Store::NewCase> cases, Store::Matching matching);

 private:
  /// A new account of a crash for which `holder` stands.
  struct Match {
    const Store::NewCase* incoming = nullptr;
    std::string holder;
  };

  void index_stored_dumps();
  void sort_in(const Store::NewCase& incoming, Sighting sighting, Store::Matching matching);
  bool is_stored(const std::string& id) const;
  void improve_texts();
  void replace_texts();

  Store& store_;
  bool is_indexed_ = false;
  SightingIndex sightings_;
  SiteIndex sites_;
  std::vector<Store::NewCase> added_;
  std::set<std::string> added_ids_;
  std::vector<CaseLabels> labels_;
  /// Accounts from logs whose holder is one too; and dumps whose holder is from a log.
  std::vector<Match> improving_;
  std::vector<Match> replacing_;
};

}  // namespace inquest
