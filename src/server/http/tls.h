#pragma once

#include <memory>
#include <string>

struct ssl_ctx_st;

namespace inquest {

using TlsContext = std::shared_ptr<ssl_ctx_st>;

/// Loads a certificate chain and its key from PEM files. The context accepts TLS 1.2 and later.
TlsContext load_tls(const std::string& certificate_path, const std::string& key_path);

}  // namespace inquest
