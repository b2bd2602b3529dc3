#pragma once

#include "base/bytes.h"
#include "model/case.h"

namespace inquest {

/// The stored form of a case's two parts: CBOR with named fields, compressed by zstd; no bytes if nothing was observed.
/// A field may be added, and is then optional; none may be renamed or given a new meaning.
Bytes encode(const Observed& observed);
Bytes encode(const Derived& derived);

/// `allowance` is how many bytes of memory the result may take, and is lessened by what it does take.
Observed decode_observed(ByteView encoded, std::uint64_t* allowance = nullptr);
Derived decode_derived(ByteView encoded, std::uint64_t* allowance = nullptr);

/// Many cases have the same modules, so a store keeps them apart from the rest.
Bytes encode_without_modules(const Derived& derived);
Bytes encode(const std::vector<ModuleIdentity>& modules);
std::vector<ModuleIdentity> decode_modules(ByteView encoded);

}  // namespace inquest
