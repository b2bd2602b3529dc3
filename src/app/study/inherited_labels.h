#pragma once

#include <optional>
#include "model/fleet.h"
#include "model/selection.h"

namespace inquest {

class Store;

/// Makes a list select as the study does: a case that lacks a label has that of its host at the nearest time. Without
/// a `fleet`, the store's host reports provide one.
Selection with_inherited_labels(Store& store, const std::optional<Fleet>& fleet, Selection selection);

}  // namespace inquest
