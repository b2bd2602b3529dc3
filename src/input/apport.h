#pragma once

#include <memory>
#include <string_view>

#include <map>
#include <string>
#include "input/byte_source.h"

namespace inquest {

bool is_apport_report(std::string_view start);

/// Adds the labels that a field of a report gives, if it gives any.
void add_apport_label(std::string_view key, std::string_view value, std::map<std::string, std::string>& labels);

/// The report's CoreDump field, decoded but still compressed; or, if it has none, the report's own text.
/// Fields can follow the core, so `facts` is complete only when the stream has ended.
std::unique_ptr<Stream> core_in_apport_report(std::unique_ptr<Stream> report, std::shared_ptr<WrapperFacts> facts);

}  // namespace inquest
