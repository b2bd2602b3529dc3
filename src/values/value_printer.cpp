#include "values/value_printer.h"

#include <algorithm>

#include "base/text.h"
#include "values/library_types.h"
#include "values/scalar_text.h"

namespace inquest {
namespace {

using Kind = DebugType::Kind;

constexpr std::uint64_t max_string_size = 200;
constexpr std::uint64_t max_elements = 16;
constexpr int max_parts = 48;

std::string unreadable(Address address) {
  return fmt::format("<error: Cannot access memory at address {}>", hex(address));
}

}  // namespace

std::optional<std::string> ValuePrinter::text(const Datum& datum) {
  parts_left_ = max_parts;
  return text_within(datum, 1);
}

std::string ValuePrinter::target_text(const Datum& pointer) {
  const DebugType& type = pointer.type().target();
  const Address address = pointer.type().kind() == Kind::pointer && type.is_class() ? pointer.word(0).value_or(0) : 0;
  if (address == 0 || !targets_given_.emplace(address, type.class_name()).second) return {};
  const Datum target(image_, type, image_.architecture().untagged(address));
  // A stored case keeps the struct whole, so that gdb can print it.
  constexpr std::uint64_t max_kept_struct = 1 << 10, max_kept = 32 << 10;
  const std::uint64_t size = std::min(type.size(), max_kept_struct);
  kept_ += size;
  if (kept_ <= max_kept) target.read(0, size);
  const Text shown = text(target);
  return shown == "{...}" ? "" : shown.value_or("");
}

ValuePrinter::Text ValuePrinter::text_within(const Datum& datum, int levels) {
  const DebugType& type = datum.type();
  if (type.is_pointer()) return pointer_text(datum, levels);
  if (type.kind() != Kind::array && !type.is_class()) return scalar_text(datum, image_.architecture());
  if (datum.is_lost()) return std::nullopt;
  if (type.kind() == Kind::array) return array_text(datum, levels);
  if (Text known = is_library_name(type.class_name()) ? library_text(datum, levels) : std::nullopt) return known;
  return levels > 0 ? members_text(datum, levels - 1) : "{...}";
}

std::string ValuePrinter::part_text(const Datum& datum, int levels) {
  if (--parts_left_ < 0) return "...";
  if (Text text = text_within(datum, levels)) return std::move(*text);
  const auto address = datum.address();
  return address ? unreadable(*address) : "<optimized out>";
}

/// With the function or the variable that holds the address.
std::string ValuePrinter::address_text(Address address) {
  const ProcessImage::Loaded loaded = image_.binary_at(address);
  std::optional<NamedRange> symbol;
  if (loaded.binary != nullptr) {
    symbol = loaded.binary->data_symbol_at(address - loaded.bias);
    if (!symbol) symbol = loaded.binary->code_symbol_at(address - loaded.bias);
  }
  if (!symbol) return hex(address);
  const std::uint64_t offset = address - loaded.bias - symbol->start;
  return fmt::format("{} <{}{}>", hex(address), symbol->name, offset == 0 ? "" : fmt::format("+{}", offset));
}

std::string ValuePrinter::string_at(Address address, std::optional<std::uint64_t> length) {
  address = image_.architecture().untagged(address);
  std::string text(std::min(length.value_or(0), max_string_size), '\0');
  if (!length) {
    const auto ended = image_.text(address, max_string_size + 1);
    if (!ended) return unreadable(address);
    text = ended->substr(0, max_string_size);
    length = ended->size();
  } else if (!text.empty() &&
             image_.read(address, {reinterpret_cast<std::uint8_t*>(text.data()), text.size()}) != ReadStatus::ok) {
    return unreadable(address);
  }
  const auto holds_it = [&](const std::string& argument) { return contains(argument, text); };
  if (private_strings_.contains(address) && std::ranges::none_of(image_.process().command_line, holds_it))
    return "<in the environment>";
  return quoted_text(text) + (*length > text.size() ? "..." : "");
}

ValuePrinter::Text ValuePrinter::pointer_text(const Datum& pointer, int levels) {
  const auto address = pointer.word(0);
  if (!address) return std::nullopt;
  const DebugType& target = pointer.type().target();
  if (pointer.type().kind() == Kind::reference) {
    return fmt::format("@{}: {}", hex(*address),
                       part_text({image_, target, image_.architecture().untagged(*address)}, levels));
  }
  if (target.kind() != Kind::character || *address == 0) return address_text(*address);
  return address_text(*address) + " " + string_at(*address, std::nullopt);
}

ValuePrinter::Text ValuePrinter::array_text(const Datum& array, int levels) {
  const DebugType& element = array.type().target();
  const std::uint64_t count = array.type().count();
  if (count == 0) return array.address() ? hex(array.address().value_or(0)) : "{...}";
  if (const auto bytes =
          element.kind() == Kind::character ? array.read(0, std::min(count, max_string_size)) : std::nullopt) {
    std::string_view text = as_text(*bytes);
    if (text.size() < count) return quoted_text(text) + "...";
    if (text.ends_with('\0')) text.remove_suffix(1);
    return quoted_text(text);
  }
  if (levels == 0) return "{...}";
  std::vector<std::string> parts;
  while (parts.size() < std::min(count, max_elements) && parts_left_ > 0)
    parts.push_back(part_text(array.part(parts.size() * element.size(), element), levels - 1));
  return "{" + join(parts, ", ") + (parts.size() < count ? "...}" : "}");
}

std::string ValuePrinter::members_text(const Datum& object, int levels) {
  std::vector<std::string> parts;
  for (const DebugType::Member& member : object.type().members()) {
    if (parts_left_ <= 0) {
      parts.emplace_back("...");
      break;
    }
    // An empty base class says nothing. The members of another, and of an anonymous union, are the object's own.
    if (member.is_base && member.type->size() <= 1) continue;
    const bool is_own = member.name.empty() && !is_library_name(member.type->class_name());
    const std::string value = part_text(object.member(member), is_own ? levels + 1 : levels);
    parts.push_back(member.is_base        ? fmt::format("<{}> = {}", member.type->class_name(), value)
                    : member.name.empty() ? value
                                          : fmt::format("{} = {}", member.name, value));
  }
  return parts.empty() ? "{...}" : "{" + join(parts, ", ") + "}";
}

}  // namespace inquest
