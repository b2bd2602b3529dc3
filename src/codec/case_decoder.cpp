#include <algorithm>

#include "arch/architecture.h"
#include "base/compression.h"
#include "codec/case_codec.h"
#include "codec/case_fields.h"
#include "codec/cbor.h"

namespace inquest {
namespace {

// The last value of each stored enumeration. A larger number is refused.
constexpr Trust last_value(Trust /*kind*/) {
  return Trust::interpreter;
}
constexpr Language last_value(Language /*kind*/) {
  return Language::javascript;
}
constexpr SymbolLevel last_value(SymbolLevel /*kind*/) {
  return SymbolLevel::debug_info;
}
constexpr Confidence last_value(Confidence /*kind*/) {
  return Confidence::high;
}
constexpr System last_value(System /*kind*/) {
  return System::macos;
}

class Reader {
 public:
  Reader(ByteView plain, std::uint64_t& allowance) : in_(plain), allowance_(allowance) { spend(plain.size(), 1); }

  UnknownFields take_unknown_fields() { return std::move(unknown_); }

  template <typename T>
  void read(T& value) {
    if constexpr (std::is_enum_v<T>) {
      const std::uint64_t number = in_.head(CborType::number);
      if (number > static_cast<std::uint64_t>(last_value(value))) fail("{} is not a known value", number);
      value = static_cast<T>(number);
    } else if constexpr (std::is_integral_v<T>) {
      value = static_cast<T>(in_.integer());
    } else {
      in_.each_in_map([&] {
        const std::size_t start = in_.position();
        Field field{*this, in_.text()};
        packed::fields(field, value);
        if (!field.found) keep_unknown_field(start);
      });
    }
  }
  template <typename T>
  void read(std::vector<T>& values) {
    const std::uint64_t count = in_.head(CborType::array);
    spend(count, sizeof(T));
    values.assign(count, T());
    for (std::size_t i = 0; i < values.size(); ++i) {
      path_.set_index(i);
      read(values[i]);
    }
  }

 private:
  /// What std::map adds to each entry.
  static constexpr std::size_t node_size = 48;

  struct Field {
    Reader& reader;
    std::string_view name;
    bool found = false;

    template <typename T>
    Field& operator()(std::string_view candidate, T& value) {
      if (found || candidate != name) return *this;
      found = true;
      if constexpr (packed::is_nested<T>) reader.path_.enter(name);
      reader.read(value);
      if constexpr (packed::is_nested<T>) reader.path_.leave();
      return *this;
    }
  };

  void spend(std::uint64_t count, std::uint64_t size) {
    if (count > allowance_ / size) fail("it expands past the limit");
    allowance_ -= count * size;
  }

  /// The field's key, which began at `start`, has been read; its value has not.
  void keep_unknown_field(std::size_t start) {
    in_.skip();
    std::string path = path_.text();
    spend(1, node_size + sizeof(UnknownFields::value_type) + path.size() + in_.raw_since(start).size());
    unknown_[std::move(path)] += in_.raw_since(start);
  }

  void read(std::string& text) { text = in_.text(); }
  void read(Bytes& bytes) {
    const ByteView view = in_.bytes();
    bytes.assign(view.begin(), view.end());
  }
  void read(const Architecture*& value) {
    const std::string_view name = in_.text();
    value = find_architecture(name);
    if (value == nullptr) fail("the architecture '{:.40}' is not known", name);
  }
  void read(Measurement& value) {
    value = in_.next_type() == CborType::text ? Measurement(std::string(in_.text())) : Measurement(in_.integer());
  }
  void read(Registers& registers) {
    in_.each_in_map([&] {
      const std::size_t start = in_.position();
      const std::int64_t number = in_.integer();
      if (number < 0 || number >= max_registers) return keep_unknown_field(start);
      registers.set(static_cast<Register>(number), in_.head(CborType::number));
    });
  }
  template <typename T>
  void read(std::optional<T>& value) {
    read(value.emplace());
  }
  template <typename Key, typename Value>
  void read(std::map<Key, Value>& values) {
    in_.each_in_map([&] {
      spend(1, node_size + sizeof(Key) + sizeof(Value));
      Key key{};
      read(key);
      read(values[key]);
    });
  }

  CborReader in_;
  std::uint64_t& allowance_;
  packed::FieldPath path_;
  UnknownFields unknown_;
};

template <typename T>
T decode(ByteView encoded, std::uint64_t* allowance) {
  std::uint64_t default_allowance = std::uint64_t{4} << 30;
  std::uint64_t& left = allowance != nullptr ? *allowance : default_allowance;
  T value;
  if (encoded.empty()) return value;
  try {
    const Bytes plain = decompress(encoded, left);
    Reader reader(plain, left);
    reader.read(value);
    if constexpr (requires { value.unknown_fields; }) value.unknown_fields = reader.take_unknown_fields();
  } catch (const Error& error) {
    fail("the case is damaged: {}", error.what());
  }
  return value;
}

void sort_memory(Observed& observed) {
  if (std::ranges::is_sorted(observed.memory, {}, &MemoryBlock::start)) return;
  // Unknown fields are kept by index, so sorting would give them to the wrong blocks.
  if (packed::has_unknown_fields_under(observed.unknown_fields, "memory/"))
    fail("the case is damaged: its memory blocks are out of order");
  std::ranges::stable_sort(observed.memory, {}, &MemoryBlock::start);
}

void erase_under(UnknownFields& unknown, std::string_view path) {
  std::erase_if(unknown, [&](const auto& entry) { return entry.first.starts_with(path); });
}

}  // namespace

Observed decode_observed(ByteView encoded, std::uint64_t* allowance) {
  auto observed = decode<Observed>(encoded, allowance);
  for (MemoryBlock& block : observed.memory) block.end = saturating_add(block.start, block.bytes.size());
  sort_memory(observed);
  return observed;
}

Derived decode_derived(ByteView encoded, std::uint64_t* allowance) {
  return decode<Derived>(encoded, allowance);
}

void replace_crashing_frames(Derived& derived, std::vector<Frame> frames) {
  if (derived.threads.empty()) derived.threads.emplace_back();
  derived.threads.front().frames = std::move(frames);
  erase_under(derived.unknown_fields, "threads/0/frames/");
}

void replace_modules(Derived& derived, std::vector<ModuleIdentity> modules) {
  derived.modules = std::move(modules);
  erase_under(derived.unknown_fields, "modules/");
}

Sighting decode_sighting(ByteView encoded) {
  return decode<Sighting>(encoded, nullptr);
}

std::vector<ModuleIdentity> decode_modules(ByteView encoded) {
  return decode<std::vector<ModuleIdentity>>(encoded, nullptr);
}

}  // namespace inquest
