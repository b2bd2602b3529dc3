#pragma once

#include <functional>
#include <map>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "base/error.h"
#include "codec/json_writer.h"

namespace inquest {

using Fields = std::vector<std::pair<std::string, std::string>>;

struct Request {
  /// A HEAD request appears as GET.
  std::string method;
  std::string path;
  Fields query;
  /// Names are in lower case. The values of a repeated header are joined by commas.
  std::map<std::string, std::string, std::less<>> headers;
  /// The client's address, without its port.
  std::string peer;
  /// Reads the body, without decompressing it. Throws a Refusal if the body exceeds `limit` bytes. The body is not
  /// read before this call.
  std::function<std::string(std::size_t limit)> read_body;

  /// Empty if the header is absent.
  std::string_view header(std::string_view name) const;
};

struct Reply {
  int status = 200;
  std::string type = "application/json";
  std::string body;
  Fields headers;
};

/// Thrown to answer a request with an HTTP error status.
class Refusal : public Error {
 public:
  Refusal(int status, const std::string& message, Fields headers = {})
      : Error(message), status_(status), headers_(std::move(headers)) {}

  Reply reply() const;

 private:
  int status_;
  Fields headers_;
};

/// Must not throw.
using Handler = std::function<Reply(const Request&)>;

/// One JSON object, in the form that `--json` gives.
Reply json_reply(const std::function<void(JsonWriter&)>& write_members, const Warnings& warnings = {});
inline Reply markdown_reply(std::string text) {
  return {.type = "text/markdown; charset=utf-8", .body = std::move(text)};
}

}  // namespace inquest
