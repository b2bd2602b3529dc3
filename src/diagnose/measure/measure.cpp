#include "diagnose/measure/measure.h"

#include <algorithm>

#include "base/text.h"
#include "diagnose/regions.h"
#include "diagnose/stack_window.h"
#include "signature/function_name.h"
#include "unwind/call_site.h"
#include "unwind/signal_frame.h"

namespace inquest {
namespace {

class MeasurementWriter {
 public:
  explicit MeasurementWriter(Derived& derived) : values_(derived.measurements) {}

  void text(const char* name, std::string_view value) {
    if (!value.empty()) values_[name] = std::string(value);
  }
  void number(const char* name, std::optional<std::uint64_t> value) {
    if (value) values_[name] = static_cast<std::int64_t>(*value);
  }

 private:
  std::map<std::string, Measurement>& values_;
};

void measure_fault(const Crash& crash, const Derived& derived, MeasurementWriter& out) {
  out.number("pc", crash.pc);
  out.text("pc_region", region_name(region_of(crash.image, crash.pc)));
  if (derived.fault_address) out.text("fault_region", region_name(region_of(crash.image, *derived.fault_address)));
  if (crash.instruction && crash.fault.by_instruction) {
    out.text("instruction", crash.instruction_text);
    out.text("mnemonic", crash.instruction->mnemonic);
  }
  if (crash.jump) out.text("access", "execute");
  if (crash.access && crash.access->operand) out.text("access", crash.access->operand->is_written ? "write" : "read");
  constexpr std::array<std::string_view, 4> handlers = {"none", "same-stack", "alternate-stack", "returned"};
  out.text("handler", handlers.at(static_cast<std::size_t>(crash.fault.handler)));
  out.number("threads_in_handler", crash.fault.threads_in_handler);
}

void measure_stack(const Crash& crash, MeasurementWriter& out) {
  ProcessImage& image = crash.image;
  const std::uint64_t word = image.architecture().pointer_size;
  const auto below = image.word(crash.sp - word);
  const auto top = image.word(crash.sp);
  out.number("sp", crash.sp);
  out.number("stack_alignment", crash.sp % 16);
  out.number("sp_minus_16", image.word(crash.sp - 2 * word));
  out.number("sp_minus_8", below);
  out.number("sp_plus_0", top);
  out.number("sp_plus_8", image.word(crash.sp + word));
  if (below) out.number("pc_below_sp", *below == crash.pc);
  if (top) out.number("return_address_at_sp", may_be_return_address(image, *top));

  const Range window = stack_window(image, crash.sp);
  const Address fp = crash.fault.registers.or_zero(image.architecture().fp);
  out.number("frame_pointer_valid",
             fp >= crash.sp && window.contains(fp) && may_be_return_address(image, image.word(fp + word).value_or(0)));
  std::vector<SignalFrame> dead = find_signal_frames(image, {window.start, crash.sp});
  // The frame of the fatal signal itself does not count.
  std::erase_if(dead, [&](const SignalFrame& frame) {
    return frame.registers.get(image.architecture().pc) == crash.pc && crash.fault.handler != Handler::none;
  });
  out.number("dead_signal_frames", dead.size());
}

void measure_runtime(const Crash& crash, MeasurementWriter& out) {
  ProcessImage& image = crash.image;
  const Registers& registers = crash.fault.registers;
  CxxAbi& cxx = *crash.runtimes.cxx;
  Libc& libc = *crash.runtimes.libc;
  std::optional<CxxException> exception;
  if (const auto state = cxx.thread_exceptions(registers)) {
    out.number("exception_in_flight", state->in_flight > 0);
    exception = state->caught;
    for (Register r = 0; state->in_flight > 0 && r < image.architecture().general_count; ++r) {
      if (auto held = cxx.exception_at(registers.or_zero(r))) exception = std::move(held);
    }
  } else if (crash.aborted()) {
    exception = cxx.exception_held_by(crash.fault.stack);
  }
  if (exception) out.text("exception_type", exception->type);
  out.number("cpu", libc.last_cpu(registers));
  if (const auto cpu = libc.cpu_model()) {
    out.text("cpu_vendor", cpu->vendor);
    out.number("cpu_family", cpu->family);
    out.number("cpu_model", cpu->model);
    out.number("cpu_stepping", cpu->stepping);
  }
}

/// Lines of "outer;inner count", the commonest first.
std::string fold_other_threads(const std::vector<ThreadStack>& threads) {
  constexpr std::size_t max_frames = 32;
  constexpr std::size_t max_lines = 50;
  std::map<std::uint64_t, std::pair<const ThreadStack*, std::size_t>> by_address;
  for (std::size_t i = 1; i < threads.size(); ++i) {
    ++by_address.try_emplace(stack_fingerprint(threads[i].frames), &threads[i], 0).first->second.second;
  }
  std::map<std::string, std::size_t> by_name;
  for (const auto& [fingerprint, group] : by_address) {
    std::vector<std::string> names;
    for (std::size_t i = std::min(group.first->frames.size(), max_frames); i-- > 0;)
      names.push_back(bare_label(group.first->frames[i]));
    by_name[join(names, ";")] += group.second;
  }
  std::vector<std::pair<std::string, std::size_t>> groups(by_name.begin(), by_name.end());
  std::stable_sort(groups.begin(), groups.end(), [](const auto& a, const auto& b) { return a.second > b.second; });
  std::vector<std::string> lines;
  for (std::size_t i = 0; i < std::min(groups.size(), max_lines); ++i)
    lines.push_back(fmt::format("{} {}", groups[i].first, groups[i].second));
  if (groups.size() > max_lines)
    lines.push_back(fmt::format("(and {})", counted(groups.size() - max_lines, "more stack")));
  return join(lines, "\n");
}

}  // namespace

void measure(const Crash& crash, Derived& derived) {
  MeasurementWriter out(derived);
  measure_fault(crash, derived, out);
  measure_stack(crash, out);
  measure_runtime(crash, out);
  out.number("thread_count", derived.threads.size());
  out.number("frame_count", derived.threads.front().frames.size());
  out.text("other_threads", fold_other_threads(derived.threads));
}

}  // namespace inquest
