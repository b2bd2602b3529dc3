#include "server/http/tls.h"

#include <openssl/err.h>
#include <openssl/ssl.h>

#include <cstring>

#include "base/error.h"

namespace inquest {
namespace {

std::string first_tls_error() {
  const unsigned long code = ERR_get_error();
  const char* reason = ERR_SYSTEM_ERROR(code) ? std::strerror(ERR_GET_REASON(code)) : ERR_reason_error_string(code);
  return reason != nullptr ? reason : "OpenSSL gives no reason";
}

}  // namespace

TlsContext load_tls(const std::string& certificate_path, const std::string& key_path) {
  TlsContext context(SSL_CTX_new(TLS_server_method()), SSL_CTX_free);
  if (!context) fail("cannot start TLS: {}", first_tls_error());
  SSL_CTX_set_min_proto_version(context.get(), TLS1_2_VERSION);
  SSL_CTX_set_options(context.get(), SSL_OP_NO_RENEGOTIATION);
  // A service cannot prompt for a passphrase.
  SSL_CTX_set_default_passwd_cb(context.get(), [](char*, int, int, void*) { return 0; });
  if (SSL_CTX_use_certificate_chain_file(context.get(), certificate_path.c_str()) != 1)
    fail("{}: cannot read a PEM certificate: {}", certificate_path, first_tls_error());
  if (SSL_CTX_use_PrivateKey_file(context.get(), key_path.c_str(), SSL_FILETYPE_PEM) != 1 ||
      SSL_CTX_check_private_key(context.get()) != 1) {
    fail("{}: it must be the unencrypted PEM key of {}: {}", key_path, certificate_path, first_tls_error());
  }
  return context;
}

}  // namespace inquest
