#pragma once

#include <string>
#include <string_view>

#include "input/byte_source.h"

namespace inquest {

bool is_url(std::string_view path);

/// The URL as it is shown and stored: without its user, password and query, which may be secret.
std::string name_of_url(std::string_view url);

/// Opens an http or https URL. Only the ranges that are read are fetched, if the server allows that.
OpenInput open_url(const std::string& url);

}  // namespace inquest
