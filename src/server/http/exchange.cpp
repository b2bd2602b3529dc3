#include "server/http/exchange.h"

namespace inquest {

std::string_view Request::header(std::string_view name) const {
  const auto found = headers.find(name);
  return found == headers.end() ? std::string_view() : found->second;
}

Reply Refusal::reply() const {
  Reply reply = json_reply([&](JsonWriter& json) { json.key("error").string(what()); });
  reply.status = status_;
  reply.headers = headers_;
  return reply;
}

Reply json_reply(const std::function<void(JsonWriter&)>& write_members, const Warnings& warnings) {
  JsonWriter json;
  json.object([&] {
    write_members(json);
    json.key("warnings").strings(warnings);
  });
  return {.body = json.output() + "\n"};
}

}  // namespace inquest
