#include "locate/snippet/address_line.h"

#include "base/scanner.h"
#include "logs/kernel_mapping.h"

namespace inquest {
namespace {

constexpr auto npos = std::string_view::npos;

std::optional<Address> hex_following(std::string_view line, std::initializer_list<std::string_view> marks) {
  for (const std::string_view mark : marks) {
    Scanner text(line);
    if (!text.skip_past(mark)) continue;
    text.skip_spaces();
    const auto value = parse_hex(text.hex_digits());
    if (value && !is_word_char(text.peek()) && text.peek() != '+') return value;
  }
  return std::nullopt;
}

std::string last_word(std::string_view text) {
  return std::string(text.substr(text.find_last_of(" \t[(\"") + 1));
}

bool add_mapping(std::string_view line, PastedAddress& address) {
  const auto mapping = parse_kernel_mapping(line);
  if (!mapping) return false;
  address.module = mapping->name;
  address.mapping = *mapping;
  address.file_offset = mapping->file_offset;
  address.text = fmt::format("the kernel's address in {}", address.module);
  return true;
}

/// x86 gives the address in the same line, as "ip" or in old kernels "rip" or "eip". AArch64 gives it in a later one.
std::optional<PastedAddress> read_kernel_line(std::string_view line) {
  PastedAddress address{.loaded_at = hex_following(line, {" ip ", " ip:", " rip ", " rip:", " eip ", " eip:"})};
  const bool is_fault = contains(line, "segfault at") || contains(line, " error:") || contains(line, "unhandled ");
  if (!is_fault) return std::nullopt;
  if (add_mapping(line, address)) return address;
  if (!address.loaded_at) return std::nullopt;
  address.text = hex(*address.loaded_at);
  const std::string_view before = line.substr(0, std::min(line.find("segfault at"), line.find(" error:")));
  if (const std::size_t pid = before.rfind('['); pid != npos) address.module = last_word(before.substr(0, pid));
  return address;
}

/// The position of the "(" that is still open at the end of the text.
std::size_t open_parenthesis(std::string_view text) {
  int depth = 0;
  for (std::size_t i = text.size(); i-- > 0;) {
    depth += text[i] == ')' ? 1 : text[i] == '(' ? -1 : 0;
    if (depth < 0) return i;
  }
  return npos;
}

/// "lib.so+0x3d68", "prog(+0x266d0)", "prog(main+0x2f)", "(/bin/prog+0x12)", "(libc.so.6 + 0x12)" or "app!Run+0x12".
std::optional<PastedAddress> read_offset(std::string_view line) {
  const std::size_t plus = line.rfind('+');
  Scanner after(plus != npos ? trim(line.substr(plus + 1)) : "");
  PastedAddress address{.offset = after.address()};
  if (!address.offset || is_word_char(after.peek())) return std::nullopt;
  const std::string_view before = trim(line.substr(0, plus));
  const std::size_t open = after.peek() == ')' ? open_parenthesis(before) : npos;
  if (open != npos && open > 0 && !is_space(before[open - 1])) {
    address.module = last_word(before.substr(0, open));
    address.function = before.substr(open + 1);
  } else {
    address.module = open != npos ? std::string(before.substr(open + 1)) : last_word(before);
    if (const std::size_t mark = address.module.find_first_of("!`"); mark != npos) {
      address.function = address.module.substr(mark + 1);
      address.module.resize(mark);
    }
  }
  if (address.module.empty()) return std::nullopt;
  address.text = fmt::format("{}{}{}+{}", base_name(address.module), address.function.empty() ? "" : "!",
                             address.function, hex(*address.offset));
  return address;
}

/// Android's "#00 pc 000000000004a7c0  /system/lib64/libc.so (abort+12)".
std::optional<PastedAddress> read_android_frame(std::string_view line) {
  Scanner text(line);
  if (!text.skip_past("#") || text.digits().empty() || !text.skip(" pc ")) return std::nullopt;
  PastedAddress address{.offset = parse_hex(text.hex_digits())};
  text.skip_spaces();
  address.module = text.word();
  if (!address.offset || address.module.empty()) return std::nullopt;
  address.text = fmt::format("{}+{}", base_name(address.module), hex(*address.offset));
  return address;
}

/// "0x401136", gdb's "#1  0x401136 in main ()", or backtrace_symbols' "prog[0x401136]" and "prog() [0x401136]".
std::optional<PastedAddress> read_bare_address(std::string_view line) {
  PastedAddress address;
  if (const std::size_t bracket = line.rfind("[0x"); bracket != npos && line.ends_with(']')) {
    std::string_view before = trim(line.substr(0, bracket));
    if (before.ends_with("()")) before.remove_suffix(2);
    address.module = last_word(before);
    address.loaded_at = Scanner(line.substr(bracket + 1)).address();
  } else {
    Scanner text(line);
    if (text.skip("#") && (text.digits().empty() || !text.skip_spaces())) return std::nullopt;
    const std::string_view word = text.word();
    text.skip_spaces();
    // Without "0x", only leading zeros tell an address from bytes.
    const bool is_marked = word.starts_with("0x") && word.size() > 4;
    const bool is_address = is_marked || (word.size() == 16 && word.starts_with("0000"));
    if (!is_address || (!text.done() && !text.skip("in "))) return std::nullopt;
    address.loaded_at = parse_hex(word.substr(is_marked ? 2 : 0));
    if (text.skip_past(") from ")) address.module = text.rest();
  }
  if (!address.loaded_at) return std::nullopt;
  address.text = hex(*address.loaded_at);
  return address;
}

}  // namespace

std::optional<PastedAddress> read_address_line(std::string_view line) {
  if (auto address = read_kernel_line(line)) return address;
  std::optional<PastedAddress> address = read_android_frame(line);
  if (!address) address = read_offset(line);
  if (!address) address = read_bare_address(line);
  if (!address) return std::nullopt;
  Scanner text(line);
  const std::size_t bracket = line.rfind("[0x");
  if (bracket != npos) address->loaded_at = Scanner(line.substr(bracket + 1)).address();
  const bool is_numbered = text.skip("#");
  address->is_frame =
      is_numbered ? text.number().value_or(0) > 0
                  : bracket != npos || contains(line, "(+0x") || (!address->function.empty() && line.ends_with(')'));
  if (text.skip_past("(BuildId: ")) address->build_id = to_lower(text.hex_digits());
  return address;
}

bool continue_kernel_report(std::string_view line, PastedAddress& address) {
  if (address.mapping && !address.loaded_at) {
    address.loaded_at = hex_following(line, {"pc :"});
    return address.loaded_at.has_value();
  }
  // Some kernels log the mapping as a line of its own.
  return address.loaded_at && !address.mapping && !address.offset && !read_kernel_line(line) &&
         add_mapping(line, address);
}

}  // namespace inquest
