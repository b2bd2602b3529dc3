#pragma once

#include <string>
#include <string_view>

#include "model/annotated_study.h"

namespace inquest {

/// One page that needs nothing else.
std::string report_html(const Report& report);

/// The three files of the server's page, which asks the API for all that it shows.
std::string_view page_html();
std::string_view page_css();
std::string page_js();

}  // namespace inquest
