#pragma once

#include <string>
#include <string_view>

#include "render/shared/report.h"

namespace inquest {

/// These keep a report small enough to attach.
constexpr std::size_t max_clusters_in_a_report = 1000, max_cases_in_a_report = 300;

/// The report, as one self-contained HTML file.
std::string report_html(const Report& report);

/// The three files of the server's page, which loads its data from the API.
std::string_view page_html();
std::string_view page_css();
std::string page_js();

/// It needs no other file, because those need a token.
std::string sign_in_html();

}  // namespace inquest
