#include "net/proxy.h"

#include <algorithm>

#include "base/environment_variable.h"
#include "base/error.h"
#include "base/text.h"

namespace inquest {
namespace {

std::string either_variable(const char* first, const char* second) {
  const std::string value = environment_variable(first);
  return value.empty() ? environment_variable(second) : value;
}

/// An entry stands for a host and for every name under it.
bool is_exempt(const Url& target) {
  std::string list = to_lower(either_variable("no_proxy", "NO_PROXY"));
  std::ranges::replace(list, ',', ' ');
  return std::ranges::any_of(split_words(list), [&](std::string_view entry) {
    if (entry == "*" || entry == target.authority()) return true;
    entry.remove_prefix(std::min(entry.find_first_not_of("*."), entry.size()));
    return target.host == entry || target.host.ends_with(fmt::format(".{}", entry));
  });
}

}  // namespace

std::optional<Url> proxy_for(const Url& target, const std::string& chosen) {
  if (is_loopback(target.host) || (chosen.empty() && is_exempt(target))) return std::nullopt;
  const std::string text = !chosen.empty()            ? chosen
                           : target.scheme == "https" ? either_variable("https_proxy", "HTTPS_PROXY")
                                                      : either_variable("http_proxy", "HTTP_PROXY");
  if (text.empty()) return std::nullopt;
  Url proxy = with_context("the proxy", [&] { return parse_url(contains(text, "://") ? text : "http://" + text); });
  if (proxy.scheme != "http") fail("the proxy {} cannot be used: its URL must start with http://", proxy.origin());
  return proxy;
}

}  // namespace inquest
