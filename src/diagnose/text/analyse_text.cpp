#include "diagnose/text/analyse_text.h"

#include <fmt/core.h>

#include <algorithm>

#include "arch/architecture.h"
#include "base/hash.h"
#include "base/text.h"
#include "diagnose/analyse.h"
#include "diagnose/regions.h"
#include "diagnose/text/logged_image.h"
#include "diagnose/text/text_site.h"
#include "signature/accounts.h"

namespace inquest {
namespace {

/// A report with no stack may still give one frame.
void add_only_frame(LoggedCrash& crash) {
  if (!crash.threads.empty()) return;
  std::vector<LoggedFrame>& frames = crash.threads.emplace_back(LoggedThread{.id = crash.thread}).frames;
  if (crash.is_seen_from_outside && crash.pc) {
    LoggedFrame& frame = frames.emplace_back(LoggedFrame{{.address = crash.pc}});
    if (const auto& mapping = crash.code_mapping) {
      frame.module = mapping->name;
      frame.module_offset = mapping->file_offset.value_or(*crash.pc - mapping->start);
    }
  } else if (crash.mechanism.empty() && !(crash.place.function.empty() && crash.place.module.empty())) {
    frames.push_back(crash.place);
  }
}

TextAccount account_of(const LoggedCrash& crash) {
  constexpr std::size_t max_outlined_frames = 32;
  TextAccount account{.reporters = crash.reporters,
                      .is_seen_from_outside = crash.is_seen_from_outside,
                      .is_printed_repeatedly = crash.is_printed_repeatedly,
                      .may_have_survived = crash.may_have_survived,
                      .is_program_guessed = crash.is_program_guessed,
                      .is_time_local = crash.time && crash.time->is_local,
                      .writer_pid = crash.is_seen_from_outside ? std::nullopt : crash.writer_pid,
                      .thread_pointer = crash.thread_pointer,
                      .first_line = crash.first_line,
                      .last_line = crash.last_line};
  if (crash.time || crash.earlier_time)
    account.stamped_lines = hash_in_hex(crash.earlier_line + "\n" + crash.headline, 16);
  for (const Frame& frame : crash.threads.front().frames) {
    if (account.outline.size() < 2 * max_outlined_frames)
      account.outline += hash_in_hex(fmt::format("{} {} {}", frame.function, frame.line, frame.address.value_or(0)), 2);
  }
  return account;
}

void name_program(const LoggedCrash& crash, const PlacedModules& placed, Derived& derived, TextAccount& account) {
  const std::vector<LoggedFrame>& frames = crash.threads.front().frames;
  const auto start = std::ranges::find_if(frames, [](const Frame& frame) {
    return (frame.function == "main" || frame.function == "_start") && !frame.module.empty() &&
           !contains(frame.module, ".so");
  });
  const auto binary = std::ranges::find_if(placed.modules, &Module::is_program);
  derived.program = base_name(crash.program);
  if (derived.program.empty() || crash.is_program_guessed) {
    const std::string_view found = start != frames.end()            ? std::string_view(start->module)
                                   : binary != placed.modules.end() ? base_name(binary->path)
                                                                    : "";
    account.is_program_guessed = found.empty();
    if (!found.empty()) derived.program = found;
  }
  if (derived.program.empty() && !crash.is_seen_from_outside) derived.program = base_name(crash.writer_program);
}

std::optional<TextInstruction> faulting_instruction(const LoggedCrash& crash, const TextStack& stack,
                                                    ProcessImage* image) {
  const Architecture* architecture = image != nullptr ? &image->architecture() : find_architecture(crash.architecture);
  const std::optional<Address> pc = crash.pc                                         ? crash.pc
                                    : stack.starts_at_fault && !stack.frames.empty() ? stack.frames.front().address
                                                                                     : std::nullopt;
  const bool is_fault = crash.mechanism.empty() &&
                        (!crash.signal || (is_fault_signal(crash.signal->number) && !crash.signal->was_sent()));
  if (architecture == nullptr || !pc || !is_fault) return std::nullopt;
  // The kernel's line does not say whether the process was a 32-bit one, but its addresses do.
  if (image == nullptr && crash.sp && *crash.sp >> 32 == 0 && *pc >> 32 == 0) architecture = find_architecture("i386");
  // After a breakpoint, the program counter has moved on.
  const auto breakpoint = image != nullptr && crash.signal && crash.signal->number == signals::trap
                              ? architecture->find_breakpoint(*image, *pc)
                              : std::nullopt;
  const Address at = breakpoint.value_or(*pc);
  const Bytes code = crash.code.empty()
                         ? (image != nullptr ? image->code_at(at) : Bytes())
                         : Bytes(crash.code.begin() + static_cast<std::ptrdiff_t>(crash.pc_in_code), crash.code.end());
  const auto instruction = architecture->decode(code, at);
  return instruction ? std::optional(TextInstruction{*instruction, architecture->disassemble(code, at)}) : std::nullopt;
}

void record_fault(const LoggedCrash& crash, const std::optional<TextInstruction>& instruction, Derived& derived) {
  if (crash.signal) {
    derived.signal = signal_name(crash.signal->number);
    derived.signal_code = signal_code_name(*crash.signal);
    derived.fault_address = crash.signal->was_sent() ? std::nullopt : crash.signal->address;
    derived.sender_pid = crash.signal->sender_pid;
  }
  const std::string what = instruction ? fmt::format("`{}`", instruction->text) : "The faulting instruction";
  if (derived.fault_address && crash.access != "execute") {
    derived.evidence.push_back(fmt::format("{} {} {}.", what,
                                           crash.access == "write"  ? "wrote to"
                                           : crash.access == "read" ? "read"
                                                                    : "accessed",
                                           hex(*derived.fault_address)));
  } else if (instruction) {
    derived.evidence.push_back(fmt::format("The faulting instruction is {}.", what));
  }
  auto& measured = derived.measurements;
  if (crash.pc) measured["pc"] = static_cast<std::int64_t>(*crash.pc);
  if (crash.sp) measured["sp"] = static_cast<std::int64_t>(*crash.sp);
  if (crash.cpu) measured["cpu"] = *crash.cpu;
  if (!crash.access.empty()) measured["access"] = crash.access;
  if (instruction) {
    measured["instruction"] = instruction->text;
    measured["mnemonic"] = std::string(instruction->mnemonic);
  }
}

void record_threads(const LoggedCrash& crash, const TextStack& stack, const PlacedModules& placed, Derived& derived) {
  for (const LoggedThread& thread : crash.threads) {
    std::vector<Frame> frames =
        derived.threads.empty() ? stack.frames : std::vector<Frame>(thread.frames.begin(), thread.frames.end());
    for (Frame& frame : frames) {
      frame.trust = frame.is_interpreted() ? Trust::interpreter : Trust::context;
      frame.is_from_log = true;
      if (frame.address && find_range(placed.invented, *frame.address) != nullptr) frame.address.reset();
    }
    derived.threads.push_back({thread.id.value_or(0), thread.name, std::move(frames), thread.incomplete});
  }
  derived.measurements["frame_count"] = static_cast<std::int64_t>(stack.frames.size());
}

/// Only what identifies a build is worth listing, and only if the log itself says it.
void record_modules(const LoggedCrash& crash, const PlacedModules& placed, Derived& derived) {
  const auto add = [&](const std::string& path, const std::string& build_id, const std::string& version) {
    const std::string name(base_name(path));
    if ((build_id.empty() && version.empty()) || name.empty() ||
        std::ranges::count(derived.modules, name, &ModuleIdentity::name) > 0)
      return;
    const bool is_found = !build_id.empty() && std::ranges::count(placed.modules, build_id, &Module::build_id) > 0;
    derived.modules.push_back({name, version.empty() ? build_id : version, build_id, path,
                               is_found ? SymbolLevel::symbols : SymbolLevel::missing});
  };
  for (const LoggedModule& module : crash.modules) add(module.path, module.build_id, module.version);
  for (const LoggedFrame& frame : crash.threads.front().frames) add(frame.module_path, frame.build_id, {});
}

/// Jumps to 0, to data that overran a buffer, and to other addresses seldom have one cause.
std::string_view kind_of_target(const TextStack& stack, const Derived& derived) {
  const Address target =
      derived.fault_address.value_or(stack.frames.empty() ? 0 : stack.frames.front().address.value_or(0));
  return target < null_region_end             ? ", at 0"
         : is_impossible_code_address(target) ? ", at a pattern"
                                              : ", at an address";
}

/// The frames beyond the damage are other data, so they are left out of the case. It never shares a cluster with
/// crashes whose cause was measured, unless its site is above the damage.
void mark_damage(const TextStack& stack, const TextVerdict& verdict, Derived& derived) {
  const std::string& damage = stack.damage.empty() ? verdict.damage : stack.damage;
  if (damage.empty()) return;
  derived.measurements[std::string(damaged_stack_trait)] = std::int64_t{1};
  derived.evidence.push_back(
      fmt::format("The stack was damaged before it was printed: {}. Only a core shows what damaged it.", damage));
  ThreadStack& thread = derived.threads.front();
  if (stack.damaged_from && *stack.damaged_from + 1 < thread.frames.size()) {
    thread.incomplete = fmt::format("the log's other {} cannot be trusted",
                                    counted(thread.frames.size() - *stack.damaged_from - 1, "frame"));
    thread.frames.resize(*stack.damaged_from + 1);
  }
  if (!derived.site.empty()) return;
  derived.identity = {.program = derived.identity.program, .check = "a damaged stack in a log"};
  if (derived.mechanism == mechanisms::wild_jump) derived.identity.check += kind_of_target(stack, derived);
  if (derived.mechanism != mechanisms::stack_smash) derived.confidence = Confidence::low;
}

}  // namespace

std::optional<Derived> analyse_text(LoggedCrash crash, ModulePlacer& placer, BinaryCache& binaries,
                                    const RuntimeFrames& runtime) {
  add_only_frame(crash);
  TextAccount account = account_of(crash);
  const PlacedModules placed = placer.place(crash);
  std::optional<LoggedImage> logged;
  ProcessImage* image =
      placed.architecture != nullptr ? &logged.emplace(*placed.architecture, placed.modules, binaries).get() : nullptr;
  const TextStack stack = read_text_stack(crash, image);
  const auto instruction = faulting_instruction(crash, stack, image);
  const auto verdict = judge_text(crash, stack, instruction, runtime);
  if (!verdict) return std::nullopt;

  Derived derived{.analyser_version = analyser_version,
                  .is_from_text = true,
                  .pid = crash.pid,
                  .mechanism = verdict->mechanism,
                  .confidence = verdict->confidence,
                  .message = crash.message,
                  .warnings = crash.warnings};
  name_program(crash, placed, derived, account);
  derived.account = std::move(account);
  derived.measurements[std::string(reporter_trait)] = join(crash.reporters, ", ");
  derived.evidence.push_back(fmt::format("Line {} of the log has a {} by {}.", crash.first_line,
                                         crash.is_unannounced ? "stack" : "report", list_in_words(crash.reporters)));
  record_fault(crash, instruction, derived);
  for (const auto* sentences : {&verdict->evidence, &std::as_const(crash.evidence), &placed.evidence})
    derived.evidence.insert(derived.evidence.end(), sentences->begin(), sentences->end());
  record_threads(crash, stack, placed, derived);
  record_modules(crash, placed, derived);
  choose_text_site(crash, stack, *verdict, image, runtime, derived);
  mark_damage(stack, *verdict, derived);
  if (crash.may_have_survived) derived.evidence.emplace_back("The log does not show whether the process went on.");
  derived.warnings.insert(derived.warnings.end(), placed.warnings.begin(), placed.warnings.end());
  derived.summary = summarise_account(derived);
  return derived;
}

}  // namespace inquest
