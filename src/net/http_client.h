#pragma once

#include <chrono>
#include <cstdint>
#include <functional>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "base/error.h"
#include "net/url.h"

namespace inquest {

struct HttpOptions {
  /// The certificates to trust, in place of the system's.
  std::string ca_file;
  /// If empty, a user and password in the URL are sent as Basic authentication.
  std::string bearer_token;
  /// The time allowed from connecting to the last byte of the response.
  std::chrono::milliseconds deadline = std::chrono::seconds(30);
  std::uint64_t max_response_size = 1 << 20;
  std::optional<Url> proxy;
};

struct HttpRequest {
  std::string method = "POST";
  /// Appended to the URL's path: "/api/v1/cases". May be empty.
  std::string target;
  std::string content_type;
  std::string body;
  std::vector<std::pair<std::string, std::string>> headers;
  /// If set, receives the body of a 2xx response piece by piece, with no size limit.
  std::function<void(std::string_view)> sink;
};

struct HttpResponse {
  int status = 0;
  /// Names are in lower case.
  std::map<std::string, std::string> headers;
  std::string body;

  bool ok() const { return status >= 200 && status < 300; }
};

class DeadlinePassed : public Error {
 public:
  using Error::Error;
};

/// Makes one connection for each request. It follows no redirect.
class HttpClient {
 public:
  /// Refuses a scheme other than http or https, and a CA file that cannot be read.
  HttpClient(Url url, HttpOptions options);

  /// Returns the response, whatever its status. Any other outcome is an Error that names the URL's origin and the
  /// cause.
  HttpResponse send(HttpRequest request) const;

  const Url& url() const { return url_; }

 private:
  Url url_;
  HttpOptions options_;
};

}  // namespace inquest
