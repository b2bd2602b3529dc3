#include "server/router.h"

#include <algorithm>
#include <optional>

#include "base/text.h"

namespace inquest {
namespace {

/// If the path matches the pattern, returns the text that matches its "{...}" placeholder.
std::optional<std::string> match(std::string_view pattern, std::string_view path) {
  const std::size_t open = pattern.find('{');
  if (open == std::string_view::npos) return pattern == path ? std::optional<std::string>("") : std::nullopt;
  const std::string_view after = pattern.substr(pattern.find('}') + 1);
  if (path.size() <= open + after.size() || !path.starts_with(pattern.substr(0, open)) || !path.ends_with(after))
    return std::nullopt;
  return std::string(path.substr(open, path.size() - open - after.size()));
}

void add_security_headers(Reply& reply) {
  constexpr std::string_view policy = "Content-Security-Policy";
  if (std::ranges::count(reply.headers, policy, &Fields::value_type::first) == 0) {
    reply.headers.emplace_back(
        policy,
        "default-src 'none'; script-src 'self'; style-src 'self'; connect-src 'self'; img-src data:; "
        "base-uri 'none'; form-action 'none'; frame-ancestors 'none'");
  }
  reply.headers.insert(reply.headers.end(), {{"Cache-Control", "no-store"},
                                             {"X-Content-Type-Options", "nosniff"},
                                             {"Cross-Origin-Resource-Policy", "same-origin"}});
}

}  // namespace

Router::Router(std::vector<Route> routes, const Access& access, int requests_per_second, Metrics& metrics, Log log)
    : routes_(std::move(routes)),
      access_(access),
      rate_limit_(requests_per_second),
      metrics_(metrics),
      log_(std::move(log)) {}

Reply Router::dispatch(const Request& request, std::string_view& route_path) {
  const Route* chosen = nullptr;
  std::string argument;
  std::vector<std::string> other_methods;
  for (const Route& route : routes_) {
    std::optional<std::string> matched = match(route.path, request.path);
    if (matched && route.method != request.method) other_methods.emplace_back(route.method);
    if (!matched || route.method != request.method) continue;
    chosen = &route;
    argument = std::move(*matched);
    route_path = route.path;
    break;
  }
  // An unknown path needs a token too, so that an unauthenticated client cannot discover the routes.
  const Role role = chosen != nullptr ? chosen->role : Role::reader;
  if (role != Role::anyone) rate_limit_.admit(request.peer);
  access_.check_site(request);
  access_.check_token(request, role);
  if (chosen != nullptr) return chosen->answer(request, argument);
  if (other_methods.empty()) throw Refusal(404, "there is no such route; the API is under /api/v1");
  throw Refusal(405, "this route takes " + list_in_words(other_methods), {{"Allow", join(other_methods, ", ")}});
}

Reply Router::answer(const Request& request) {
  const auto start = std::chrono::steady_clock::now();
  std::string_view route = "other";
  Reply reply;
  try {
    reply = dispatch(request, route);
  } catch (const Refusal& refusal) {
    reply = refusal.reply();
  } catch (const std::exception& error) {
    // Client errors are Refusals, so this is a failure of the store or the machine.
    log_(fmt::format("{} {}: {}", request.method, route, error.what()));
    reply = Refusal(503, error.what(), {{"Retry-After", "5"}}).reply();
  }
  add_security_headers(reply);
  const std::chrono::duration<double> taken = std::chrono::steady_clock::now() - start;
  const std::string labels =
      fmt::format(R"(method="{}",route="{}")", route == "other" ? "other" : request.method, route);
  metrics_.add(Metric::requests, 1, fmt::format(R"({},status="{}")", labels, reply.status));
  metrics_.add(Metric::request_seconds, taken.count(), labels);
  return reply;
}

}  // namespace inquest
