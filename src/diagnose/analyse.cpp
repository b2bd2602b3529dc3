#include "diagnose/analyse.h"

#include <algorithm>

#include "base/text.h"
#include "binary/dwarf/first_reading.h"
#include "diagnose/fault/modified_code.h"
#include "diagnose/measure/kept_memory.h"
#include "diagnose/measure/measure.h"
#include "diagnose/measure/stack_picture.h"
#include "diagnose/origin/bad_value.h"
#include "diagnose/origin/origin.h"
#include "diagnose/rules.h"
#include "diagnose/site/bug_identity.h"
#include "diagnose/site/tail_caller.h"
#include "diagnose/stack_window.h"
#include "model/without_memory.h"
#include "unwind/module_identity.h"
#include "values/stack_variables.h"

namespace inquest {
namespace {

void record_fault(const Crash& crash, Derived& derived) {
  derived.architecture = &crash.image.architecture();
  derived.registers = crash.fault.registers;
  if (const auto& signal = crash.fault.signal) {
    derived.signal = signal_name(signal->number);
    derived.signal_code = signal_code_name(*signal);
    derived.sender_pid = signal->sender_pid;
    derived.fault_address = signal->address;
    const bool at_instruction = signal->number == signals::illegal || signal->number == signals::arithmetic;
    if (at_instruction && crash.fault.by_instruction) derived.fault_address = crash.pc;
  }
  if (const auto& exception = crash.image.process().exception) {
    derived.signal = exception->name;
    derived.signal_code = exception->detail;
  }
  if (crash.access) derived.fault_address = crash.access->address;
  if (crash.jump) derived.fault_address = crash.jump->target;
}

void record_threads(const Crash& crash, const RawStack& crashing, Derived& derived) {
  const std::vector<RawStack>& stacks = crash.all_stacks;
  const auto add = [&](std::size_t index, const RawStack& stack) {
    const Thread& thread = crash.image.process().threads[index];
    derived.threads.push_back({thread.id, thread.name, crash.thread_frames.name(thread, stack), stack.incomplete});
  };
  add(crash.fault.thread, crashing);
  for (std::size_t i = 0; i < stacks.size(); ++i) {
    if (i != crash.fault.thread) add(i, stacks[i]);
  }
}

void record_verdict(const Crash& crash, const Diagnosis& diagnosis, Derived& derived) {
  derived.mechanism = diagnosis.mechanism;
  derived.confidence = diagnosis.confidence;
  derived.summary = diagnosis.summary;
  derived.evidence = diagnosis.evidence;
  derived.evidence.insert(derived.evidence.end(), crash.fault.evidence.begin(), crash.fault.evidence.end());
  derived.message = diagnosis.message;
  derived.suspect_module = diagnosis.suspect_module;
  if (diagnosis.fault_address) derived.fault_address = diagnosis.fault_address;
  if (diagnosis.blames_whole_program) derived.identity.program = program_identity(crash.image);
  for (Frame& frame : derived.threads.front().frames) {
    if (diagnosis.misnamed_module != nullptr && diagnosis.misnamed_module->contains(frame.address.value_or(0)))
      frame = {.address = frame.address,
               .module = frame.module,
               .module_offset = frame.module_offset,
               .inlined = frame.inlined,
               .trust = frame.trust};
  }
  if (diagnosis.flipped_bit) derived.measurements["flipped_bit"] = std::int64_t{*diagnosis.flipped_bit};
  const Frame* own = crash.runtime_frames.innermost_own(derived.threads.front().frames);
  if (crash.site_is_lost() && diagnosis.site_frames.empty() && (own == nullptr || crash.runtime_frames.matches(*own))) {
    derived.evidence.emplace_back("The dump lacks the stack that would show where in the program this happened.");
    // Any narrower cause, or a fault that a handler turned into this abort, would have been on that stack.
    if (diagnosis.mechanism == mechanisms::abort) derived.confidence = Confidence::low;
    return;
  }
  std::vector<Frame> site = diagnosis.site_frames;
  if (site.empty() && own != nullptr) {
    const auto missing =
        diagnosis.stack ? std::nullopt : find_tail_caller(crash, own - derived.crashing_frames().data());
    site.push_back(missing ? missing->frame : *own);
    if (missing) derived.evidence.push_back(missing->proof);
  }
  if (site.empty() || !is_local(diagnosis.mechanism) || diagnosis.site_is_unknown) return;
  derived.site = join(distinct_labels(site), ", ");
  derived.site_module = site.front().module;
  derived.identity =
      identify_bug(crash.image, diagnosis.stack ? *diagnosis.stack : crash.fault.stack, site, diagnosis.check);
}

void record_origin(const Crash& crash, const Diagnosis& diagnosis, Derived& derived) {
  OriginReport report = find_origin(crash, diagnosis);
  std::ranges::move(report.evidence, std::back_inserter(derived.evidence));
  derived.origin = std::move(report.origin);
  if (const std::string label = derived.origin ? origin_label(*derived.origin) : ""; !label.empty())
    derived.measurements[std::string(origin_trait)] = label;
}

/// Returns whether any was in a vector register.
bool record_variables(const Crash& crash, const Diagnosis& diagnosis, Derived& derived) {
  const RawStack stack = stack_with_registers(crash, diagnosis);
  // A handler has had the use of the vector registers.
  const bool has_vectors = crash.fault.thread == 0 && crash.fault.handler == Handler::none;
  StackValues values(crash.image, stack, has_vectors ? crash.image.process().vector_registers : ByteView());
  ValuePrinter printer(crash.image, arguments_and_environment(crash.image));
  derived.frames_with_variables = read_variables(values, printer, derived.threads.front().frames);
  return values.has_read_vector_registers();
}

std::set<Binary*> binaries_in(ProcessImage& image, std::span<const RawStack> stacks) {
  std::set<Binary*> binaries;
  for (const RawStack& stack : stacks) {
    for (const RawFrame& frame : stack.frames)
      binaries.insert(image.binary_at(frame.registers.or_zero(image.architecture().pc)).binary);
  }
  binaries.erase(nullptr);
  return binaries;
}

std::string program_name(ProcessImage& image) {
  // A program that the loader was asked to run is named by its own file.
  const std::string& started = image.process().started_as;
  if (!started.empty() && !started.starts_with("ld-") && !started.starts_with("ld.so")) return started;
  for (const Module& module : image.process().modules) {
    if (module.is_program) return image.module_name(module);
  }
  return image.process().command;
}

}  // namespace

void check_switched_off(const std::vector<std::string>& without) {
  const std::vector<std::string> names(mechanisms::narrow.begin(), mechanisms::narrow.end());
  for (const std::string& name : without) {
    if (std::ranges::count(names, name) == 0)
      fail("'{}' is not a mechanism that can be switched off; those are {}", name, list_in_words(names, names.size()));
  }
}

Case analyse(const Snapshot& snapshot, BinaryCache& binaries, const RuntimeFrames& runtime,
             const AnalysisChoices& choices) {
  ProcessImage image(snapshot, binaries);
  ThreadFrames thread_frames(image);
  std::vector<RawStack> stacks;
  stacks.reserve(snapshot.process.threads.size());
  for (const Thread& thread : snapshot.process.threads) stacks.push_back(thread_frames.walk(thread));
  // The thread that took the signal is nearly always the first.
  const std::size_t with_variables = choices.read_variables && choices.keep_memory && !stacks.empty() ? 1 : 0;
  const FirstReading reading(binaries_in(image, stacks), binaries_in(image, std::span(stacks).first(with_variables)));
  const Crash crash(image, thread_frames, runtime, stacks, choices.without);
  const Diagnosis diagnosis = apply_rules(crash);
  const RawStack& crashing = diagnosis.stack ? *diagnosis.stack : crash.fault.stack;

  Case result{.id = snapshot.id};
  Derived& derived = result.derived;
  derived.analyser_version = analyser_version;
  derived.program = program_name(image);
  record_fault(crash, derived);
  record_threads(crash, crashing, derived);
  record_verdict(crash, diagnosis, derived);
  if (choices.find_origin) record_origin(crash, diagnosis, derived);
  const bool needs_vector_registers =
      choices.read_variables && choices.keep_memory && record_variables(crash, diagnosis, derived);
  measure(crash, derived);
  derived.stack_picture = draw_stack(crash, crashing, diagnosis.marks);

  derived.warnings = snapshot.process.warnings;
  derived.modules = identify_modules(image, derived.threads, derived.warnings);
  const std::vector<std::string> modified = find_modified_code(image);
  derived.measurements["code_modified"] = std::int64_t{modified.empty() ? 0 : 1};
  derived.warnings.insert(derived.warnings.end(), modified.begin(), modified.end());

  result.observed.process = snapshot.process;
  // They hold pieces of whatever text the process last handled.
  if (!needs_vector_registers) result.observed.process.vector_registers.clear();
  if (!choices.keep_memory) return without_memory(std::move(result));
  result.observed.memory = memory_to_keep(crash);
  return result;
}

}  // namespace inquest
