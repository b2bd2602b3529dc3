#pragma once

#include <optional>

#include "unwind/signal_frame.h"

namespace inquest {

struct HandledSignal {
  SignalInfo signal;
  bool by_instruction = false;
};

/// The fatal signal that a frame was pushed for; nothing if it was some other signal.
/// `re_raised` says that the handler went on to raise the dump's signal itself; `blocked` is the mask it ran with.
std::optional<HandledSignal> identify_fatal_signal(ProcessImage& image, const SignalFrame& frame, bool re_raised,
                                                   std::uint64_t blocked);

}  // namespace inquest
