#pragma once

#include <string>
#include <string_view>

#include "model/annotated_study.h"

namespace inquest {

/// The report, as one self-contained HTML file.
std::string report_html(const Report& report);

/// The three files of the server's page, which loads its data from the API.
std::string_view page_html();
std::string_view page_css();
std::string page_js();

}  // namespace inquest
