#pragma once

#include <array>
#include "store/sqlite/sqlite.h"
#include "store/store.h"

namespace inquest {

/// The bytes that the ids up to some row are made of. Ids are the one text that cases do not share, and most are
/// hexadecimal, so this spares most searches from reading them.
struct IdAlphabet {
  std::array<bool, 256> has_byte{};
  std::int64_t last_row = 0;
  /// It shows whether the row has been removed, and its number used again.
  std::string last_id;
};

SearchResult search_cases(Database& database, const SearchQuery& query, IdAlphabet& alphabet);

}  // namespace inquest
