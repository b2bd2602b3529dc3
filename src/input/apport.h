#pragma once

#include <memory>
#include <string_view>

#include "input/byte_source.h"

namespace inquest {

bool is_apport_report(std::string_view start);

/// The report's CoreDump field, decoded but still compressed; or, if it has none, the report's own text.
/// Fields can follow the core, so `facts` is complete only when the stream has ended.
std::unique_ptr<Stream> core_in_apport_report(std::unique_ptr<Stream> report, std::shared_ptr<WrapperFacts> facts);

}  // namespace inquest
