#pragma once

#include <optional>
#include <string>

#include "net/url.h"

namespace inquest {

/// The proxy through which to reach `target`: `chosen` if it is set, and otherwise the one that http_proxy or
/// https_proxy names, unless no_proxy lists the host. Loopback is always reached directly.
std::optional<Url> proxy_for(const Url& target, const std::string& chosen = {});

}  // namespace inquest
