#pragma once

#include "base/bytes.h"
#include "model/case.h"

namespace inquest {

/// The stored form of a case's two parts: CBOR with named fields, compressed by zstd; no bytes if nothing was observed.
/// An optional field may be added, but no field may be renamed or given a new meaning. Decoding and then encoding
/// preserves the fields that this version does not know.
Bytes encode(const Observed& observed);
Bytes encode(const Derived& derived);

/// `allowance` is how many bytes of memory the result may use. What it does use is subtracted.
Observed decode_observed(ByteView encoded, std::uint64_t* allowance = nullptr);
Derived decode_derived(ByteView encoded, std::uint64_t* allowance = nullptr);

/// These also drop the unknown fields of the frames or modules that are replaced.
void replace_crashing_frames(Derived& derived, std::vector<Frame> frames);
void replace_modules(Derived& derived, std::vector<ModuleIdentity> modules);

/// Many cases have the same modules, so a store keeps the lists separately.
Bytes encode_without_modules(const Derived& derived);
Bytes encode(const std::vector<ModuleIdentity>& modules);
std::vector<ModuleIdentity> decode_modules(ByteView encoded);

struct Sighting;
Bytes encode(const Sighting& sighting);
Sighting decode_sighting(ByteView encoded);

}  // namespace inquest
