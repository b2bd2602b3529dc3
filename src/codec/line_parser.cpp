#include <algorithm>

#include "base/base64.h"
#include "base/text.h"
#include "base/unicode.h"
#include "codec/case_codec.h"
#include "codec/json_numbers.h"
#include "codec/line_fields.h"
#include "codec/line_values.h"
#include "codec/record_line.h"
#include "model/measurements.h"

namespace inquest {
namespace {

using namespace line;

constexpr std::size_t max_depth = 32;
constexpr std::size_t max_list_size = 100'000;
constexpr std::size_t max_measurements = 1000;
/// Limits on the memory that `derived` and `observed` decode to: as a multiple of the line's size, and in bytes.
constexpr std::uint64_t max_expansion = 2000;
constexpr std::uint64_t max_expanded_size = 512 << 20;

Frame read_frame(Value value, Context& context) {
  Frame frame;
  if (!value.is_object()) frame.function = text_of(value, "a frame of stack");
  if (Object object; value.get(object) == simdjson::SUCCESS) {
    for (const auto [field, part] : object) {
      if (part.is_null()) continue;
      if (field == "function") {
        frame.function = text_of(part, field);
      } else if (field == "module") {
        frame.module = text_of(part, field);
      } else if (field == "module_offset") {
        frame.module_offset = address_of(part, field);
      } else if (field == "file") {
        frame.file = text_of(part, field);
      } else if (field == "line") {
        frame.line = static_cast<int>(integer_of(part, field));
      } else {
        context.ignore("stack", field);
      }
    }
  }
  if (frame.function == "??") frame.function.clear();
  return frame;
}

void read_module(Value value, Context& context, ModuleIdentity& module) {
  Object object;
  if (value.get(object) != simdjson::SUCCESS) {
    module.name = text_of(value, "a module");
    return;
  }
  for (const auto [field, part] : object) {
    std::string* target = field == "name"       ? &module.name
                          : field == "version"  ? &module.version
                          : field == "build_id" ? &module.build_id
                          : field == "path"     ? &module.path
                                                : nullptr;
    if (target != nullptr) {
      *target = text_of(part, field);
    } else if (!part.is_null()) {
      context.ignore("modules", field);
    }
  }
}

// The plain fields repeat some of `derived`. A plain field that differs has been edited, so it takes precedence.

void override_text(std::string& kept, std::string given) {
  if (kept.empty() || to_valid_utf8(kept) != given) kept = std::move(given);
}

/// Returns whether the stack is new.
bool read_stack(Value value, Context& context, Derived& derived) {
  const auto list = array_of(value, "stack", derived.is_imported() ? max_list_size : SIZE_MAX);
  const auto same = [](Value given, const Frame& kept) {
    return !given.is_object() && text_of(given, "a frame of stack") == to_valid_utf8(frame_label(kept));
  };
  const std::vector<Frame>& kept = derived.crashing_frames();
  if (!derived.is_imported() && list.size() == kept.size() && std::equal(list.begin(), list.end(), kept.begin(), same))
    return false;
  std::vector<Frame> frames;
  frames.reserve(array_of(value, "stack", max_list_size).size());
  for (const Value frame : list) frames.push_back(read_frame(frame, context));
  replace_crashing_frames(derived, std::move(frames));
  return true;
}

void read_modules(Value value, Context& context, Derived& derived) {
  const auto list = array_of(value, "modules", max_list_size);
  std::vector<ModuleIdentity> modules;
  modules.reserve(list.size());
  for (const Value module : list) read_module(module, context, modules.emplace_back());
  const auto same = [](const ModuleIdentity& given, const ModuleIdentity& kept) {
    return given.name == to_valid_utf8(kept.name) && given.version == to_valid_utf8(kept.version) &&
           given.build_id == to_valid_utf8(kept.build_id);
  };
  if (std::ranges::equal(modules, derived.modules, same)) return;
  for (ModuleIdentity& module : modules) {
    if (module.name.empty()) module.name = base_name(module.path);
    if (module.name.empty()) fail("a module has no `name`");
    if (module.version.empty()) module.version = module.build_id;
  }
  replace_modules(derived, std::move(modules));
}

void read_measurements(Value value, Derived& derived) {
  const Object given = object_of(value, "measurements");
  if (given.size() > max_measurements) fail("`measurements` has more than the limit of {}", max_measurements);
  auto kept = std::exchange(derived.measurements, {});
  for (const auto [name, one] : given) {
    if (one.is_null()) continue;
    Measurement& measurement = derived.measurements[std::string(name)];
    if (is_address_measurement(name)) {
      measurement = static_cast<std::int64_t>(address_of(one, name));
    } else if (bool truth = false; one.get(truth) == simdjson::SUCCESS) {
      measurement = std::int64_t{truth};
    } else if (one.is_int64()) {
      measurement = integer_of(one, name);
    } else {
      auto* text = std::get_if<std::string>(&kept[std::string(name)]);
      measurement = text != nullptr ? std::move(*text) : std::string();
      override_text(std::get<std::string>(measurement), text_of(one, name));
    }
  }
}

void read_identity(Object object, BugIdentity& identity) {
  for (const auto& [name, member] : line_identity_fields) {
    if (Value value; object[name].get(value) == simdjson::SUCCESS) identity.*member = text_of(value, name);
  }
}

std::optional<Bytes> encoded_part(Object object, std::string_view field) {
  Value value;
  if (object[field].get(value) != simdjson::SUCCESS || value.is_null()) return std::nullopt;
  return from_base64(text_of(value, field));
}

/// Only inquest writes a cluster's id into a line.
bool has_cluster_id(Object object) {
  std::string_view id;
  return object["cluster"].get(id) == simdjson::SUCCESS && id.size() == cluster_id_digits &&
         std::ranges::all_of(id, is_hex_digit);
}

}  // namespace

class LineParser::State {
 public:
  Record parse(std::string_view text) {
    check_line_size(text);
    if (parser_.max_depth() != max_depth && parser_.allocate(1 << 16, max_depth) != simdjson::SUCCESS)
      throw std::bad_alloc();
    Value root;
    const std::string_view json = quote_inexact_numbers(text, quoted_);
    auto error = parser_.parse(json.data(), json.size()).get(root);
    if (error == simdjson::UTF8_ERROR) error = parser_.parse(to_valid_utf8(json)).get(root);
    if (error == simdjson::DEPTH_ERROR) fail("it is nested deeper than the limit of {}", max_depth);
    if (error != simdjson::SUCCESS) fail("it is not one whole JSON value ({})", simdjson::error_message(error));
    if (!root.is_object()) fail("it is not a JSON object; give one case a line");
    const Object object = object_of(root, "the line");
    weight = context.size = text.size();
    context.is_exported = false;
    needs_site = false;
    carried.clear();
    if (Value kind; object["record"].get(kind) == simdjson::SUCCESS)
      return read_side_record(text_of(kind, "record"), object, context);
    context.is_exported = has_cluster_id(object);
    Case result;
    read_encoded_parts(object, result);
    read_plain_fields(object, result);
    weight += sizeof result + result.derived.modules.size() * sizeof(ModuleIdentity) +
              result.derived.crashing_frames().size() * sizeof(Frame);
    return result;
  }

