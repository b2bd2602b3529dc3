#include "codec/case_codec.h"

#include <algorithm>

#include "base/compression.h"
#include "codec/cbor.h"

namespace inquest {
namespace {

// Each type lists its fields once, for both directions.
void fields(auto& io, SignalInfo& v) {
  io("number", v.number)("code", v.code)("address", v.address)("sender_pid", v.sender_pid)("sender_uid", v.sender_uid);
}
void fields(auto& io, Thread& v) {
  io("id", v.id)("inner_id", v.inner_id)("name", v.name)("registers", v.registers)("blocked", v.blocked_signals);
}
void fields(auto& io, Mapping& v) {
  io("start", v.start)("end", v.end)("permissions", v.permissions)("path", v.path)("offset", v.file_offset);
}
void fields(auto& io, Module& v) {
  io("start", v.start)("end", v.end)("path", v.path)("build_id", v.build_id)("version", v.package_version);
  io("program", v.is_program)("in_memory", v.in_memory)("debug_id", v.debug_id)("debug_file", v.debug_file);
  io("code_id", v.code_id);
}
void fields(auto& io, SystemException& v) {
  io("name", v.name)("detail", v.detail)("code", v.code)("parameters", v.parameters)("message", v.message);
}
void fields(auto& io, MemoryBlock& v) {
  io("start", v.start)("bytes", v.bytes);
}
void fields(auto& io, Observed& v) {
  Process& p = v.process;
  io("architecture", p.architecture)("pid", p.pid)("command", p.command)("signal", p.signal)("threads", p.threads);
  io("mappings", p.mappings)("modules", p.modules)("auxv", p.auxiliary)("warnings", p.warnings)("memory", v.memory);
  io("system", p.system)("exception", p.exception)("all_mappings", p.mappings_are_complete);
}
void fields(auto& io, Frame& v) {
  io("address", v.address)("module", v.module)("offset", v.module_offset)("function", v.function);
  io("aliases", v.aliases)("file", v.file)("line", v.line)("inlined", v.inlined)("trust", v.trust);
}
void fields(auto& io, ThreadStack& v) {
  io("id", v.id)("name", v.name)("frames", v.frames)("incomplete", v.incomplete);
}
void fields(auto& io, ModuleIdentity& v) {
  io("name", v.name)("version", v.version)("build_id", v.build_id)("path", v.path)("found", v.found);
}
void fields(auto& io, StackWord& v) {
  io("address", v.address)("value", v.value)("points_to", v.points_to)("remark", v.remark);
}
void fields(auto& io, Derived& v) {
  io("analyser", v.analyser_version)("program", v.program)("modules", v.modules)("signal", v.signal);
  io("signal_code", v.signal_code)("fault_address", v.fault_address)("sender_pid", v.sender_pid);
  io("registers", v.registers)("mechanism", v.mechanism)("confidence", v.confidence)("summary", v.summary);
  io("evidence", v.evidence)("message", v.message)("site", v.site)("site_module", v.site_module);
  io("suspect_module", v.suspect_module)("threads", v.threads)("stack_picture", v.stack_picture);
  io("measurements", v.measurements)("warnings", v.warnings)("architecture", v.architecture);
}

// A stored number past the last value of its kind is refused.
constexpr Trust last_value(Trust /*kind*/) {
  return Trust::scan;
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

class Writer {
 public:
  explicit Writer(const void* left_out) : left_out_(left_out) {}

  template <typename T>
  Writer& operator()(std::string_view name, const T& value) {
    if (is_blank(value) || static_cast<const void*>(&value) == left_out_) return *this;
    out_.text(name);
    write(value);
    return *this;
  }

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
      fields(*this, const_cast<T&>(value));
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
    out_.close_map();
  }
  template <typename T>
  void write(const std::optional<T>& value) {
    if (value) write(*value);
  }
  template <typename T>
  void write(const std::vector<T>& values) {
    out_.head(CborType::array, values.size());
    for (const T& value : values) write(value);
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

  CborWriter out_;
  const void* left_out_;
};

class Reader {
 public:
  Reader(ByteView plain, std::uint64_t& allowance) : in_(plain), allowance_(allowance) { spend(plain.size(), 1); }

  template <typename T>
  void read(T& value) {
    if constexpr (std::is_enum_v<T>) {
      const std::uint64_t number = in_.head(CborType::number);
      if (number > static_cast<std::uint64_t>(last_value(value))) fail("{} is not a value that is known", number);
      value = static_cast<T>(number);
    } else if constexpr (std::is_integral_v<T>) {
      value = static_cast<T>(in_.integer());
    } else {
      in_.each_in_map([&] {
        Field field{*this, in_.text()};
        fields(field, value);
        if (!field.found) in_.skip();
      });
    }
  }
  template <typename T>
  void read(std::vector<T>& values) {
    const std::uint64_t count = in_.head(CborType::array);
    spend(count, sizeof(T));
    values.assign(count, T());
    for (T& value : values) read(value);
  }

 private:
  struct Field {
    Reader& reader;
    std::string_view name;
    bool found = false;

    template <typename T>
    Field& operator()(std::string_view candidate, T& value) {
      if (found || candidate != name) return *this;
      found = true;
      reader.read(value);
      return *this;
    }
  };

  void spend(std::uint64_t count, std::uint64_t size) {
    if (count > allowance_ / size) fail("it expands past the limit");
    allowance_ -= count * size;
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
      const auto r = static_cast<Register>(in_.integer());
      registers.set(r, in_.head(CborType::number));
    });
  }
  template <typename T>
  void read(std::optional<T>& value) {
    read(value.emplace());
  }
  template <typename Key, typename Value>
  void read(std::map<Key, Value>& values) {
    constexpr std::size_t node_size = 48;
    in_.each_in_map([&] {
      spend(1, node_size + sizeof(Key) + sizeof(Value));
      Key key{};
      read(key);
      read(values[key]);
    });
  }

