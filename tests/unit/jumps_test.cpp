// The diagnosis of jumps to bad addresses, on stacks written word by word.
// fake_process/program.s has the code and the layout of a frame. Words before the label "sp" are under the stack
// pointer: calls that have returned left them there.

#include <gtest/gtest.h>

#include <algorithm>
#include <string>
#include <vector>

#include "diagnose/analyse.h"
#include "fake_process/fake_process.h"

namespace inquest::fake {
namespace {

using Names = std::vector<std::string>;

/// An unmapped address, and the value of a saved frame pointer.
constexpr std::uint64_t bad = 0x41414140, saved_fp = 0x77777770;

class Jumps : public testing::TestWithParam<const char*> {
 protected:
  /// Gives the mechanism.
  std::string diagnose(const Names& switched_off = {}) {
    SearchPaths paths;
    paths.store.clear();
    BinaryCache binaries(paths);
    result = analyse(process.snapshot(), binaries, RuntimeFrames(), {.without = switched_off}).derived;
    return result.mechanism;
  }

  /// The crashing stack. A frame outside any function has an empty name.
  Names functions() const {
    Names names;
    for (const Frame& frame : result.crashing_frames()) names.push_back(frame.function);
    return names;
  }

  bool evidence_has(const char* text) const {
    return std::ranges::any_of(result.evidence, [&](const auto& line) { return line.find(text) != std::string::npos; });
  }

  /// What a call pushes: on AArch64, nothing.
  Words pushed(const char* return_address) {
    process.set_registers({{"link", return_address}});
    return GetParam() == std::string("aarch64") ? Words{} : Words{return_address};
  }

  void return_to(std::uint64_t target, std::uint64_t fp = saved_fp) {
    process.jump_to(target);
    process.set_registers({{"link", target}, {"fp", fp}});
  }

  void call_from_dispatch(std::uint64_t target) {
    process.write_stack({{junk, Label{"sp"}},
                         pushed("in_dispatch"),
                         {junk, junk, junk, "in_calls_dispatch"},
                         {junk, junk, junk, "in_start_dispatch"}});
    process.set_registers({{"scratch", target}});
    process.jump_to(target);
  }

