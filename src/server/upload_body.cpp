#include "server/upload_body.h"

#include <algorithm>
#include <memory>
#include <utility>

#include "base/text.h"
#include "input/form_data.h"
#include "input/inflating_stream.h"

namespace inquest {
namespace {

constexpr std::size_t max_lines = 10'000;

std::string inflate(std::string_view body, std::size_t limit) {
  const auto stream = inflating_stream(stream_of_text(body));
  std::string plain;
  Bytes chunk(65536);
  while (const std::size_t count = stream->read(chunk)) {
    plain += as_text(ByteView(chunk).first(count));
    if (plain.size() > limit)
      throw Refusal(413, fmt::format("the body inflates to more than {} bytes", with_commas(limit)));
  }
  if (!stream->damage().empty()) throw Refusal(400, "the body cannot be inflated: " + stream->damage());
  return plain;
}

/// Whether the headers say that the body is compressed.
bool is_encoded(const Request& request) {
  const std::string encoding = to_lower(request.header("content-encoding"));
  if (encoding == "gzip" || encoding == "zstd") return true;
  if (encoding.empty() || encoding == "identity") return false;
  throw Refusal(415, "Content-Encoding must be gzip or zstd", {{"Accept-Encoding", "gzip, zstd"}});
}

std::vector<std::string_view> lines_of(std::string_view body) {
  if (body.starts_with("\xef\xbb\xbf")) body.remove_prefix(3);
  if (body.ends_with('\n')) body.remove_suffix(1);
  if (std::cmp_greater_equal(std::ranges::count(body, '\n'), max_lines))
    throw Refusal(413, fmt::format("the body has more than {} lines", with_commas(max_lines)));
  return split(body, '\n');
}

}  // namespace

std::string read_body(const Request& request, std::size_t limit) {
  const bool declared_compressed = is_encoded(request);
  std::string bytes = request.read_body(limit);
  if (declared_compressed && !is_compressed(bytes))
    throw Refusal(400, "the body is not compressed, though Content-Encoding says so");
  return bytes;
}

std::string decoded_body(const Request& request, std::string body, std::size_t limit) {
  return is_encoded(request) ? inflate(body, limit) : std::move(body);
}

UploadBody::UploadBody(const Request& request, std::size_t limit) : limit_(limit) {
  if (is_form(request.header("content-type")))
    throw Refusal(415, "send the lines as the body itself, not in a form (with curl: --data-binary @FILE)");
  bytes_ = read_body(request, limit);
}

std::vector<std::string_view> UploadBody::lines() {
  if (is_compressed(bytes_)) bytes_ = inflate(bytes_, limit_);
  return lines_of(bytes_);
}

}  // namespace inquest
