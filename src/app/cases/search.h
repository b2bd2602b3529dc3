#pragma once

#include "store/store.h"

namespace inquest {

constexpr std::size_t max_search_size = 2000;

/// The query's text may be as it was typed. For the first clusters, the result says what holds the text.
SearchResult search(Store& store, SearchQuery query);

}  // namespace inquest
