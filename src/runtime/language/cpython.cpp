// CPython's frames, read from its thread states. Only exported symbols are needed.

#include "runtime/language/cpython.h"

#include <algorithm>
#include <array>
#include <map>
#include <ranges>

#include "base/text.h"
#include "runtime/language/cpython_layout.h"
#include "runtime/language/cpython_lines.h"
#include "runtime/language/cpython_locks.h"

namespace inquest {
namespace {

constexpr std::size_t max_frames = 2000, max_threads = 100'000;

/// The Python frames that one call of the evaluation loop runs, innermost first.
struct Evaluation {
  std::vector<Frame> frames;
  /// An address in that call's machine frame; 0 if it is not known.
  Address on_stack = 0;
};

class CPython final : public FrameProvider {
 public:
  CPython(ProcessImage& image, const Module& module, Address runtime, const CPythonLayout& layout)
      : image_(image),
        module_(module),
        layout_(layout),
        objects_(image, layout),
        locks_(image, objects_, runtime, states_),
        code_type_(image.symbol_in(module, "PyCode_Type").value_or(0)) {
    std::size_t count = 0;
    for (Address interpreter = field(runtime, layout.first_interpreter); interpreter != 0 && ++count < max_threads;
         interpreter = field(interpreter, layout.next_interpreter)) {
      for (Address state = field(interpreter, layout.first_thread);
           field(state, layout.thread_interpreter) == interpreter && ++count < max_threads;
           state = field(state, layout.next_thread))
        states_.emplace(field(state, layout.pthread_id), state);
    }
  }

  void add_frames(const Thread& thread, const RawStack& stack, std::vector<Frame>& frames) override {
    for (const auto& [id, state] : states_of(thread)) interleave(evaluations_of(state), stack, frames);
  }

  std::optional<Wait> identify_wait(const ParkedThread& thread) override { return locks_.identify_wait(thread); }
  std::optional<ThreadId> gil_holder() override { return locks_.gil_holder(); }

  /// The outermost frame of a thread that `threading` started is Thread._bootstrap, whose first variable is `self`.
  std::string thread_name(const Thread& thread) override {
    const auto states = states_of(thread);
    if (states.empty()) return {};
    if (thread.id == image_.process().pid) return "MainThread";
    Address self = 0;
    Address frame = innermost_frame(states.begin()->second);
    for (std::size_t count = 0; frame != 0 && count < max_frames;
         ++count, frame = field(frame, layout_.frame_previous)) {
      const Code* code = code_at(field(frame, layout_.frame_code) & ~Address{7});
      if (code != nullptr && code->name == "_bootstrap_inner") self = field(frame, layout_.frame_locals) & ~Address{7};
    }
    return self != 0 ? objects_.name_of_thread(self) : "";
  }

 private:
  /// A thread has a state in each interpreter that it has entered.
  std::ranges::subrange<std::multimap<Address, Address>::iterator> states_of(const Thread& thread) {
    const Address pointer = thread.registers.or_zero(image_.architecture().thread_pointer);
    return {states_.lower_bound(saturating_sub(pointer, max_pthread_size)), states_.upper_bound(pointer)};
  }

  struct Code {
    std::string name;
    std::string file;
    int first_line = 0;
    Bytes lines;
  };

  Address field(Address object, std::uint64_t offset) { return objects_.field(object, offset); }

  Address innermost_frame(Address state) {
    return layout_.current_frame != 0 ? field(state, layout_.current_frame)
                                      : field(field(state, layout_.c_frame), layout_.c_frame_current);
  }

  /// Null unless the address holds a code object.
  const Code* code_at(Address address) {
    constexpr std::uint64_t max_table_size = 256 << 10;
    if (const auto known = codes_.find(address); known != codes_.end()) return &known->second;
    if (address == 0 || field(address, layout_.object_type) != code_type_) return nullptr;
    const Address table = field(address, layout_.code_lines);
    Code code{objects_.text_of(field(address, layout_.code_name)), objects_.text_of(field(address, layout_.code_file)),
              image_.value<std::int32_t>(address + layout_.code_first_line).value_or(0),
              Bytes(std::min(field(table, layout_.object_size), max_table_size))};
    if (image_.read(table + layout_.bytes_data, code.lines) != ReadStatus::ok) code.lines.clear();
    return &(codes_[address] = std::move(code));
  }

  std::optional<Frame> frame_at(Address frame) {
    // Since 3.14 the low bits of the reference are a tag.
    const Address address = field(frame, layout_.frame_code) & ~Address{7};
    const Code* code = code_at(address);
    // 3.13 runs a frame of its own, with no source, after each __init__.
    if (code == nullptr || code->file == "__init__") return std::nullopt;
    const std::int64_t last =
        layout_.minor <= 10 ? image_.value<std::int32_t>(frame + layout_.frame_position).value_or(0) : 0;
    const std::int64_t offset =
        layout_.minor == 9 ? last
        : layout_.minor == 10
            ? 2 * last
            : static_cast<std::int64_t>(field(frame, layout_.frame_position) - address - layout_.code_instructions);
    // Without the GIL, a thread may run its own copy of the instructions.
    const int line = offset < -2 ? 0 : python_line(code->lines, layout_.minor, code->first_line, offset);
    return Frame{.function = code->name,
                 .file = code->file,
                 .line = line,
                 .trust = Trust::interpreter,
                 .language = Language::python};
  }

