#pragma once

#include <optional>
#include <string>
#include <vector>

#include "binary/remembered.h"
#include "dump/process_image.h"
#include "model/frame.h"

namespace inquest {

/// One machine frame, before it is named.
struct RawFrame {
  Registers registers;
  Trust trust = Trust::context;
  /// The program counter is a return address, so the instruction that matters is the one before it.
  bool after_call = false;
  bool is_signal_trampoline = false;
  /// The function is known, but not the place inside it.
  bool place_unknown = false;
  /// The size of its callee's arguments, which 32-bit Windows frame data leaves out of the frame.
  std::uint32_t pushed_arguments = 0;
};

struct RawStack {
  std::vector<RawFrame> frames;
  /// Why the walk stopped before the outermost frame, or had to leave a loop; else empty.
  std::string incomplete;
  /// The walk stopped because the dump lacks that part of the stack, or the list of modules.
  bool memory_lost = false;
};

constexpr std::size_t max_stack_frames = 10'000;

/// Walks stacks by call frame information (CFI); where there is none, by frame pointer; and failing that by scanning.
class Unwinder {
 public:
  explicit Unwinder(ProcessImage& image) : image_(image), architecture_(image.architecture()) {}

  RawStack walk(const RawFrame& start, std::size_t limit = max_stack_frames);

  /// Tests a guess at where a damaged stack resumes. It unwinds up to eight frames from `start` by CFI alone, and
  /// returns how many it found; or nothing, if a step fails or a return address does not follow a call.
  std::optional<std::size_t> confirmed_callers(const RawFrame& start);

  /// The canonical frame address (CFA), which is the caller's stack pointer.
  std::optional<Address> frame_address(const UnwindRule& rule, const Registers& registers);
  /// The caller of a frame whose canonical frame address is `cfa`.
  RawFrame apply(const UnwindRule& rule, const Registers& registers, Address cfa);
  /// The frame that a return through the word at `slot` leads to. Callee-saved registers are taken as they are.
  RawFrame returning_through(Address slot, const Registers& registers, Trust trust);
  /// The frame that a return to `address` leads to, if the stack pointer is then `sp`.
  RawFrame returning_to(std::optional<Address> address, Address sp, const Registers& registers, Trust trust);

  Address pc(const RawFrame& frame) const { return frame.registers.or_zero(architecture_.pc); }
  Address sp(const RawFrame& frame) const { return frame.registers.or_zero(architecture_.sp); }
  /// The address at which to look up the frame's function, line and unwind rule.
  Address place(const RawFrame& frame) const { return pc(frame) - (frame.after_call ? 1 : 0); }

 private:
  struct Step {
    std::optional<RawFrame> caller;
    std::string problem;
    bool memory_lost = false;
    bool loops = false;
    bool is_outermost = false;
  };

  /// What is known of the code at one place. Thousands of threads share a few places.
  struct Place {
    const UnwindRule* rule = nullptr;
    bool may_be_trampoline = false;
  };

  const Place& look_up(const RawFrame& frame);
  Step step(RawFrame& frame);
  Step step_by_any_means(RawFrame& frame);
  Step step_by_rule_or_scan(const UnwindRule& rule, const RawFrame& frame);
  Step step_without_rule(const RawFrame& frame);
  Address search_frame_address(Address minimum, const RawFrame& frame);
  Step step_by_rule(const UnwindRule& rule, const RawFrame& frame);
  std::optional<RawFrame> step_through_signal(RawFrame& frame);
  std::optional<RawFrame> step_by_frame_pointer(const RawFrame& frame);
  std::optional<RawFrame> step_by_scan(const RawFrame& frame);
  std::optional<RawFrame> step_from_entry(const RawFrame& frame);
  std::optional<Address> find_call_to(const RawFrame& frame);
  void recover_frame_pointer(RawFrame& frame, Address slot);
  void recover_stack_pointer(RawFrame& frame);
  Step unreadable(Address slot);

  ProcessImage& image_;
  const Architecture& architecture_;
  /// Indexed by `after_call`, and then keyed by program counter.
  std::array<Remembered<Place>, 2> places_;
};

}  // namespace inquest
