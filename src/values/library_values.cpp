// The standard C++ types of libstdc++ and libc++, in the words of gdb's printers for them. Where a layout is part of
// the library's ABI it is read by position, because clang leaves the members of std::string out of DWARF.

#include "base/bits.h"
#include "base/text.h"
#include "binary/dwarf/declarations.h"
#include "values/library_types.h"
#include "values/scalar_text.h"
#include "values/value_printer.h"

namespace inquest {
namespace {

using Value = std::optional<std::uint64_t>;

bool is_libcxx(const DebugType& type) {
  return type.class_name().starts_with("std::__1::");
}

Value member_value(const Datum& object, std::initializer_list<std::string_view> names) {
  const auto member = find_member(object.type(), names);
  return member ? object.number(member->offset, member->type->size()) : std::nullopt;
}

/// A deque of libstdc++ has a table of equal blocks, and an iterator into its first and its last.
Value deque_size(const Datum& deque, std::uint64_t word_size) {
  const auto start = find_member(deque.type(), {"_M_start"}), finish = find_member(deque.type(), {"_M_finish"});
  const DebugType* element = element_type(deque.type());
  if (!start || !finish || element == nullptr || element->size() == 0) return std::nullopt;
  const auto position = [&](const NestedMember& member) -> Value {
    const Datum iterator = deque.part(member.offset, *member.type);
    const Value at = iterator.word(0), first = iterator.word(1), last = iterator.word(2), block = iterator.word(3);
    if (!at || !first || !last || !block) return std::nullopt;
    return *block / word_size * (*last - *first) + *at - *first;
  };
  const Value from = position(*start), to = position(*finish);
  return from && to ? Value((*to - *from) / element->size()) : std::nullopt;
}

}  // namespace

ValuePrinter::Text ValuePrinter::library_text(const Datum& object, int levels) {
  const DebugType& type = object.type();
  const std::string_view name = standard_name(type.class_name());
  if (name == "basic_string" || name == "basic_string_view") return string_text(object);
  if (name == "unique_ptr" || name == "shared_ptr" || name == "weak_ptr") return smart_pointer_text(object, name);
  const auto held = [&](std::initializer_list<std::string_view> names) -> Text {
    const auto member = find_member(type, names);
    return member ? Text(part_text(object.part(member->offset, *member->type), levels)) : std::nullopt;
  };
  if (const Text value = name == "atomic" ? held({"_M_i", "_M_p", "__a_value"}) : std::nullopt)
    return fmt::format("std::{} = {{ {} }}", without_scope(type.class_name()), *value);
  if (const Value engaged = name == "optional" ? member_value(object, {"_M_engaged", "__engaged_"}) : std::nullopt) {
    if (*engaged == 0) return "std::optional [no contained value]";
    return fmt::format("std::optional = {{[contained value] = {}}}", held({"_M_value", "__val_"}).value_or("..."));
  }
  if (name == "array") return held({"_M_elems", "__elems_"});
  return !name.empty() && is_container(type) ? container_text(object, name) : std::nullopt;
}

ValuePrinter::Text ValuePrinter::string_text(const Datum& string) {
  const std::string& name = string.type().class_name();
  const std::uint64_t word_size = image_.architecture().pointer_size;
  if (!contains(name, "<char,")) return std::nullopt;
  Value data = string.word(0), size = string.word(1);
  if (contains(name, "basic_string_view")) {
    if (!is_libcxx(string.type())) std::swap(data, size);
  } else if (is_libcxx(string.type())) {
    // The lowest bit is clear for a short string, which follows the byte that holds its size.
    const Value first = string.number(0, 1);
    if (first && *first % 2 == 0) {
      const auto bytes = *first / 2 < 3 * word_size ? string.read(1, *first / 2) : std::nullopt;
      return bytes ? Text(quoted_text(as_text(*bytes))) : std::nullopt;
    }
    data = string.word(2);
  } else if (!name.starts_with("std::__cxx11::")) {
    // The older ABI keeps the size before the text.
    size = data ? image_.word(*data - 3 * word_size) : std::nullopt;
  }
  return data && size ? Text(string_at(*data, size)) : std::nullopt;
}

ValuePrinter::Text ValuePrinter::smart_pointer_text(const Datum& pointer, std::string_view name) {
  const std::vector<const DebugType*> arguments = pointer.type().template_types();
  if (arguments.empty()) return std::nullopt;
  const DebugType& owned = arguments[0]->kind() == DebugType::Kind::array ? arguments[0]->target() : *arguments[0];
  const auto member = find_member(pointer.type(), [&](const DebugType::Member& one) {
    const DebugType& target = one.type->target();
    return one.type->is_pointer() && target.kind() == owned.kind() && target.class_name() == owned.class_name();
  });
  if (!member) return std::nullopt;
  std::string counts;
  if (const Value block = name == "unique_ptr" ? std::nullopt : pointer.word(1)) {
    // The two counts follow the block's vtable pointer. libc++ stores each less one. The owners share one weak count.
    const std::uint64_t word_size = image_.architecture().pointer_size;
    const std::uint64_t size = is_libcxx(pointer.type()) ? word_size : 4;
    const Datum control(image_, owned, *block + word_size);
    const Value owners = control.number(0, size), watchers = control.number(size, size);
    const auto count = [&](std::uint64_t stored) {
      return sign_extended(stored + is_libcxx(pointer.type()), 8 * size);
    };
    if (*block == 0) counts = " (empty)";
    if (owners && watchers) {
      counts = count(*owners) == 0
                   ? fmt::format(" (expired, weak count {})", count(*watchers))
                   : fmt::format(" (use count {}, weak count {})", count(*owners), count(*watchers - 1));
    }
  }
  return fmt::format("std::{}<{}>{} = {{get() = {}}}", name, arguments[0]->name(), counts,
                     part_text(pointer.part(member->offset, *member->type), 0));
}

ValuePrinter::Text ValuePrinter::container_text(const Datum& container, std::string_view name) {
  const DebugType& type = container.type();
  if (name == "vector") {
    const auto start = find_member(type, {"_M_start", "__begin_"});
    if (!start || !start->type->is_pointer() || contains(type.class_name(), "vector<bool,")) return std::nullopt;
    const std::uint64_t first = start->offset / image_.architecture().pointer_size;
    const Value begin = container.word(first), end = container.word(first + 1), limit = container.word(first + 2);
    const auto size = static_cast<std::int64_t>(start->type->target().size());
    if (!begin || !end || size <= 0) return std::nullopt;
    const auto distance = [&](std::uint64_t to) { return static_cast<std::int64_t>(to - *begin) / size; };
    return fmt::format("std::vector of length {}{}", distance(*end),
                       limit ? fmt::format(", capacity {}", distance(*limit)) : "");
  }
  Value size;
  if (!is_libcxx(type)) {
    size = name == "deque" ? deque_size(container, image_.architecture().pointer_size)
                           : member_value(container, {"_M_node_count", "_M_element_count", "_M_size"});
  } else if (const auto member = find_member(type, {"__size_", "__size_alloc_", "__pair3_", "__p2_"})) {
    // Older versions pair the size, which comes first, with an empty object. A hash table's first size is its buckets'.
    const std::uint64_t word_size = image_.architecture().pointer_size;
    size = container.word(name.starts_with("unordered") ? 3 : member->offset / word_size);
  }
  return size ? Text(fmt::format("std::{} with {} element{}", name, *size, *size == 1 ? "" : "s")) : std::nullopt;
}

}  // namespace inquest
