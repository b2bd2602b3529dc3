#pragma once

#include <optional>
#include <string>
#include "render/shared/report.h"
#include "render/text/case_text.h"

namespace inquest {

std::string case_markdown(const Case& shown, const std::optional<SourceExcerpt>& source, const CaseSections& sections);

/// The conclusions, a table of the page's clusters, and a section for each that has a typical case.
std::string report_markdown(const Report& report);

/// A tracker takes about 64 KB.
constexpr std::size_t max_clusters_in_a_ticket = 50, max_cases_in_a_ticket = 10;

}  // namespace inquest
