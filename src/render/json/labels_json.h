#pragma once

#include "codec/json_writer.h"
#include "model/case.h"

namespace inquest {

/// Writes the member `labels` of an object that the caller has opened.
inline void write_labels(JsonWriter& json, const Labels& labels) {
  json.key("labels").object([&] {
    for (const auto& [key, value] : labels) json.key(key).string(value);
  });
}

}  // namespace inquest
