// The unwinder on stacks written word by word. fake_process/program.s has the code and the layout of a frame.

#include <gtest/gtest.h>

#include <string>
#include <vector>

#include "fake_process/fake_process.h"
#include "unwind/unwinder.h"

namespace inquest::fake {
namespace {

using Frames = std::vector<std::string>;

class Unwind : public testing::TestWithParam<const char*> {
 protected:
  /// Each frame as "LABEL TRUST".
  Frames walk(std::size_t limit = max_stack_frames) {
    const Snapshot snapshot = process.snapshot();
    SearchPaths paths;
    paths.store.clear();
    BinaryCache binaries(paths);
    ProcessImage image(snapshot, binaries);
    Unwinder unwinder(image);
    stack = unwinder.walk({snapshot.process.threads.front().registers}, limit);
    Frames frames;
    for (const RawFrame& frame : stack.frames)
      frames.push_back(process.label_at(unwinder.pc(frame)) + " " + std::string(trust_name(frame.trust)));
    return frames;
  }

  bool reason_has(const char* text) const { return stack.incomplete.find(text) != std::string::npos; }
  bool is_aarch64() const { return GetParam() == std::string("aarch64"); }

  FakeProcess process{GetParam()};
  RawStack stack;
};

TEST_P(Unwind, FollowsCfiToTheEntryPoint) {
  process.write_stack(
      {{junk, junk, junk, "in_worker"}, {junk, junk, junk, "in_calls_worker"}, {junk, junk, junk, "in_start_worker"}});
  process.set_registers({{"pc", "in_helper"}});
  EXPECT_EQ(walk(), (Frames{"in_helper context", "in_worker cfi", "in_calls_worker cfi", "in_start_worker cfi"}));
  EXPECT_EQ(stack.incomplete, "");
}

TEST_P(Unwind, CfiIgnoresStaleReturnAddressesInLocals) {
  process.write_stack({{"in_helper", "in_recursive", junk, "in_calls_worker"},
                       {"in_dispatch", "in_start_dispatch", junk, "in_start_worker"}});
  process.set_registers({{"pc", "in_worker"}});
  EXPECT_EQ(walk(), (Frames{"in_worker context", "in_calls_worker cfi", "in_start_worker cfi"}));
}

TEST_P(Unwind, FindsTheCallerOfALeafWithNoFrame) {
  process.write_stack({is_aarch64() ? Words{} : Words{"in_calls_worker"}, {junk, junk, junk, "in_start_worker"}});
  process.set_registers({{"pc", "in_leaf"}, {"link", "in_calls_worker"}});
  EXPECT_EQ(walk(), (Frames{"in_leaf context", "in_calls_worker cfi", "in_start_worker cfi"}));
}

TEST_P(Unwind, CfiRestoresTheFramePointerThatTheCallerNeeds) {
  process.write_stack({{junk, junk, "record", "in_uses_alloca"},
                       {junk, "in_worker", junk, junk},  // from alloca
                       {junk, junk, Label{"record"}, junk, "in_calls_uses_alloca"},
                       {junk, junk, junk, "in_start_uses_alloca"}});
  process.set_registers({{"pc", "in_helper"}});
  EXPECT_EQ(walk(), (Frames{"in_helper context", "in_uses_alloca cfi", "in_calls_uses_alloca cfi",
                            "in_start_uses_alloca cfi"}));
}

TEST_P(Unwind, FollowsFramePointersWithoutCfi) {
  process.write_stack({{junk, "in_worker", Label{"inner"}, "outer", "in_bare_outer"},
                       {"in_helper", junk, Label{"outer"}, 0, "in_calls_bare_outer"},
                       {junk, junk, 0, "in_start_bare_outer"}});
  process.set_registers({{"pc", "in_bare_inner"}, {"fp", "inner"}});
  EXPECT_EQ(walk(), (Frames{"in_bare_inner context", "in_bare_outer frame-pointer", "in_calls_bare_outer frame-pointer",
                            "in_start_bare_outer cfi"}));
  EXPECT_EQ(stack.incomplete, "");
}

TEST_P(Unwind, FollowsFramePointersWithoutTheBinary) {
  process.write_stack(
      {{junk, junk, Label{"inner"}, "outer", "in_calls_worker"}, {junk, junk, Label{"outer"}, 0, "in_start_worker"}});
  process.set_registers({{"pc", "in_worker"}, {"fp", "inner"}});
  process.lose_binary();
  EXPECT_EQ(walk(), (Frames{"in_worker context", "in_calls_worker frame-pointer", "in_start_worker frame-pointer"}));
}

TEST_P(Unwind, ScanSkipsDataAndFunctionPointers) {
  process.write_stack({{junk, "worker", "sp", 1, "in_leaf", 0, junk, "in_bare_outer"},
                       {"helper", junk, junk, "in_calls_bare_outer"},
                       {junk, junk, junk, "in_start_bare_outer"}});
  process.set_registers({{"pc", "in_bare_inner"}});
  EXPECT_EQ(walk(), (Frames{"in_bare_inner context", "in_bare_outer scan", "in_calls_bare_outer scan",
                            "in_start_bare_outer cfi"}));
}

TEST_P(Unwind, ScanPrefersTheCallToTheCurrentFunction) {
  process.write_stack({{junk, "in_bare_inner", junk, "in_calls_bare_outer"},  // the first is stale
                       {junk, junk, junk, "in_start_bare_outer"}});
  process.set_registers({{"pc", "in_bare_outer"}});
  EXPECT_EQ(walk(), (Frames{"in_bare_outer context", "in_calls_bare_outer scan", "in_start_bare_outer cfi"}));
}

TEST_P(Unwind, ScanSkipsAReturnAddressThatCfiDoesNotConfirm) {
  process.write_stack({{junk, junk, junk, junk},  // helper's return address is overwritten
                       {junk, "in_dispatch", junk, "in_calls_worker"},
                       {junk, junk, junk, "in_start_worker"}});
  process.set_registers({{"pc", "in_helper"}});
  EXPECT_EQ(walk(), (Frames{"in_helper context", "in_calls_worker scan", "in_start_worker cfi"}));
}

TEST_P(Unwind, ScanGivesUpAfter2048Words) {
  for (const std::size_t distance : {2047, 2048}) {
    process.write_stack({Words(distance, junk), {"in_calls_bare_outer"}, {junk, junk, junk, "in_start_bare_outer"}});
    process.set_registers({{"pc", "in_bare_outer"}});
    EXPECT_EQ(walk().size(), distance == 2047 ? 3 : 1);
    EXPECT_EQ(stack.incomplete.empty(), distance == 2047);
  }
}

TEST_P(Unwind, CrossesASignalFrame) {
  process.write_stack({{junk, junk, junk, "restorer"},
                       process.signal_frame({{"pc", "in_worker"}, {"sp", "interrupted"}}),
                       Words(16, "in_helper"),  // the red zone
                       {Label{"interrupted"}, junk, junk, junk, "in_calls_worker"},
                       {junk, junk, junk, "in_start_worker"}});
  process.set_registers({{"pc", "in_handler"}});
  ASSERT_EQ(walk(), (Frames{"in_handler context", "restorer cfi", "in_worker cfi", "in_calls_worker cfi",
                            "in_start_worker cfi"}));
  EXPECT_TRUE(stack.frames[1].is_signal_trampoline);
  EXPECT_FALSE(stack.frames[2].after_call);
  EXPECT_TRUE(stack.frames[3].after_call);
}

TEST_P(Unwind, CrossesASignalFrameToALowerStack) {
  process.write_stack({{Label{"interrupted"}, junk, junk, junk, "in_calls_worker"},
                       {junk, junk, junk, "in_start_worker"},
                       {Label{"sp"}, junk, junk, junk, "restorer"},  // the alternate stack
                       process.signal_frame({{"pc", "in_worker"}, {"sp", "interrupted"}})});
  process.set_registers({{"pc", "in_handler"}});
  EXPECT_EQ(walk(), (Frames{"in_handler context", "restorer cfi", "in_worker cfi", "in_calls_worker cfi",
                            "in_start_worker cfi"}));
}

TEST_P(Unwind, ScanFindsASignalFrame) {
  process.write_stack({{junk, junk, junk, "restorer"},
                       process.signal_frame({{"pc", "in_calls_worker"}, {"sp", "interrupted"}}),
                       {Label{"interrupted"}, junk, junk, junk, "in_start_worker"}});
  process.set_registers({{"pc", "in_bare_inner"}});
  EXPECT_EQ(walk(), (Frames{"in_bare_inner context", "restorer scan", "in_calls_worker cfi", "in_start_worker cfi"}));
}

TEST_P(Unwind, StopsAtASignalFrameThatLeadsToItself) {
  process.write_stack({{junk, junk, junk, "restorer"}, process.signal_frame({{"pc", "in_handler"}, {"sp", "sp"}})});
  process.set_registers({{"pc", "in_handler"}});
  EXPECT_EQ(walk(), (Frames{"in_handler context", "restorer cfi", "in_handler cfi", "restorer cfi"}));
  EXPECT_TRUE(reason_has("loops")) << stack.incomplete;
}

TEST_P(Unwind, LeavesALoopOfFramePointersByScanning) {
  process.write_stack({{junk, junk, Label{"record"}, "record", "in_uses_alloca"},
                       {junk, junk, junk, "in_calls_uses_alloca"},
                       {junk, junk, junk, "in_start_uses_alloca"}});
  process.set_registers({{"pc", "in_uses_alloca"}, {"fp", "record"}});
  EXPECT_EQ(walk(), (Frames{"in_uses_alloca context", "in_uses_alloca cfi", "in_calls_uses_alloca scan",
                            "in_start_uses_alloca cfi"}));
  EXPECT_TRUE(reason_has("loops")) << stack.incomplete;
}

TEST_P(Unwind, StopsAtTheLimitOnFrames) {
  process.write_stack(std::vector(max_stack_frames + 5, Words{junk, junk, junk, "in_recursive"}));
  process.set_registers({{"pc", "in_recursive"}});
  EXPECT_EQ(walk(3), (Frames{"in_recursive context", "in_recursive cfi", "in_recursive cfi"}));
  EXPECT_TRUE(reason_has("limit")) << stack.incomplete;
  EXPECT_EQ(walk().size(), 10'000);
  EXPECT_TRUE(reason_has("limit")) << stack.incomplete;
}

TEST_P(Unwind, StopsAfter256ScannedFrames) {
  process.write_stack(std::vector(300, Words{junk, "in_bare_outer"}));
  process.set_registers({{"pc", "in_bare_inner"}});
  EXPECT_EQ(walk().size(), 1 + 256);
  EXPECT_TRUE(reason_has("limit")) << stack.incomplete;
}

TEST_P(Unwind, DoesNotScanWhatIsLeftOfATruncatedStack) {
  process.write_stack({{junk, junk, junk, "in_worker"}, {junk, "in_dispatch", Label{"end"}, junk, "in_calls_worker"}});
  process.set_registers({{"pc", "in_helper"}});
  process.truncate_stack_at("end");
  EXPECT_EQ(walk(), (Frames{"in_helper context", "in_worker cfi"}));
  EXPECT_TRUE(stack.memory_lost);
  EXPECT_NE(stack.incomplete, "");
}

TEST_P(Unwind, ReportsAReturnAddressThatIsNotCode) {
  process.write_stack({{junk, junk, junk, junk}});
  process.set_registers({{"pc", "in_helper"}});
  EXPECT_EQ(walk(), (Frames{"in_helper context"}));
  EXPECT_TRUE(reason_has("0x5a5a5a50")) << stack.incomplete;
  EXPECT_FALSE(stack.memory_lost);
}

INSTANTIATE_TEST_SUITE_P(Cpus, Unwind, testing::Values("x86_64", "i386", "aarch64"),
                         [](const auto& test) { return test.param; });

class UnwindAArch64 : public Unwind {};

TEST_P(UnwindAArch64, StripsPointerAuthenticationCodes) {
  const auto with_signature = [&](const char* label) { return process.value_of(label) | 0x002d'0000'0000'0000; };
  process.write_stack(
      {{junk, junk, junk, with_signature("in_calls_worker")}, {junk, junk, junk, with_signature("in_start_worker")}});
  process.set_registers({{"pc", "in_worker"}});
  EXPECT_EQ(walk(), (Frames{"in_worker context", "in_calls_worker cfi", "in_start_worker cfi"}));
}

TEST_P(UnwindAArch64, UsesTheLinkRegisterInALeafWithoutCfi) {
  process.write_stack({{junk, junk, junk, "in_start_bare_outer"}});
  process.set_registers({{"pc", "bare_outer"}, {"link", "in_calls_bare_outer"}});
  EXPECT_EQ(walk(), (Frames{"bare_outer context", "in_calls_bare_outer scan", "in_start_bare_outer cfi"}));
}

INSTANTIATE_TEST_SUITE_P(Cpus, UnwindAArch64, testing::Values("aarch64"), [](const auto& test) { return test.param; });

}  // namespace
}  // namespace inquest::fake
