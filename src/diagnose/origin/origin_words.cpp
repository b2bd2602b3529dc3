#include "diagnose/origin/origin_words.h"

#include "base/text.h"
#include "signature/function_name.h"

namespace inquest {
namespace {

using namespace origin_kinds;

std::string place_in_words(const Frame& place) {
  const std::string function = fmt::format("`{}`", bare_label(place));
  return place.line > 0 ? fmt::format("{} ({}:{})", function, base_name(place.file), place.line) : function;
}

}  // namespace

std::string end_in_words(const NamedEnd& named) {
  const NamedObject& object = named.object;
  if (object.kind == constant) return "a constant in " + place_in_words(named.place);
  if (object.name.empty() && !object.expression.empty())
    return fmt::format("{}, in {}", object.expression, place_in_words(named.place));
  if (object.kind == member) return fmt::format("the member `{}`", object.name);
  if (object.kind == global) return fmt::format("the global variable `{}`", object.name);
  if (object.kind == element) return fmt::format("an element of `{}`", object.name);
  if (object.kind == returned) return fmt::format("the result of `{}`", object.name);
  if (object.kind == argument) return fmt::format("the argument `{}` of {}", object.name, place_in_words(named.place));
  return object.expression.empty() ? "" : fmt::format("`{}` in {}", object.expression, place_in_words(named.place));
}

std::string value_in_words(std::uint64_t value, BadValue::Role role) {
  if (role == BadValue::Role::divisor) return std::to_string(static_cast<std::int32_t>(value));
  return value == 0 ? "null" : hex(value);
}

std::string origin_in_words(const NamedEnd& named, const std::string& state, const std::string& user) {
  const NamedObject& object = named.object;
  const std::string place = place_in_words(named.place);
  const std::string passed = user.empty() ? "" : fmt::format(" and passed to `{}`", user);
  if (object.kind == constant) return fmt::format("The value {}: a constant, set in {}{}.", state, place, passed);
  if (object.kind == returned)
    return fmt::format("The result of `{}` {}. It was received in {}{}.", object.name, state, place, passed);
  const std::string at =
      named.address ? " at " + hex(*named.address - (object.owner.empty() ? 0 : object.offset_in_owner)) : "";
  if (object.name.empty()) {
    return fmt::format("In {}, {} {}{}{}.", place, object.expression, state, at.empty() ? "" : ". It was read" + at,
                       at.empty() && !user.empty() ? fmt::format(", and was passed to `{}`", user) : passed);
  }
  if (object.kind == argument) return fmt::format("`{}` {}: an argument of {}.", object.name, state, place);
  const std::string what = object.kind == global ? "a global variable" : end_in_words(named);
  const std::string where = object.kind == global || at.empty() ? ""
                            : object.owner.empty()              ? "," + at
                                                                : fmt::format(" of the {}{}", object.owner, at);
  return fmt::format("`{}` {}: {}{}, read in {}{}.", object.expression, state, what, where, place, passed);
}

}  // namespace inquest