  CborReader in_;
  std::uint64_t& allowance_;
};

template <typename T>
T decode(ByteView encoded, std::uint64_t* allowance) {
  std::uint64_t usual = std::uint64_t{4} << 30;
  std::uint64_t& left = allowance != nullptr ? *allowance : usual;
  T value;
  if (encoded.empty()) return value;
  try {
    const Bytes plain = decompress(encoded, left);
    Reader(plain, left).read(value);
  } catch (const Error& error) {
    fail("the case is damaged: {}", error.what());
  }
  return value;
}

template <typename T>
void sort_by_start(std::vector<T>& ranges) {
  const auto before = [](const T& a, const T& b) { return a.start < b.start; };
  if (!std::is_sorted(ranges.begin(), ranges.end(), before)) std::stable_sort(ranges.begin(), ranges.end(), before);
}

}  // namespace

Bytes encode(const Observed& observed) {
  return observed.process.architecture == nullptr ? Bytes() : Writer(nullptr).finish(observed);
}

Bytes encode(const Derived& derived) {
  return Writer(nullptr).finish(derived);
}

Bytes encode_without_modules(const Derived& derived) {
  return Writer(&derived.modules).finish(derived);
}

Bytes encode(const std::vector<ModuleIdentity>& modules) {
  return Writer(nullptr).finish(modules);
}

Observed decode_observed(ByteView encoded, std::uint64_t* allowance) {
  auto observed = decode<Observed>(encoded, allowance);
  for (MemoryBlock& block : observed.memory) block.end = saturating_add(block.start, block.bytes.size());
  sort_by_start(observed.memory);
  return observed;
}

Derived decode_derived(ByteView encoded, std::uint64_t* allowance) {
  return decode<Derived>(encoded, allowance);
}

std::vector<ModuleIdentity> decode_modules(ByteView encoded) {
  return decode<std::vector<ModuleIdentity>>(encoded, nullptr);
}

}  // namespace inquest
