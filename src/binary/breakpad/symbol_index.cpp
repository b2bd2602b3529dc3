#include "binary/breakpad/symbol_index.h"

#include <algorithm>
#include <array>
#include <map>

#include "base/scanner.h"
#include "binary/demangle.h"

namespace inquest {
namespace {

std::string_view take_line(std::string_view& text) {
  const std::string_view line = text.substr(0, text.find('\n'));
  text.remove_prefix(std::min(line.size() + 1, text.size()));
  return trim(line);
}

std::string_view first_line(std::string_view text) {
  return take_line(text);
}

template <std::size_t count>
std::optional<std::array<std::uint64_t, count>> read_numbers(Scanner& line, bool in_hex = true) {
  std::array<std::uint64_t, count> numbers{};
  for (std::uint64_t& number : numbers) {
    const std::string_view word = line.word();
    const std::optional<std::uint64_t> value =
        in_hex ? parse_hex(word) : std::optional<std::uint64_t>(parse_integer(word));
    if (!value) return std::nullopt;
    number = *value;
    line.skip(" ");
  }
  return numbers;
}

Range range_of(Address start, std::uint64_t size) {
  return {start, saturating_add(start, size)};
}

std::optional<FrameData> read_frame_data(Scanner line) {
  const auto numbers = read_numbers<10>(line);
  if (!numbers) return std::nullopt;
  const auto [type, start, size, prologue, epilogue, arguments, saved, locals, most, has_program] = *numbers;
  if (type != 0 && type != 4) return std::nullopt;
  const auto narrow = [](std::uint64_t value) { return static_cast<std::uint32_t>(value); };
  return FrameData{range_of(start, size),
                   narrow(arguments),
                   narrow(saved),
                   narrow(locals),
                   has_program != 0 ? line.rest() : "",
                   has_program == 0 && line.rest() == "1"};
}

struct InlinedCall {
  int line = 0;
  /// -1 in older files, which mean the file of the line record.
  std::int64_t file = -1;
  std::int64_t origin = 0;
};

/// "depth line [file] origin", then pairs of address and size.
void read_inlined_call(std::string_view record, Address address, std::map<std::int64_t, InlinedCall>& calls) {
  const std::vector<std::string_view> words = split_words(record);
  const std::size_t fields = words.size() % 2 == 0 ? 4 : 3;
  const auto number = [&](std::size_t i) { return parse_integer(words[i]).value_or(0); };
  for (std::size_t i = fields; i + 1 < words.size(); i += 2) {
    if (range_of(parse_hex(words[i]).value_or(0), parse_hex(words[i + 1]).value_or(0)).contains(address))
      calls[number(0)] = {static_cast<int>(number(1)), fields == 4 ? number(2) : -1, number(fields - 1)};
  }
}

std::string named(const std::unordered_map<std::int64_t, std::string_view>& names, std::int64_t number) {
  const auto found = names.find(number);
  return found != names.end() ? std::string(found->second) : "";
}

}  // namespace

SymbolIndex::SymbolIndex(std::string_view text) {
  std::vector<FrameData> frame_data;
  const std::string_view whole = text;
  while (!text.empty()) {
    Scanner line(take_line(text));
    if (line.peek() < 'F' || line.peek() > 'S') continue;
    const auto rest = [&] { return whole.substr(line.rest().data() - whole.data()); };
    const auto add_name = [&](auto& names) {
      if (const auto number = line.number()) names[*number] = trim(line.rest());
    };
    if (line.skip("FUNC m ") || line.skip("FUNC ")) {
      if (const auto n = read_numbers<3>(line)) functions_.push_back({range_of((*n)[0], (*n)[1]), rest()});
    } else if (line.skip("PUBLIC m ") || line.skip("PUBLIC ")) {
      if (const auto n = read_numbers<2>(line)) publics_.push_back({{(*n)[0], UINT64_MAX}, rest()});
    } else if (line.skip("STACK CFI INIT ")) {
      if (const auto n = read_numbers<2>(line)) unwind_records_.push_back({range_of((*n)[0], (*n)[1]), rest()});
    } else if (line.skip("STACK WIN ")) {
      if (const auto data = read_frame_data(line)) frame_data.push_back(*data);
    } else if (line.skip("FILE ")) {
      add_name(files_);
    } else if (line.skip("INLINE_ORIGIN ")) {
      add_name(inline_origins_);
    }
  }
  for (std::vector<Record>* records : {&functions_, &publics_, &unwind_records_})
    std::ranges::sort(*records, {}, &Record::start);
  frame_data_ = FrameDataTable(std::move(frame_data));
}

/// A public symbol has no size. It is not stretched past the start of any other function that the file knows of.
const SymbolIndex::Record* SymbolIndex::public_symbol_at(Address address) const {
  const Record* symbol = find_range(publics_, address);
  if (symbol == nullptr) return nullptr;
  for (const std::vector<Record>* records : {&functions_, &unwind_records_}) {
    const auto next = std::ranges::upper_bound(*records, address, {}, &Record::start);
    if (next == records->begin()) continue;
    const Record& last = *std::prev(next);
    if (last.start > symbol->start || (last.start == symbol->start && !last.contains(address))) return nullptr;
  }
  return symbol;
}

std::optional<Range> SymbolIndex::function_at(Address address) const {
  for (const std::vector<Record>* records : {&functions_, &unwind_records_}) {
    if (const Record* record = find_range(*records, address)) return *record;
  }
  return std::nullopt;
}

std::vector<SourceFrame> SymbolIndex::describe(Address address) const {
  const Record* function = find_range(functions_, address);
  if (function == nullptr) {
    const Record* symbol = public_symbol_at(address);
    return {{.function = symbol != nullptr ? demangle(first_line(symbol->rest)) : ""}};
  }
  std::string_view text = function->rest;
  const std::string_view name = take_line(text);
  SourceFrame place;
  std::map<std::int64_t, InlinedCall> calls;
  while (!text.empty()) {
    Scanner line(take_line(text));
    if (line.skip("INLINE ")) {
      read_inlined_call(line.rest(), address, calls);
    } else if (const auto extent = read_numbers<2>(line)) {
      const auto source =
          range_of((*extent)[0], (*extent)[1]).contains(address) ? read_numbers<2>(line, false) : std::nullopt;
      if (source)
        place = {.file = named(files_, static_cast<std::int64_t>((*source)[1])),
                 .line = static_cast<int>((*source)[0])};
    } else {
      break;
    }
  }
  std::vector<SourceFrame> frames;
  for (auto entry = calls.rbegin(); entry != calls.rend(); ++entry) {
    const InlinedCall& call = entry->second;
    frames.push_back({named(inline_origins_, call.origin), place.file, place.line, true});
    place = {.file = named(files_, call.file), .line = call.line};
  }
  frames.push_back({demangle(name), place.file, place.line});
  return frames;
}

std::optional<UnwindRule> SymbolIndex::unwind_rule(Address address, const Architecture& architecture) const {
  if (architecture.windows.unwind_data == WindowsUnwindData::frame_data) {
    if (auto rule = frame_data_.rule_at(address)) return rule;
  }
  const Record* record = find_range(unwind_records_, address);
  if (record == nullptr) return std::nullopt;
  std::string_view text = record->rest;
  std::vector<std::string_view> rules = {take_line(text)};
  for (Scanner line(take_line(text)); line.skip("STACK CFI "); line = Scanner(take_line(text))) {
    const auto from = read_numbers<1>(line);
    if (!from || (*from)[0] > address) break;
    rules.push_back(line.rest());
  }
  return rule_of_cfi_records(rules, architecture);
}

}  // namespace inquest
