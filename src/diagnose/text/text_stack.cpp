#include "diagnose/text/text_stack.h"

#include <fmt/core.h>

#include <algorithm>
#include <array>

#include "arch/architecture.h"
#include "base/text.h"
#include "signature/function_name.h"
#include "unwind/call_site.h"
#include "unwind/symbolize.h"

namespace inquest {
namespace {

constexpr std::size_t max_handler_frames = 12;

bool is_named_as_trampoline(const Frame& frame) {
  // Without its own symbol, glibc's trampoline gets the name of a function near it.
  constexpr auto names = std::to_array<std::string_view>(
      {signal_frame_name, "__restore_rt", "_sigtramp", "__kernel_rt_sigreturn", "__kernel_sigreturn", "killpg",
       "__sigaction", "sigaction", "_L_unlock_13", "funlockfile", "__funlockfile"});
  return std::ranges::count(names, frame.function.substr(0, frame.function.find('('))) > 0;
}

bool is_nameless_in_libc(const Frame& frame) {
  return frame.function.empty() && (frame.module.starts_with("libc.") || frame.module.starts_with("libc-") ||
                                    frame.module.starts_with("libpthread") || frame.module.starts_with("linux-vdso"));
}

/// The frames that the binary gives for one logged frame; or else that frame.
std::vector<Frame> named_frames(const LoggedCrash& crash, std::size_t index, bool follows_trampoline,
                                ProcessImage* image) {
  const LoggedFrame& logged = crash.threads.front().frames[index];
  const Module* module = image != nullptr && logged.address ? image->module_at(*logged.address) : nullptr;
  if (module == nullptr || !logged.file.empty()) return {logged};
  const Architecture& architecture = image->architecture();
  const Address printed = logged.address.value_or(0);
  RawFrame raw{.trust = Trust::cfi};
  raw.registers.set(architecture.pc, printed);
  const bool is_first_of_fault = index == 0 && !crash.is_printed_by_handler &&
                                 (!crash.signal || crash.signal->number != signals::abort) && crash.mechanism.empty();
  // Some tools print an address within the call.
  for (const Address shift : {Address{0}, Address{1}, Address{architecture.instruction_alignment}}) {
    raw.is_signal_trampoline = architecture.is_signal_trampoline(*image, printed + shift);
    raw.after_call = !follows_trampoline && printed != crash.pc && !is_first_of_fault &&
                     !calls_before(*image, printed + shift).empty();
    if (!raw.after_call && !raw.is_signal_trampoline) continue;
    raw.registers.set(architecture.pc, printed + shift);
    break;
  }
  std::vector<Frame> frames = symbolize(*image, {raw});
  if (frames.back().function.empty()) frames.back().function = logged.function;
  return frames;
}

/// A handler that is known only by its name is followed by the trampoline, which then has none.
std::size_t frames_of_named_handler(std::span<const Frame> top) {
  const auto handler = std::find_if(top.rbegin(), top.rend(), [](const Frame& frame) {
    const std::string name = to_lower(bare_name(frame.function));
    return matches_wildcards("*signal*handler", name) || matches_wildcards("*handle*signal", name);
  });
  const auto count = static_cast<std::size_t>(top.rend() - handler);
  return count > 0 && count < top.size() && top[count].function.empty() ? count + 1 : count;
}

/// How many frames at the top are a signal handler's own.
std::size_t handler_frames(const LoggedCrash& crash, const std::vector<Frame>& frames) {
  const auto at_pc = std::ranges::find_if(
      frames, [&](const Frame& frame) { return crash.pc && frame.address && *crash.pc - *frame.address <= 1; });
  if (at_pc != frames.end() && crash.is_printed_by_handler) return at_pc - frames.begin();
  // A handler may itself abort or fault, and so the outermost trampoline counts.
  const auto trampoline = std::find_if(frames.rbegin(), frames.rend(), is_named_as_trampoline);
  if (trampoline != frames.rend() && trampoline != frames.rbegin()) return frames.rend() - trampoline;
  if (!crash.is_printed_by_handler || (crash.is_unannounced && !crash.signal)) return 0;
  const std::span top = std::span(frames).first(std::min(frames.size() - 1, max_handler_frames));
  const auto in_libc = std::ranges::find_if(top, is_nameless_in_libc);
  const bool is_under_main = in_libc != top.end() && std::any_of(top.begin(), in_libc, [](const Frame& frame) {
                               return frame.function == "main";
                             });
  if (in_libc != top.end() && !is_under_main) return in_libc - top.begin() + 1;
  // Where frames have no modules, the trampoline is the last of the first run of frames in no known code.
  const auto is_blank = [](const Frame& frame) {
    return frame.function.empty() && frame.module.empty() && frame.address >= Address{0x7f} << 32;
  };
  const auto blank = std::ranges::find_if(top, is_blank);
  if (blank == top.end() || blank - top.begin() > 3 ||
      std::any_of(top.begin(), blank, [](const Frame& frame) { return frame.function == "main"; }))
    return frames_of_named_handler(top);
  return std::find_if_not(blank, top.end(), is_blank) - top.begin();
}

void find_damage(const LoggedCrash& crash, TextStack& stack) {
  const std::vector<Frame>& frames = stack.frames;
  for (std::size_t i = 0; i < frames.size() && !stack.damaged_from; ++i) {
    const Frame& frame = frames[i];
    if (!frame.address || !frame.function.empty() || !frame.module.empty() ||
        !is_impossible_code_address(*frame.address))
      continue;
    // A call through a null pointer leaves its callers intact, and a thread's outermost frame may return to 0.
    const bool has_named_caller =
        i == 0 && frames.size() > 1 && !(frames[1].function.empty() && frames[1].module.empty());
    if (has_named_caller || (i > 1 && i + 1 == frames.size() && frame.address == 0U)) continue;
    stack.damaged_from = i;
    stack.damage = fmt::format("frame #{} is at {}, where no code can be", i, hex(*frame.address));
  }
  if (!stack.damaged_from && contains(crash.threads.front().incomplete, "corrupt stack")) {
    const auto nameless = std::find_if(frames.begin(), frames.end(), [](const Frame& frame) {
      return frame.function.empty() && frame.module.empty();
    });
    // gdb also says so at the proper end of some threads' stacks.
    if (nameless == frames.end()) return;
    stack.damaged_from = nameless - frames.begin();
    stack.damage = "the debugger found it corrupt";
  }
}

}  // namespace

bool is_impossible_code_address(Address address) {
  constexpr Address lowest_code = 0x1000, highest_user_address = Address{1} << 56;
  constexpr int min_characters = 5;
  int characters = 0;
  bool is_one_byte_repeated = true;
  for (Address rest = address; rest != 0; rest >>= 8) {
    characters += is_word_char(static_cast<char>(rest)) ? 1 : 0;
    is_one_byte_repeated = is_one_byte_repeated && (rest & 0xff) == (address & 0xff);
  }
  return address < lowest_code || address >= highest_user_address || is_one_byte_repeated ||
         (characters >= min_characters && address >> (8 * characters) == 0 && address >> 40 != 0x55 &&
          address >> 40 != 0x56);
}

bool may_be_interrupted(const LoggedCrash& crash, std::size_t index) {
  const std::vector<LoggedFrame>& frames = crash.threads.front().frames;
  if (index == 0 || frames[index].address == crash.pc) return true;
  const Frame& inner = frames[index - 1];
  return is_named_as_trampoline(inner) || is_nameless_in_libc(inner) ||
         (inner.function.empty() && inner.module.empty() && index <= max_handler_frames);
}

TextStack read_text_stack(const LoggedCrash& crash, ProcessImage* image) {
  TextStack stack;
  std::vector<Frame>& frames = stack.frames;
  for (std::size_t i = 0; i < crash.threads.front().frames.size(); ++i) {
    const bool follows_trampoline =
        !frames.empty() &&
        (is_named_as_trampoline(frames.back()) ||
         (crash.is_printed_by_handler && i < max_handler_frames && is_nameless_in_libc(frames.back()) &&
          (image == nullptr || image->module_at(frames.back().address.value_or(0)) == nullptr) &&
          std::ranges::count_if(frames, is_nameless_in_libc) == 1));
    std::ranges::move(named_frames(crash, i, follows_trampoline, image), std::back_inserter(frames));
  }
  if (frames.empty()) return stack;
  // backtrace() leaves out a last address of 0.
  if (crash.is_printed_by_handler && frames.size() > 1 && is_named_as_trampoline(frames.back())) frames.emplace_back();
  const std::size_t skipped = handler_frames(crash, frames);
  stack.starts_outside_code = skipped > 0 && skipped + 1 == frames.size() && !frames[skipped - 1].module.empty() &&
                              frames.back().function.empty() && frames.back().module.empty();
  frames.erase(frames.begin(), frames.begin() + static_cast<std::ptrdiff_t>(skipped));
  stack.had_handler = skipped > 0;
  stack.starts_at_fault = stack.had_handler || !crash.is_printed_by_handler || frames.front().address == crash.pc;
  find_damage(crash, stack);
  return stack;
}

bool is_runtime_frame(const RuntimeFrames& runtime, const Frame& frame) {
  constexpr auto runtime_sources = std::to_array<std::string_view>(
      {"*sysdeps/*", "./nptl/*", "./stdlib/abort.c", "./malloc/*", "./assert/*", "./debug/*", "./libio/*",
       "*libstdc++-v3/*", "*libsanitizer/*", "*compiler-rt/lib/*", "vg_replace_*"});
  constexpr auto java_packages = std::to_array<std::string_view>({"java.", "jdk.", "sun."});
  if (frame.language == Language::java &&
      std::ranges::any_of(java_packages, [&](std::string_view name) { return frame.function.starts_with(name); }))
    return true;
  if (runtime.matches(frame) || frame.module.starts_with("vgpreload_")) return true;
  if (frame.file.empty() || frame.is_interpreted()) return false;
  return (frame.module.empty() && runtime.matches({.file = frame.file, .inlined = true})) ||
         std::ranges::any_of(runtime_sources,
                             [&](std::string_view pattern) { return matches_wildcards(pattern, frame.file); });
}

}  // namespace inquest
