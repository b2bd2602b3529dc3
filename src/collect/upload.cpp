#include "collect/upload.h"

#include <algorithm>
#include <optional>

#include "base/text.h"
#include "codec/json_reader.h"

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

[[noreturn]] void throw_refusal(const HttpClient& client, const HttpResponse& response) {
  const std::optional<JsonDocument> body = JsonDocument::try_parse(response.body);
  const std::optional<JsonValue> error = body ? body->root().find("error") : std::nullopt;
  const auto wait = response.headers.find("retry-after");
  const std::int64_t seconds = wait == response.headers.end() ? 0 : parse_integer(wait->second).value_or(0);
  throw TryLater(fmt::format("{} answered {}{}", client.url().origin(), response.status,
                             error && error->is_string() ? ": " + std::string(error->string()) : ""),
                 static_cast<double>(std::clamp<std::int64_t>(seconds, 0, max_retry_after)),
                 response.status < 500 && response.status != 408 && response.status != 429);
}

/// A proxy or a login page can also answer 200, so the response must account for every line.
std::optional<std::map<std::size_t, std::string>> read_receipt(const std::string& text, std::size_t lines) try {
  const JsonDocument document(text);
  const JsonValue body = document.root();
  std::map<std::size_t, std::string> refused;
  for (const JsonValue& failure : body.at("failed").elements()) {
    const std::size_t index = failure.at("line").integer<std::size_t>() - 1;
    if (index >= lines) return std::nullopt;
    refused[index] = failure.at("error").string();
  }
  const std::size_t stored =
      std::size_t{body.at("added").integer<std::uint32_t>()} + body.at("duplicates").integer<std::uint32_t>();
  if (stored + refused.size() != lines) return std::nullopt;
  return refused;
} catch (const JsonError&) {
  return std::nullopt;
}

}  // namespace

std::map<std::size_t, std::string> upload(const HttpClient& client, std::span<const std::string> lines) {
  if (lines.empty()) return {};
  const HttpResponse response = post(client, lines);
  if (response.status == too_large) {
    if (lines.size() == 1) return {{0, "it is larger than the server accepts"}};
    const std::size_t half = lines.size() / 2;
    auto refused = upload(client, lines.first(half));
    for (auto& [index, reason] : upload(client, lines.subspan(half))) refused[half + index] = std::move(reason);
    return refused;
  }
  if (!response.ok()) throw_refusal(client, response);
  const auto refused = read_receipt(response.body, lines.size());
  if (!refused) throw TryLater(client.url().origin() + " did not answer as `inquest serve` does", 0, true);
  return *refused;
}

}  // namespace inquest
