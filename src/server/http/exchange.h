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
  /// HEAD is given as GET.
  std::string method;
  std::string path;
  Fields query;
  /// Names are in lower case. The values of a repeated header are joined by commas.
  std::map<std::string, std::string, std::less<>> headers;
  /// The client's address, without its port.
  std::string peer;
  /// Receives the body as it was sent, and refuses one of more than `limit` bytes. Nothing is read before this call.
  std::function<std::string(std::size_t limit)> read_body;

  /// Empty if there is none.
  std::string_view header(std::string_view name) const;
};

struct Reply {
  int status = 200;
  std::string type = "application/json";
  std::string body;
  Fields headers;
};

/// A request that is answered with an error status.
class Refusal : public Error {
 public:
  Refusal(int status, const std::string& why, Fields headers = {})
      : Error(why), status_(status), headers_(std::move(headers)) {}

  Reply reply() const;

 private:
  int status_;
  Fields headers_;
};

/// Must not throw.
using Handler = std::function<Reply(const Request&)>;

/// One JSON object, in the form that `--json` gives.
Reply json_reply(const std::function<void(JsonWriter&)>& write_members, const Warnings& warnings = {});

}  // namespace inquest
