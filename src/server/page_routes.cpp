#include <filesystem>

#include "render/text/shell_word.h"
#include "render/web/pages.h"
#include "server/api.h"
#include "server/json_body.h"
#include "server/sign_in_cookie.h"

namespace inquest {
namespace {

Reply file_reply(const std::string& type, std::string_view content) {
  return {.type = type + "; charset=utf-8", .body = std::string(content)};
}

Route file_route(std::string_view path, const Reply& reply) {
  return {"GET", path, Role::reader, [reply](auto&, auto&) { return Reply(reply); }};
}

/// A browser would answer a Basic challenge with a dialog of its own, so it gets one only at "/?basic".
Reply front_page(const Access& access, const Request& request) {
  const bool wants_form = contains(request.header("accept"), "text/html") &&
                          std::ranges::count(request.query, "basic", &Fields::value_type::first) == 0;
  if (!wants_form) access.check_token(request, Role::reader);
  if (access.allows(request, Role::reader)) return file_reply("text/html", page_html());
  Reply form = file_reply("text/html", sign_in_html());
  form.status = 401;
  form.headers = {{"WWW-Authenticate", R"(Bearer realm="inquest")"},
                  {"Content-Security-Policy",
                   "default-src 'none'; script-src 'unsafe-inline'; style-src 'unsafe-inline'; connect-src 'self'; "
                   "img-src data:; base-uri 'none'; form-action 'none'; frame-ancestors 'none'"}};
  return form;
}

Reply cookie_reply(std::string cookie) {
  Reply reply = json_reply([](JsonWriter&) {});
  reply.headers = {{"Set-Cookie", std::move(cookie)}};
  return reply;
}

Reply sign_in(const Access& access, const Request& request) {
  constexpr std::size_t max_token_size = 8 << 10;
  return cookie_reply(access.sign_in(request, JsonBody(request, {"token"}).text("token", max_token_size).value_or("")));
}

/// What the page needs in order to print commands that work.
Reply describe_server(const StorePool& store, const Access& access, const Request& request) {
  const std::string& location = store.location();
  return json_reply([&](JsonWriter& json) {
    json.key("uses_tokens").boolean(access.uses_tokens());
    json.key("signed_in").boolean(access.is_signed_in(request));
    // A URL can hold a password.
    json.key("db_argument")
        .text(contains(location, "://") ? "" : shell_word(std::filesystem::absolute(location).string()));
  });
}

}  // namespace

std::vector<Route> page_routes(const StorePool& store, const Access& access) {
  return {
      {"GET", "/", Role::visitor, [&](auto& request, auto&) { return front_page(access, request); }},
      file_route("/page.css", file_reply("text/css", page_css())),
      file_route("/page.js", file_reply("text/javascript", page_js())),
      // The cookie has no Path, so a browser gives it the folder of these two: the page's, also behind a proxy.
      {"POST", "/sign-in", Role::visitor, [&](auto& request, auto&) { return sign_in(access, request); }},
      {"POST", "/sign-out", Role::visitor, [](auto& request, auto&) { return cookie_reply(sign_out_cookie(request)); }},
      {"GET", "/api/v1/server", Role::reader,
       [&](auto& request, auto&) { return describe_server(store, access, request); }},
  };
}

}  // namespace inquest
