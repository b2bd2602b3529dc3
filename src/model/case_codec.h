#pragma once

#include "base/bytes.h"
#include "model/case.h"

namespace inquest {

/// The stored form of a case's two parts: CBOR with named fields, compressed by zstd.
/// A field may be added, and is then optional; none may be renamed or given a new meaning.
Bytes encode(const Observed& observed);
Bytes encode(const Derived& derived);
Observed decode_observed(ByteView encoded);
Derived decode_derived(ByteView encoded);

}  // namespace inquest
