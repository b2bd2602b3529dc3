#include "unwind/symbolize.h"

#include "base/text.h"
#include "signature/function_name.h"

namespace inquest {
namespace {

void append_frames(ProcessImage& image, const RawFrame& raw, std::vector<Frame>& frames) {
  const Address pc = raw.registers.or_zero(image.architecture().pc);
  const Address place = pc - (raw.after_call && !raw.is_signal_trampoline ? 1 : 0);
  Frame frame{.address = pc, .trust = raw.trust};
  const Module* module = image.module_at(place);
  if (module != nullptr) {
    frame.module = image.module_name(*module);
    frame.module_offset = pc - module->start;
  }
  if (raw.is_signal_trampoline) frame.function = signal_frame_name;
  const ProcessImage::Loaded loaded = image.binary_at(place);
  if (loaded.binary == nullptr || raw.is_signal_trampoline) {
    frames.push_back(std::move(frame));
    return;
  }
  for (const SourceFrame& source : loaded.binary->describe(place - loaded.bias)) {
    if (raw.place_unknown && source.inlined) continue;
    Frame& named = frames.emplace_back(frame);
    named.function = source.function;
    named.aliases = source.aliases;
    named.file = source.file;
    named.line = raw.place_unknown ? 0 : source.line;
    named.inlined = source.inlined;
    named.language = source.is_go ? Language::go : Language::native;
    named.in_static_libc = source.in_static_libc;
  }
}

}  // namespace

std::vector<Frame> symbolize(ProcessImage& image, const std::vector<RawFrame>& frames) {
  std::vector<Frame> named;
  named.reserve(frames.size());
  for (const RawFrame& frame : frames) append_frames(image, frame, named);
  return named;
}

std::vector<Frame> frames_at(ProcessImage& image, Address address) {
  RawFrame raw;
  raw.registers.set(image.architecture().pc, address);
  return symbolize(image, {raw});
}

std::size_t machine_frame_index(const std::vector<Frame>& frames, std::size_t index) {
  return std::ranges::count_if(std::span(frames).first(index),
                               [](const Frame& frame) { return !frame.inlined && !frame.is_interpreted(); });
}

std::string code_label(ProcessImage& image, Address address) {
  return bare_label(frames_at(image, address).back());
}

std::string place_label(ProcessImage& image, Address address) {
  return site_label(frames_at(image, address).back());
}

std::string variable_name(ProcessImage& image, Address address) {
  const ProcessImage::Loaded loaded = image.binary_at(address);
  return loaded.binary != nullptr ? loaded.binary->variable_at(address - loaded.bias) : "";
}

}  // namespace inquest
