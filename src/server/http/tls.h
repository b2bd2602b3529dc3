#pragma once

#include <memory>
#include <string>

struct ssl_ctx_st;

namespace inquest {

using TlsContext = std::shared_ptr<ssl_ctx_st>;

/// From two PEM files. Only TLS 1.2 and later is spoken.
TlsContext load_tls(const std::string& certificate_path, const std::string& key_path);

}  // namespace inquest
