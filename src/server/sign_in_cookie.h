#pragma once

#include <string>
#include "base/bytes.h"
#include "server/http/exchange.h"

namespace inquest {

// The cookie holds the time at which it expires, signed with a key that a read token gives. So it never holds the
// token, lasts through a restart, and stops working when that token is removed.

/// Both give the value of a Set-Cookie header.
std::string sign_in_cookie(const Request& request, ByteView key);
std::string sign_out_cookie(const Request& request);

bool has_sign_in_cookie(const Request& request, ByteView key);

}  // namespace inquest
