#pragma once

#include "diagnose/origin/end_names.h"

namespace inquest {

/// "the member `Order::customer`", "the result of `find`": an end of a trail, for use in a sentence.
std::string end_in_words(const NamedEnd& named);

/// "null", "0" or "0x10".
std::string value_in_words(std::uint64_t value, BadValue::Role role);

/// The sentence of an Origin. `state` completes "`order->customer` ...", and `user` is the function that the value was
/// passed to, if any.
std::string origin_in_words(const NamedEnd& named, const std::string& state, const std::string& user);

}  // namespace inquest
