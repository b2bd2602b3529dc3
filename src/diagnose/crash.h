#pragma once

#include <functional>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "diagnose/fault/access.h"
#include "diagnose/fault/fault.h"
#include "diagnose/origin/trail.h"
#include "model/mechanism.h"
#include "runtime/fatal/fatal_paths.h"
#include "runtime/language/thread_frames.h"
#include "runtime/runtimes.h"
#include "signature/runtime_frames.h"

namespace inquest {

/// The facts that every mechanism's rule starts from.
struct Crash {
  Crash(ProcessImage& process_image, ThreadFrames& languages, const RuntimeFrames& frame_rules,
        const std::vector<RawStack>& stacks, const std::vector<std::string>& without);

  ProcessImage& image;
  ThreadFrames& thread_frames;
  const RuntimeFrames& runtime_frames;
  /// Each thread's whole stack, in the process's order.
  const std::vector<RawStack>& all_stacks;
  const std::vector<std::string>& switched_off;
  Fault fault;
  Runtimes runtimes;
  Address pc;
  Address sp;
  /// The fault's stack, symbolized.
  std::vector<Frame> frames;
  std::optional<Instruction> instruction;
  std::string instruction_text;
  /// At most one of these two is set.
  std::optional<BadJump> jump;
  std::optional<BadAccess> access;
  /// What the C library printed before it aborted.
  std::string abort_message;

  int signal_number() const { return fault.signal ? fault.signal->number : 0; }
  /// False if the user has switched the mechanism off.
  bool may_be(std::string_view mechanism) const;
  /// Whether the process sent itself SIGABRT.
  bool aborted() const;
  /// Whether it ended itself on purpose: by any signal, or by a trap instruction.
  bool ended_itself() const;
  const Thread& thread() const { return image.process().threads[fault.thread]; }
  /// The index in `frames` of a runtime function whose bare public name matches. The search stops at the first frame of
  /// the program's own code.
  std::optional<std::size_t> find_runtime_frame(const std::function<bool(std::string_view)>& matches) const;
  /// The same, for a function through which a library aborts.
  std::optional<std::size_t> find_fatal_frame(FatalCause cause) const;
  /// The program's innermost function, for use in a sentence.
  std::string own_function() const;
  /// The register that holds the pointer of the bad access.
  Register pointer_register() const;
  /// That register's value, without a tag.
  std::optional<Address> pointer() const;
  /// Whether the dump lacks the stack that would lead to the program's own code.
  bool site_is_lost() const;
  /// "`mov rax, [rdi+0x18]` read 0x18, with rdi = 0x0".
  std::string describe_access() const;
  /// Where the pointer of the bad access came from.
  const Trail& pointer_trail() const;

 private:
  mutable std::optional<Trail> pointer_trail_;
};

/// A remark on one word in the picture of the stack.
struct StackMark {
  Address address = 0;
  std::string remark;
};

struct Diagnosis {
  std::string_view mechanism;
  Confidence confidence = Confidence::high;
  /// One sentence that says what happened.
  std::string summary;
  /// Sentences that a person can check against the dump.
  std::vector<std::string> evidence;
  std::string message;
  std::string suspect_module;
  /// Set where the site is not simply the program's innermost function. The first gives the site's module.
  std::vector<Frame> site_frames;
  bool site_is_unknown = false;
  /// The bug is the program's, though no place in it can be blamed.
  bool blames_whole_program = false;
  /// As `BugIdentity::check`.
  std::string check;
  /// Set where the runtime saved the address of a fault that it turned into another signal.
  std::optional<Address> fault_address;
  /// The names of this module's frames come from another build than the one that ran.
  const Module* misnamed_module = nullptr;
  /// Set where the rule has recovered a better stack than a plain walk gives.
  std::optional<RawStack> stack;
  /// For a bad call: the call, or the jump, that went wrong.
  std::optional<Instruction> transfer;
  std::vector<StackMark> marks;
  std::optional<int> flipped_bit;
};

/// The frames' bare labels, sorted and without repeats.
std::vector<std::string> distinct_labels(const std::vector<Frame>& frames);

}  // namespace inquest
