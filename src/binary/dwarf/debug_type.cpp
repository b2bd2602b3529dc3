#include "binary/dwarf/debug_type.h"

#include <algorithm>

#include "base/text.h"

namespace inquest {
namespace {

using Kind = DebugType::Kind;

/// Empty for a tag that is not a qualifier.
std::string_view qualifier_word(int tag) {
  switch (tag) {
    case DW_TAG_const_type:
      return "const";
    case DW_TAG_volatile_type:
      return "volatile";
    case DW_TAG_restrict_type:
      return "restrict";
    case DW_TAG_atomic_type:
      return "_Atomic";
    default:
      return {};
  }
}

Kind kind_of_encoding(std::uint64_t encoding) {
  switch (encoding) {
    case DW_ATE_boolean:
      return Kind::boolean;
    case DW_ATE_signed:
    case DW_ATE_unsigned:
    case DW_ATE_UTF:
      return Kind::integer;
    case DW_ATE_signed_char:
    case DW_ATE_unsigned_char:
      return Kind::character;
    case DW_ATE_float:
      return Kind::floating;
    case DW_ATE_complex_float:
      return Kind::complex;
    default:
      return Kind::other;
  }
}

Kind kind_of(Dwarf_Die die) {
  switch (tag_of(die)) {
    case DW_TAG_base_type:
      return kind_of_encoding(number_attribute(die, DW_AT_encoding).value_or(0));
    case DW_TAG_enumeration_type:
      return Kind::enumeration;
    case DW_TAG_pointer_type:
      return Kind::pointer;
    case DW_TAG_reference_type:
    case DW_TAG_rvalue_reference_type:
      return Kind::reference;
    case DW_TAG_array_type:
      return Kind::array;
    case DW_TAG_class_type:
    case DW_TAG_structure_type:
      return Kind::structure;
    case DW_TAG_union_type:
      return Kind::union_type;
    case DW_TAG_subroutine_type:
      return Kind::function;
    default:
      return Kind::other;
  }
}

/// The length of each of an array's dimensions; 0 where it is not a constant.
std::vector<std::uint64_t> dimensions_of(Dwarf_Die array) {
  std::vector<std::uint64_t> lengths;
  for_each_child(array, [&](const Dwarf_Die& range) {
    if (tag_of(range) != DW_TAG_subrange_type) return;
    const auto last = number_attribute(range, DW_AT_upper_bound);
    const std::uint64_t first = number_attribute(range, DW_AT_lower_bound).value_or(0);
    lengths.push_back(number_attribute(range, DW_AT_count).value_or(last ? *last - first + 1 : 0));
  });
  return lengths;
}

/// gcc says "long unsigned int" where people and gdb say "unsigned long".
std::string usual_spelling(std::string name) {
  if (name.ends_with(" int") && (name.starts_with("long") || name.starts_with("short"))) name.resize(name.size() - 4);
  constexpr std::string_view sign = " unsigned";
  return name.ends_with(sign) ? "unsigned " + name.substr(0, name.size() - sign.size()) : name;
}

/// In C a tag is not a name without its keyword.
std::string_view keyword_in_c(Dwarf_Die type) {
  Dwarf_Die unit;
  const int language = dwarf_diecu(&type, &unit, nullptr, nullptr) != nullptr ? dwarf_srclang(&unit) : 0;
  if (!name_of(type).empty() && language != DW_LANG_C && language != DW_LANG_C89 && language != DW_LANG_C99 &&
      language != DW_LANG_C11)
    return {};
  const Kind kind = kind_of(type);
  return kind == Kind::structure     ? "struct "
         : kind == Kind::union_type  ? "union "
         : kind == Kind::enumeration ? "enum "
                                     : "";
}

}  // namespace

const DebugType& DebugTypes::get(std::optional<Dwarf_Die> die, std::size_t dimension) {
  return types_.try_emplace({die ? die->addr : nullptr, dimension}, *this, die, dimension).first->second;
}

DebugType::DebugType(DebugTypes& types, std::optional<Dwarf_Die> die, std::size_t dimension)
    : types_(types), declared_(die), dimension_(dimension) {
  for (int hops = 0; die && hops < max_die_nesting; ++hops) {
    const int tag = tag_of(*die);
    if (tag == DW_TAG_typedef) last_typedef_ = die;
    if (tag == DW_TAG_typedef || !qualifier_word(tag).empty()) {
      die = linked_die(*die, DW_AT_type);
    } else if (dwarf_hasattr(&*die, DW_AT_signature) != 0) {
      die = linked_die(*die, DW_AT_signature);
    } else {
      plain_ = *die;
      kind_ = kind_of(plain_);
      break;
    }
  }
  if (kind_ != Kind::array) return;
  const std::vector<std::uint64_t> lengths = dimensions_of(plain_);
  count_ = dimension < lengths.size() ? lengths[dimension] : 0;
}

Dwarf_Die DebugType::definition() const {
  if (!definition_) {
    const bool is_declaration = is_class() && has_own_flag(plain_, DW_AT_declaration);
    definition_ = is_declaration ? types_.find_definition(class_name()).value_or(plain_) : plain_;
  }
  return *definition_;
}

bool DebugType::is_signed() const {
  if (plain_.addr == nullptr) return false;
  const Dwarf_Die base = kind_ == Kind::enumeration && target().plain_.addr != nullptr ? target().plain_ : plain_;
  const auto encoding = number_attribute(base, DW_AT_encoding);
  return encoding == DW_ATE_signed || encoding == DW_ATE_signed_char;
}

std::uint64_t DebugType::size() const {
  if (size_ || plain_.addr == nullptr) return size_.value_or(0);
  // This is set first, so that an array of itself has no size.
  size_ = 0;
  std::uint8_t pointer_size = 0;
  Dwarf_Die die = definition(), unit;
  if (is_pointer()) dwarf_diecu(&die, &unit, &pointer_size, nullptr);
  size_ =
      kind_ == Kind::array ? count_ * target().size() : number_attribute(die, DW_AT_byte_size).value_or(pointer_size);
  return *size_;
}

const DebugType& DebugType::target() const {
  if (plain_.addr == nullptr) return *this;
  if (kind_ == Kind::array && dimension_ + 1 < dimensions_of(plain_).size()) return types_.get(plain_, dimension_ + 1);
  return types_.type_of(plain_);
}

const std::string& DebugType::class_name() const {
  if (class_name_) return *class_name_;
  std::optional<Dwarf_Die> named;
  if (is_class() || kind_ == Kind::enumeration) named = name_of(plain_).empty() ? last_typedef_ : plain_;
  return class_name_.emplace(named ? types_.enclosing.prefix_of(*named) + name_of(*named) : "");
}

const std::string& DebugType::name() const {
  int steps_left = 100;
  return name_ ? *name_ : name_.emplace(declaration(declared_, "", steps_left));
}

/// C's syntax: the declarator grows outward from where the variable's name would be.
std::string DebugType::declaration(std::optional<Dwarf_Die> die, const std::string& declarator, int& steps_left) const {
  const auto before_declarator = [&](const std::string& text) {
    return declarator.empty() ? text : text + " " + declarator;
  };
  if (!die) return before_declarator("void");
  if (--steps_left < 0) return "...";
  const int tag = tag_of(*die);
  const auto inner = linked_die(*die, DW_AT_type);
  const Kind inner_kind = inner ? kind_of(*inner) : Kind::other;
  if (const std::string word(qualifier_word(tag)); !word.empty()) {
    if (inner_kind == Kind::pointer || inner_kind == Kind::reference)
      return declaration(inner, " " + before_declarator(word), steps_left);
    const std::string text = declaration(inner, declarator, steps_left);
    return text.starts_with(word + " ") ? text : word + " " + text;
  }
  switch (kind_of(*die)) {
    case Kind::pointer:
    case Kind::reference: {
      const std::string text = (tag == DW_TAG_pointer_type     ? "*"
                                : tag == DW_TAG_reference_type ? "&"
                                                               : "&&") +
                               declarator;
      const bool binds_tighter = inner_kind == Kind::array || inner_kind == Kind::function;
      return declaration(inner, binds_tighter ? "(" + text + ")" : text, steps_left);
    }
    case Kind::array: {
      std::string text = declarator;
      const std::vector<std::uint64_t> lengths = dimensions_of(*die);
      for (std::size_t i = die->addr == plain_.addr ? dimension_ : 0; i < lengths.size(); ++i)
        text += lengths[i] == 0 ? "[]" : fmt::format("[{}]", lengths[i]);
      return declaration(inner, text, steps_left);
    }
    case Kind::function: {
      std::vector<std::string> parameters;
      for_each_child(*die, [&](const Dwarf_Die& one) {
        if (steps_left < 0) return;
        const bool is_listed = tag_of(one) == DW_TAG_formal_parameter;
        parameters.push_back(is_listed ? declaration(linked_die(one, DW_AT_type), "", steps_left) : "...");
      });
      const std::string list = parameters.empty() ? "void" : join(parameters, ", ");
      return declaration(inner, fmt::format("{}({})", declarator, list), steps_left);
    }
    default: {
      const Dwarf_Die named = linked_die(*die, DW_AT_signature).value_or(*die);
      const std::string own = name_of(named);
      if (tag == DW_TAG_base_type) return before_declarator(usual_spelling(own));
      return before_declarator(std::string(keyword_in_c(named)) +
                               (own.empty() ? "{...}" : types_.enclosing.prefix_of(named) + own));
    }
  }
}

const std::vector<DebugType::Member>& DebugType::members() const {
  if (members_) return *members_;
  std::vector<Member>& members = members_.emplace();
  if (!is_class()) return members;
  for_each_child(definition(), [&](Dwarf_Die die) {
    const int tag = tag_of(die);
    if ((tag != DW_TAG_member && tag != DW_TAG_inheritance) || has_own_flag(die, DW_AT_declaration)) return;
    // The place of a virtual base is an expression.
    const auto offset = number_attribute(die, DW_AT_data_member_location);
    if (!offset && dwarf_hasattr(&die, DW_AT_data_member_location) != 0) return;
    Member member{name_of(die), &types_.type_of(die), offset.value_or(0)};
    member.is_base = tag == DW_TAG_inheritance;
    member.bit_size = static_cast<unsigned>(number_attribute(die, DW_AT_bit_size).value_or(0));
    std::uint64_t bits = number_attribute(die, DW_AT_data_bit_offset).value_or(0);
    // Before DWARF 4, bits were counted from the top of the word that holds them.
    if (const auto from_top = number_attribute(die, DW_AT_bit_offset))
      bits = 8 * number_attribute(die, DW_AT_byte_size).value_or(member.type->size()) - *from_top - member.bit_size;
    member.offset += bits / 8;
    member.bit_offset = bits % 8;
    members.push_back(std::move(member));
  });
  return members;
}

std::vector<DebugType::Enumerator> DebugType::enumerators() const {
  std::vector<Enumerator> all;
  if (kind_ != Kind::enumeration) return all;
  const std::string prefix =
      has_flag(plain_, DW_AT_enum_class) ? class_name() + "::" : types_.enclosing.prefix_of(plain_);
  for_each_child(plain_, [&](const Dwarf_Die& die) {
    if (const auto value = number_attribute(die, DW_AT_const_value)) all.push_back({prefix + name_of(die), *value});
  });
  return all;
}

std::vector<const DebugType*> DebugType::template_types() const {
  std::vector<const DebugType*> all;
  if (!is_class()) return all;
  for_each_child(definition(), [&](const Dwarf_Die& die) {
    if (tag_of(die) == DW_TAG_template_type_parameter) all.push_back(&types_.type_of(die));
  });
  return all;
}

}  // namespace inquest
