#include "collect/upload.h"

#include <algorithm>
#include <nlohmann/json.hpp>

#include "base/text.h"

namespace inquest {
namespace {

constexpr int too_large = 413;
constexpr std::int64_t max_retry_after = 3600;

HttpResponse post(const HttpClient& client, std::span<const std::string> lines) {
  HttpRequest request{.target = "/api/v1/cases", .content_type = "application/x-ndjson"};
  for (const std::string& line : lines) request.body += line + "\n";
  try {
    return client.send(std::move(request));
  } catch (const Error& error) {
    throw TryLater(error.what(), 0, false);
  }
}

[[noreturn]] void refuse(const HttpClient& client, const HttpResponse& response, const nlohmann::json& body) {
  const auto error = body.find("error");
  const auto wait = response.headers.find("retry-after");
  const std::int64_t seconds = wait == response.headers.end() ? 0 : parse_integer(wait->second).value_or(0);
  throw TryLater(fmt::format("{} answered {}{}", client.url().origin(), response.status,
                             error != body.end() && error->is_string() ? ": " + error->get<std::string>() : ""),
                 static_cast<double>(std::clamp<std::int64_t>(seconds, 0, max_retry_after)),
                 response.status < 500 && response.status != 408 && response.status != 429);
}

/// A proxy or a login page can answer 200 too, so the answer must account for every line.
std::optional<std::map<std::size_t, std::string>> read_receipt(const nlohmann::json& body, std::size_t lines) {
  try {
    std::map<std::size_t, std::string> refused;
    for (const nlohmann::json& failure : body.at("failed")) {
      const std::size_t index = failure.at("line").get<std::size_t>() - 1;
      if (index >= lines) return std::nullopt;
      refused[index] = failure.at("error").get<std::string>();
    }
    if (body.at("added").get<std::size_t>() + body.at("duplicates").get<std::size_t>() + refused.size() == lines)
      return refused;
  } catch (const nlohmann::json::exception&) {
    return std::nullopt;
  }
  return std::nullopt;
}

}  // namespace

std::map<std::size_t, std::string> upload(const HttpClient& client, std::span<const std::string> lines) {
  if (lines.empty()) return {};
  const HttpResponse response = post(client, lines);
  if (response.status == too_large) {
    if (lines.size() == 1) return {{0, "it is larger than the server takes"}};
    const std::size_t half = lines.size() / 2;
    auto refused = upload(client, lines.first(half));
    for (auto& [index, reason] : upload(client, lines.subspan(half))) refused[half + index] = std::move(reason);
    return refused;
  }
  const nlohmann::json body = nlohmann::json::parse(response.body, nullptr, false);
  if (!response.ok()) refuse(client, response, body);
  const auto refused = read_receipt(body, lines.size());
  if (!refused) throw TryLater(client.url().origin() + " did not answer as `inquest serve` does", 0, true);
  return *refused;
}

}  // namespace inquest