  std::vector<Evaluation> evaluations_of(Address state) {
    // FRAME_OWNED_BY_CSTACK, and in 3.14 FRAME_OWNED_BY_INTERPRETER: a frame that only marks a call from C.
    constexpr std::uint8_t first_marker_owner = 3;
    Address c_frame = layout_.c_frame != 0 ? field(state, layout_.c_frame) : 0;
    Address frame = innermost_frame(state);
    std::vector<Evaluation> evaluations(1);
    for (std::size_t count = 0; frame != 0 && count < max_frames;
         ++count, frame = field(frame, layout_.frame_previous)) {
      // A marker lies on the machine stack, which a truncated core loses first.
      const std::uint8_t if_lost = layout_.minor >= 12 ? first_marker_owner : 0;
      const std::uint8_t owner =
          layout_.minor >= 11 ? image_.value<std::uint8_t>(frame + layout_.frame_owner).value_or(if_lost) : 1;
      const bool is_marker = layout_.minor >= 12 && owner >= first_marker_owner;
      if (auto named = is_marker ? std::nullopt : frame_at(frame))
        evaluations.back().frames.push_back(std::move(*named));
      if (layout_.minor >= 12 ? !is_marker : owner == 0) continue;
      evaluations.back().on_stack =
          is_marker ? frame : std::exchange(c_frame, field(c_frame, layout_.c_frame_previous));
      evaluations.emplace_back();
    }
    return evaluations;
  }

  /// Whether the frame is a call of _PyEval_EvalFrameDefault.
  static bool evaluates(const Frame& frame) { return !frame.inlined && frame.function == "_PyEval_EvalFrameDefault"; }

  void interleave(const std::vector<Evaluation>& evaluations, const RawStack& stack, std::vector<Frame>& frames) {
    // Where each machine frame's named frames start and end.
    std::vector<std::pair<std::size_t, std::size_t>> spans;
    for (std::size_t i = 0, start = 0; i < frames.size(); ++i) {
      if (frames[i].is_interpreted()) start = i + 1;
      if (!frames[i].is_interpreted() && !frames[i].inlined) spans.emplace_back(std::exchange(start, i + 1), i);
    }
    const Unwinder unwinder(image_);
    std::multimap<std::size_t, const Evaluation*> places;
    std::size_t next = 0;
    std::optional<std::size_t> last_place;
    for (const Evaluation& evaluation : evaluations) {
      const auto runs_it = [&](std::size_t i) {
        if (evaluation.on_stack == 0) return evaluates(frames[spans[i].second]);
        // The end of the last machine frame is not known.
        if (i + 1 >= stack.frames.size())
          return evaluates(frames[spans[i].second]) && evaluation.on_stack >= unwinder.sp(stack.frames.back());
        return Range{unwinder.sp(stack.frames[i]), unwinder.sp(stack.frames[i + 1])}.contains(evaluation.on_stack);
      };
      std::size_t machine = next;
      while (machine < spans.size() && !runs_it(machine)) ++machine;
      if (machine < spans.size()) {
        next = machine + 1;
        last_place = spans[machine].first;
      } else if (stack.memory_lost) {
        last_place = frames.size();
      }
      // Other frames whose machine frame was not found stay in order, just inside the interpreter's innermost frame.
      if (!last_place)
        last_place = std::ranges::find_if(
                         frames, [&](const Frame& frame) { return module_.contains(frame.address.value_or(0)); }) -
                     frames.begin();
      places.emplace(*last_place, &evaluation);
    }
    std::vector<Frame> mixed;
    auto place = places.begin();
    for (std::size_t i = 0; i <= frames.size(); ++i) {
      for (; place != places.end() && place->first == i; ++place)
        mixed.insert(mixed.end(), place->second->frames.begin(), place->second->frames.end());
      if (i < frames.size()) mixed.push_back(std::move(frames[i]));
    }
    frames = std::move(mixed);
  }

  ProcessImage& image_;
  const Module& module_;
  CPythonLayout layout_;
  CPythonObjects objects_;
  /// Each PyThreadState, by its thread's pthread_t.
  std::multimap<Address, Address> states_;
  CPythonLocks locks_;
  Address code_type_;
  std::map<Address, Code> codes_;
};

}  // namespace

std::unique_ptr<FrameProvider> detect_cpython(ProcessImage& image) {
  if (image.process().system != System::gnu_linux) return nullptr;
  for (const Module& module : image.process().modules) {
    const bool may_hold_it = module.is_program || base_name(module.path).starts_with("libpython3");
    const auto runtime = may_hold_it ? image.symbol_in(module, "_PyRuntime") : std::nullopt;
    const auto layout = runtime ? cpython_layout(image, module, *runtime) : std::nullopt;
    if (runtime && layout) return std::make_unique<CPython>(image, module, *runtime, *layout);
  }
  return nullptr;
}

}  // namespace inquest