  FakeProcess process{GetParam()};
  Derived result;
};

class X86Jumps : public Jumps {};
class X64Jumps : public Jumps {
 protected:
  /// A signal interrupted restore_context, which then loaded 0 from the label `context` and jumped there.
  void restore_context_from(const char* context) {
    process.write_stack({{"restorer", Label{"in_signal_frame"}},
                         process.signal_frame({{"pc", "in_restore_context"}, {"sp", "sp"}, {"rdi", context}}),
                         {Label{"in_red_zone"}},
                         Words(16, 0),
                         {Label{"sp"}, junk, junk, junk, "in_calls_worker"},
                         {junk, junk, junk, "in_start_worker"}});
    process.jump_to(0);
  }
};

TEST_P(Jumps, CallThroughANullPointer) {
  call_from_dispatch(0);
  EXPECT_EQ(diagnose(), "null-call");
  EXPECT_EQ(result.confidence, Confidence::high);
  EXPECT_EQ(result.site, "dispatch");
  EXPECT_EQ(functions(), (Names{"", "dispatch", "calls_dispatch", "start_dispatch"}));
}

TEST_P(Jumps, CallThroughAWildPointer) {
  call_from_dispatch(bad);
  EXPECT_EQ(diagnose(), "wild-call");
  EXPECT_EQ(result.fault_address, bad);
  EXPECT_EQ(result.site, "dispatch");
}

TEST_P(Jumps, CallWithoutTheBinaryHasMediumConfidence) {
  call_from_dispatch(0);
  process.lose_binary();
  EXPECT_EQ(diagnose(), "null-call");
  EXPECT_EQ(result.confidence, Confidence::medium);
}

TEST_P(Jumps, SwitchedOffMechanismGivesWildJump) {
  call_from_dispatch(0);
  EXPECT_EQ(diagnose({"null-call"}), "wild-jump");
}

TEST_P(Jumps, TailCallNamesTheFunctionThatLeftNoFrame) {
  process.write_stack(
      {{junk, Label{"sp"}}, pushed("in_calls_tail_caller"), {junk, junk, junk, "in_start_tail_caller"}});
  process.set_registers({{"scratch", 0}});
  process.jump_to(0);
  EXPECT_EQ(diagnose(), "null-call");
  EXPECT_EQ(result.site, "tail_caller");
  EXPECT_EQ(functions(), (Names{"", "tail_caller", "calls_tail_caller", "start_tail_caller"}));
}

TEST_P(Jumps, OverwrittenReturnAddress) {
  process.write_stack({{junk, junk, saved_fp, "in_worker"},
                       {junk, junk, saved_fp, bad},
                       {Label{"sp"}, junk, junk, junk, "in_start_worker"}});
  return_to(bad);
  EXPECT_EQ(diagnose(), "return-address-overwritten");
  EXPECT_EQ(result.confidence, Confidence::high);
  EXPECT_EQ(result.site, "worker");
  EXPECT_EQ(functions(), (Names{"", "worker", "calls_worker", "start_worker"}));
  EXPECT_FALSE(evidence_has("overflow"));
}

TEST_P(Jumps, BufferOverflowThatReachesTheReturnAddress) {
  process.write_stack(
      {{junk, junk, saved_fp, "in_worker"}, {bad, bad, bad, bad}, {Label{"sp"}, junk, junk, junk, "in_start_worker"}});
  return_to(bad, bad);
  EXPECT_EQ(diagnose(), "return-address-overwritten");
  EXPECT_EQ(result.site, "worker");
  EXPECT_TRUE(evidence_has("overflow"));
}

TEST_P(Jumps, StoreToTheFunctionsOwnReturnAddress) {
  process.write_stack({{junk, junk, saved_fp, 0}, {Label{"sp"}, junk, junk, junk, "in_start_zeroes_return"}});
  return_to(0);
  EXPECT_EQ(diagnose(), "return-address-overwritten");
  EXPECT_EQ(result.site, "zeroes_return");
  EXPECT_TRUE(evidence_has("writes to"));
}

TEST_P(Jumps, StaleReturnAddressShowsWhichCalleeReturned) {
  for (const std::string twin : {"first_twin", "second_twin"}) {
    process.write_stack({{junk, junk, saved_fp, ("in_" + twin).c_str()},
                         {junk, junk, saved_fp, bad},
                         {Label{"sp"}, junk, junk, junk, "in_calls_twins"},
                         {junk, junk, junk, "in_start_twins"}});
    return_to(bad);
    EXPECT_EQ(diagnose(), "return-address-overwritten");
    EXPECT_EQ(functions(), (Names{"", twin, "twins", "calls_twins", "start_twins"}));
  }
}

TEST_P(Jumps, SiteIsTheCallerWhenEitherCalleeMayHaveReturned) {
  process.write_stack({{junk, junk, saved_fp, bad},
                       {Label{"sp"}, junk, junk, junk, "in_calls_twins"},
                       {junk, junk, junk, "in_start_twins"}});
  return_to(bad);
  EXPECT_EQ(diagnose(), "return-address-overwritten");
  EXPECT_EQ(result.site, "twins");
}

TEST_P(Jumps, NoMechanismFits) {
  process.write_stack({{junk, junk, Label{"sp"}, junk, junk}});
  process.jump_to(bad);
  EXPECT_EQ(diagnose(), "wild-jump");
  EXPECT_EQ(result.confidence, Confidence::low);
  EXPECT_EQ(result.site, "");
}

TEST_P(Jumps, OriginalFaultIsReadFromTheSignalFrame) {
  process.write_stack({{junk, junk, junk, "restorer"},
                       process.signal_frame({{"pc", "in_reads_null"}, {"sp", "interrupted"}, {"scratch", 8}}, 8),
                       {Label{"interrupted"}, junk, junk, junk, "in_calls_reads_null"},
                       {junk, junk, junk, "in_start_reads_null"}});
  process.set_registers({{"pc", "in_handler"}});
  process.set_signal({.number = signals::segv, .code = signals::sent_by_tkill, .sender_pid = 7});
  EXPECT_EQ(diagnose(), "null-dereference");
  EXPECT_EQ(result.fault_address, 8);
  EXPECT_EQ(functions(), (Names{"reads_null", "calls_reads_null", "start_reads_null"}));
}

TEST_P(X86Jumps, StackPointerOneWordTooLow) {
  // `pop` took a local, and `ret` took the saved frame pointer.
  process.write_stack(
      {{junk, 0x1110, saved_fp, Label{"sp"}, "in_calls_worker"}, {junk, junk, junk, "in_start_worker"}});
  return_to(saved_fp, 0x1110);
  EXPECT_EQ(diagnose(), "stack-pointer-skew");
  EXPECT_NE(result.summary.find("too low"), std::string::npos) << result.summary;
  EXPECT_EQ(result.site, "");
  EXPECT_EQ(functions(), (Names{"", "worker", "calls_worker", "start_worker"}));
}

TEST_P(X86Jumps, StackPointerOneWordTooHigh) {
  // `pop` took the return address, and `ret` took a local of the caller.
  process.write_stack({{junk, junk, saved_fp, "in_calls_worker"}, {bad, Label{"sp"}, junk, junk, "in_start_worker"}});
  return_to(bad, process.value_of("in_calls_worker"));
  EXPECT_EQ(diagnose(), "stack-pointer-skew");
  EXPECT_NE(result.summary.find("too high"), std::string::npos) << result.summary;
  EXPECT_EQ(functions(), (Names{"", "worker", "calls_worker", "start_worker"}));
}

TEST_P(X86Jumps, NoSkewUnlessThePoppedRegistersMatchTheStack) {
  process.write_stack(
      {{junk, 0x1110, saved_fp, Label{"sp"}, "in_calls_worker"}, {junk, junk, junk, "in_start_worker"}});
  return_to(saved_fp, 0x2220);
  EXPECT_EQ(diagnose(), "wild-jump");
}

TEST_P(X86Jumps, PushJustBeforeRet) {
  process.write_stack(
      {{bad, Label{"sp"}, "in_calls_pushes_before_ret"}, {junk, junk, junk, "in_start_pushes_before_ret"}});
  process.set_registers({{"scratch", bad}});
  process.jump_to(bad);
  EXPECT_EQ(diagnose(), "stack-pointer-skew");
  EXPECT_TRUE(evidence_has("pushes_before_ret pushes"));
}

TEST_P(X86Jumps, TieBetweenACallAndASkewGivesWildJump) {
  // Either dispatch called null, or it called worker, which returned 0 with its stack pointer one word too low.
  process.write_stack({{"in_worker"},
                       {junk, 0x1110, 0, Label{"sp"}, "in_dispatch"},
                       {junk, junk, junk, "in_calls_dispatch"},
                       {junk, junk, junk, "in_start_dispatch"}});
  process.set_registers({{"scratch", 0}});
  return_to(0, 0x1110);
  EXPECT_EQ(diagnose(), "wild-jump");
  EXPECT_TRUE(evidence_has("null-call"));
  EXPECT_TRUE(evidence_has("stack-pointer-skew"));
  EXPECT_EQ(diagnose({"null-call"}), "stack-pointer-skew");
  EXPECT_EQ(diagnose({"stack-pointer-skew"}), "null-call");
}

TEST_P(X64Jumps, ReturnToANonCanonicalAddressFaultsAtTheRet) {
  constexpr std::uint64_t text = 0x4141414141414141;
  process.write_stack({{junk, junk, saved_fp, Label{"sp"}, text}, {junk, junk, junk, "in_start_worker"}});
  process.set_registers({{"pc", "ret_of_worker"}, {"fp", saved_fp}});
  process.set_signal({signals::segv, signals::sent_by_kernel});
  EXPECT_EQ(diagnose(), "return-address-overwritten");
  EXPECT_EQ(result.fault_address, text);
  EXPECT_EQ(functions(), (Names{"worker", "calls_worker", "start_worker"}));
}

TEST_P(X64Jumps, SignalFrameOverwroteTheContextBeingRestored) {
  restore_context_from("in_signal_frame");
  EXPECT_EQ(diagnose(), "context-clobbered");
  EXPECT_EQ(result.confidence, Confidence::high);
  EXPECT_EQ(result.suspect_module, "x86_64");
  EXPECT_TRUE(evidence_has("restore_context"));
}

TEST_P(X64Jumps, ContextInTheRedZoneIsSafeFromSignals) {
  restore_context_from("in_red_zone");
  EXPECT_NE(diagnose(), "context-clobbered");
}

constexpr auto cpu_name = [](const auto& test) { return test.param; };
INSTANTIATE_TEST_SUITE_P(Cpus, Jumps, testing::Values("x86_64", "i386", "aarch64"), cpu_name);
INSTANTIATE_TEST_SUITE_P(Cpus, X86Jumps, testing::Values("x86_64", "i386"), cpu_name);
INSTANTIATE_TEST_SUITE_P(Cpus, X64Jumps, testing::Values("x86_64"), cpu_name);

}  // namespace
}  // namespace inquest::fake
