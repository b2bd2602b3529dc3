#include "model/case_codec.h"

#include <nlohmann/json.hpp>

#include "base/compression.h"

namespace inquest {
namespace {

using Json = nlohmann::json;

constexpr std::uint64_t max_decoded_size = 1 << 30;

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
  io("program", v.is_program)("in_memory", v.in_memory);
}
void fields(auto& io, MemoryBlock& v) {
  io("start", v.start)("bytes", v.bytes);
}
void fields(auto& io, Observed& v) {
  Process& p = v.process;
  io("architecture", p.architecture)("pid", p.pid)("command", p.command)("signal", p.signal)("threads", p.threads);
  io("mappings", p.mappings)("modules", p.modules)("auxv", p.auxiliary)("warnings", p.warnings)("memory", v.memory);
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
  io("measurements", v.measurements)("warnings", v.warnings);
}

template <typename T>
concept Plain = std::is_arithmetic_v<T> || std::is_enum_v<T> || std::is_same_v<T, std::string> ||
                std::is_same_v<T, decltype(Process::auxiliary)>;

class Writer {
 public:
  template <typename T>
  Writer& operator()(const char* name, const T& value) {
    Json json = write(value);
    const bool blank = json.is_null() || (json.is_string() && json.get_ref<const std::string&>().empty()) ||
                       (json.is_array() && json.empty());
    if (!blank) object_.emplace(name, std::move(json));
    return *this;
  }

  template <typename T>
  static Json write(const T& value) {
    if constexpr (Plain<T>) {
      return value;
    } else {
      Writer writer;
      fields(writer, const_cast<T&>(value));
      return std::move(writer.object_);
    }
  }

 private:
  static Json write(const Bytes& bytes) { return Json::binary(bytes); }
  static Json write(const Architecture* value) { return value != nullptr ? Json(value->name) : Json(); }
  static Json write(const Registers& registers) {
    Json values = Json::array();
    for (Register r = 0; r < max_registers; ++r) {
      if (registers.has(r)) values[r] = registers.or_zero(r);
    }
    return values;
  }
  static Json write(const std::map<std::string, Measurement>& measurements) {
    Json object = Json::object();
    for (const auto& [name, value] : measurements)
      object[name] = std::visit([](const auto& v) { return Json(v); }, value);
    return object;
  }
  template <typename T>
  static Json write(const std::optional<T>& value) {
    return value ? write(*value) : Json();
  }
  template <typename T>
  static Json write(const std::vector<T>& values) {
    Json array = Json::array();
    for (const T& value : values) array.push_back(write(value));
    return array;
  }

  Json object_ = Json::object();
};

class Reader {
 public:
  explicit Reader(const Json& object) : object_(object) {}

  template <typename T>
  Reader& operator()(const char* name, T& value) {
    if (const auto found = object_.find(name); found != object_.end()) read(*found, value);
    return *this;
  }

  template <typename T>
  static void read(const Json& json, T& value) {
    if constexpr (Plain<T>) {
      json.get_to(value);
    } else {
      Reader reader(json);
      fields(reader, value);
    }
  }

 private:
  static void read(const Json& json, Bytes& bytes) { bytes = json.get_binary(); }
  static void read(const Json& json, const Architecture*& value) { value = find_architecture(json.get<std::string>()); }
  static void read(const Json& json, Registers& registers) {
    Register r = 0;
    for (const Json& value : json) {
      if (!value.is_null()) registers.set(r, value.get<std::uint64_t>());
      ++r;
    }
  }
  static void read(const Json& json, std::map<std::string, Measurement>& measurements) {
    for (const auto& [name, value] : json.items()) {
      measurements[name] = value.is_string() ? Measurement(value.get<std::string>()) : value.get<std::int64_t>();
    }
  }
  template <typename T>
  static void read(const Json& json, std::optional<T>& value) {
    read(json, value.emplace());
  }
  template <typename T>
  static void read(const Json& json, std::vector<T>& values) {
    values.reserve(json.size());
    for (const Json& element : json) read(element, values.emplace_back());
  }

  const Json& object_;
};

template <typename T>
T decode(ByteView encoded) {
  try {
    T value;
    Reader::read(Json::from_cbor(decompress(encoded, max_decoded_size)), value);
    return value;
  } catch (const Json::exception& error) {
    fail("a stored case is damaged: {}", error.what());
  }
}

}  // namespace

Bytes encode(const Observed& observed) {
  return compress(Json::to_cbor(Writer::write(observed)));
}

Bytes encode(const Derived& derived) {
  return compress(Json::to_cbor(Writer::write(derived)));
}

Observed decode_observed(ByteView encoded) {
  auto observed = decode<Observed>(encoded);
  for (MemoryBlock& block : observed.memory) block.end = saturating_add(block.start, block.bytes.size());
  return observed;
}

Derived decode_derived(ByteView encoded) {
  return decode<Derived>(encoded);
}

}  // namespace inquest
