#pragma once

#include <string>

#include "collect/outbox.h"

namespace inquest {

/// An id of the usual form, for a crash whose real id is not known.
std::string synthetic_id(std::string_view unique);

/// Formats a case and its fallback case, which has the verdict but no stacks. A case that is too large for a server
/// keeps only its crashing thread; if it is still too large, the fallback case replaces it.
SerializedCase serialize_case(Case crash);

/// A crash that was counted without a diagnosis. Such crashes form one cluster for each program.
Case unanalysed_case(std::string id, const std::string& program, const std::string& reason);

/// Replaces a crash when there are too many clusters to give each an overflow counter.
SerializedCase catch_all_case(const SerializedCase& crash);

/// The case for crash number `index` (from 0) of an overflow counter. Only the first has its real id, and only the
/// first and the last have their real times.
Case counted_case(const Case& first, const OverflowCounter& counter, std::int64_t index);

}  // namespace inquest
