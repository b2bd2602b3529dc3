#include "arch/architecture.h"
#include "base/compression.h"
#include "codec/case_codec.h"
#include "codec/case_fields.h"
#include "codec/cbor.h"

namespace inquest {
namespace {

class Writer {
 public:
  explicit Writer(const UnknownFields& unknown, const void* omitted_field = nullptr)
      : unknown_(unknown), omitted_field_(omitted_field) {}

  template <typename T>
  Writer& operator()(std::string_view name, const T& value) {
    if (is_blank(value) || static_cast<const void*>(&value) == omitted_field_) return *this;
    out_.text(name);
    const bool tracks_path = packed::is_nested<T> && !unknown_.empty();
    if (tracks_path) path_.enter(name);
    write(value);
    if (tracks_path) path_.leave();
    return *this;
  }

  static constexpr bool encodes = true;

  template <typename T>
  Bytes finish(const T& value) {
    write(value);
    return compress(as_bytes(out_.output()));
  }

 private:
  template <typename T>
  static bool is_blank(const T& value) {
    if constexpr (requires { value.empty(); }) return value.empty();
    if constexpr (std::is_pointer_v<T> || requires { value.has_value(); }) return !value;
    return false;
  }

  template <typename T>
  void write(const T& value) {
    if constexpr (std::is_signed_v<T>) {
      out_.integer(value);
    } else if constexpr (std::is_unsigned_v<T> || std::is_enum_v<T>) {
      out_.head(CborType::number, static_cast<std::uint64_t>(value));
    } else {
      out_.open_map();
      packed::fields(*this, const_cast<T&>(value));
      write_unknown_fields();
      out_.close_map();
    }
  }
  void write(const std::string& text) { out_.text(text); }
  void write(const Bytes& bytes) { out_.bytes(bytes); }
  void write(const Architecture* value) { out_.text(value->name); }
  void write(const Measurement& value) {
    std::visit([&](const auto& v) { write(v); }, value);
  }
  void write(const Registers& registers) {
    out_.open_map();
    for (Register r = 0; r < max_registers; ++r) {
      if (!registers.has(r)) continue;
      write(r);
      write(registers.or_zero(r));
    }
    write_unknown_fields();
    out_.close_map();
  }
  template <typename T>
  void write(const std::optional<T>& value) {
    if (value) write(*value);
  }
  template <typename T>
  void write(const std::vector<T>& values) {
    out_.head(CborType::array, values.size());
    for (std::size_t i = 0; i < values.size(); ++i) {
      path_.set_index(i);
      write(values[i]);
    }
  }
  template <typename Key, typename Value>
  void write(const std::map<Key, Value>& values) {
    out_.open_map();
    for (const auto& [key, value] : values) {
      write(key);
      write(value);
    }
    out_.close_map();
  }

  void write_unknown_fields() {
    if (unknown_.empty()) return;
    if (const auto found = unknown_.find(path_.text()); found != unknown_.end()) out_.raw(found->second);
  }

  CborWriter out_;
  const UnknownFields& unknown_;
  const void* omitted_field_;
  packed::FieldPath path_;
};

}  // namespace

Bytes encode(const Observed& observed) {
  return observed.process.architecture == nullptr ? Bytes() : Writer(observed.unknown_fields).finish(observed);
}

Bytes encode(const Derived& derived) {
  return Writer(derived.unknown_fields).finish(derived);
}

Bytes encode_without_modules(const Derived& derived) {
  // A store's shared module lists hold only known fields, so unknown ones must stay here with their modules.
  if (packed::has_unknown_fields_under(derived.unknown_fields, "modules/")) return encode(derived);
  return Writer(derived.unknown_fields, &derived.modules).finish(derived);
}

Bytes encode(const std::vector<ModuleIdentity>& modules) {
  const UnknownFields none;
  return Writer(none).finish(modules);
}

Bytes encode(const Sighting& sighting) {
  const UnknownFields none;
  return Writer(none).finish(sighting);
}

}  // namespace inquest