  std::size_t weight = 0;
  std::vector<SideRecord> carried;
  bool needs_site = false;
  Context context;

 private:
  void read_encoded_parts(Object object, Case& result) {
    const std::uint64_t granted = std::min(max_expanded_size, weight * max_expansion);
    std::uint64_t allowance = granted;
    with_context("`derived`", [&] {
      const auto encoded = encoded_part(object, "derived");
      if (!encoded) return;
      result.derived = decode_derived(*encoded, &allowance);
      if (result.derived.is_imported()) fail("the analyser version is missing");
      // `export` repeats each measurement as a plain field, which must read back unchanged.
      for (const auto& [name, value] : result.derived.measurements) {
        if (to_valid_utf8(name) != name || (is_address_measurement(name) && std::holds_alternative<std::string>(value)))
          fail("one of its measurements is damaged");
      }
    });
    with_context("`observed`", [&] {
      const auto encoded = encoded_part(object, "observed");
      if (!encoded) return;
      if (result.derived.is_imported()) fail("it needs `derived` beside it");
      result.observed = decode_observed(*encoded, &allowance);
      if (result.observed.process.architecture == nullptr) fail("it has no architecture");
    });
    weight += granted - allowance;
  }

  void read_plain_fields(Object object, Case& result) {
    Derived& derived = result.derived;
    Circumstances& circumstances = result.circumstances;
    std::optional<bool> new_stack;
    bool timed_by_file = false;
    const std::string diagnosed_site = to_valid_utf8(derived.site);
    for (const auto [field, value] : object) {
      if (value.is_null() || read_circumstance(field, value, context, circumstances)) continue;
      const auto* text = std::ranges::find(line_text_fields, field, [](const auto& entry) { return entry.first; });
      if (text != line_text_fields.end()) {
        override_text(derived.*text->second, text_of(value, field));
      } else if (field == "id") {
        result.id = text_of(value, field);
      } else if (field == "stack") {
        new_stack = read_stack(value, context, derived);
      } else if (field == "modules") {
        read_modules(value, context, derived);
      } else if (field == "measurements") {
        read_measurements(value, derived);
      } else if (field == "identity") {
        read_identity(object_of(value, field), derived.identity);
      } else if (field == "records") {
        carried = read_side_records(value, context);
      } else if (field == "fault_address") {
        derived.fault_address = address_of(value, field);
      } else if (field == "path") {
        circumstances.path = text_of(value, field);
      } else if (field == "time_source") {
        timed_by_file = text_of(value, field) == time_source_name(TimeSource::file);
      } else if (field != "cluster" && field != "derived" && field != "observed") {
        context.ignore({}, field);
      }
    }
    check_name(result.id, "id");
    // An edited site replaces the diagnosis's whole idea of which bug this is.
    if (!derived.is_imported() && to_valid_utf8(derived.site) != diagnosed_site) derived.identity = {};
    derived.mechanism = std::string(trim(derived.mechanism));
    if (const std::string lower = to_lower(derived.mechanism);
        std::ranges::count(mechanisms::narrow, lower) + std::ranges::count(mechanisms::wide, lower) > 0)
      derived.mechanism = lower;
    check_name(derived.mechanism, "mechanism");
    if (!new_stack) fail("`stack` is missing");
    if (timed_by_file && circumstances.time) circumstances.time_source = TimeSource::file;
    if (!is_local(derived.mechanism)) {
      derived.site.clear();
      derived.identity = {};
    } else {
      needs_site = derived.site.empty() && *new_stack;
    }
  }

  simdjson::dom::parser parser_;
  std::string quoted_;
};

LineParser::LineParser() : state_(std::make_unique<State>()) {}

LineParser::~LineParser() = default;

Record LineParser::parse(std::string_view line) {
  return state_->parse(line);
}

bool LineParser::needs_site() const {
  return state_->needs_site;
}

const std::vector<SideRecord>& LineParser::carried_records() const {
  return state_->carried;
}

std::size_t LineParser::last_weight() const {
  return state_->weight;
}

const std::set<std::string>& LineParser::ignored_fields() const {
  return state_->context.ignored_fields;
}

}  // namespace inquest
