#include "base/base64.h"

#include <openssl/evp.h>

namespace inquest {
namespace {

/// OpenSSL takes and returns sizes as ints.
int checked_size(std::size_t size) {
  constexpr std::size_t max_size = 1 << 30;
  if (size > max_size) fail("it is larger than the limit of 1 GiB for base64");
  return static_cast<int>(size);
}

/// `groups` holds whole groups of four characters, and `out` has room for three bytes for each.
void decode_groups(std::string_view groups, std::uint8_t* out) {
  // OpenSSL skips white space at either end, which shows as a shorter result.
  const int size = checked_size(groups.size());
  if (size > 0 && EVP_DecodeBlock(out, as_bytes(groups).data(), size) != size / 4 * 3) fail("it is not base64");
}

}  // namespace

std::string to_base64(ByteView bytes) {
  std::string text((bytes.size() + 2) / 3 * 4, '\0');
  EVP_EncodeBlock(reinterpret_cast<std::uint8_t*>(text.data()), bytes.data(), checked_size(bytes.size()));
  return text;
}

Bytes from_base64(std::string_view text) {
  while (text.ends_with('=')) text.remove_suffix(1);
  // OpenSSL would read padding in the middle as zeros.
  if (text.find('=') != std::string_view::npos) fail("it is not base64");
  const std::size_t whole_groups = text.size() / 4;
  std::string last_group(text.substr(whole_groups * 4));
  last_group.resize(4, '=');
  Bytes bytes((whole_groups + 1) * 3);
  decode_groups(text.substr(0, whole_groups * 4), bytes.data());
  if (text.size() % 4 != 0) decode_groups(last_group, bytes.data() + whole_groups * 3);
  bytes.resize(text.size() * 3 / 4);
  return bytes;
}

}  // namespace inquest
