#pragma once

#include <string>

#include "collect/outbox.h"

namespace inquest {

/// An id of the usual form, for a crash whose own is not known.
std::string made_up_id(std::string_view unique);

/// Both lines of a case. One that is too large for a server loses its other threads, or else all but its brief form.
SerializedCase measured_from(Case measured);

/// A crash that was counted without a diagnosis. Such crashes form a cluster of their own for each program.
Case unanalysed_case(std::string id, const std::string& program, const std::string& reason);

/// For when there are too many clusters even to count each apart.
SerializedCase of_no_cluster(const SerializedCase& crash);

/// A tally's crash number `index`, from 0. Only the first has its own id, and only the first and last their own time.
Case counted_case(const Case& first, const TallyHeader& tally, std::int64_t index);

}  // namespace inquest
