#pragma once

#include <optional>

#include "codec/json_writer.h"
#include "model/finding.h"

namespace inquest {

template <typename Value, typename Write>
void object_or_null(JsonWriter& json, const std::optional<Value>& value, const Write& write_members) {
  if (value) {
    json.object([&] { write_members(*value); });
  } else {
    json.null();
  }
}

/// These write the members of an object that the caller has opened. A finding's `sentence` is left to the caller.
void write_feature(JsonWriter& json, const Feature& feature);
void write_finding(JsonWriter& json, const Finding& finding);
/// `introduced` and `last_seen_in`.
void write_build_bounds(JsonWriter& json, const ClusterStudy& entry);

/// These write a value.
void write_features(JsonWriter& json, const std::vector<Feature>& features);
void write_interval(JsonWriter& json, const Interval& interval);
void write_build_rates(JsonWriter& json, const std::optional<BuildRates>& rates);

}  // namespace inquest
