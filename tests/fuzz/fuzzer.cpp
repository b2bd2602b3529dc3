// What libFuzzer calls. INQUEST_FUZZ_TARGET chooses the target, so that one program serves for all.
#include <sys/time.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <csignal>
#include <cstdlib>
#include <cstring>
#include <random>

#include "base/bytes.h"
#include "base/text.h"
#include "targets.h"

extern "C" std::size_t LLVMFuzzerMutate(std::uint8_t* data, std::size_t size, std::size_t max_size);

namespace inquest::fuzz {
namespace {

/// CPU time, because libFuzzer's own limit counts the wall clock and so misfires on a busy machine.
constexpr int seconds_per_input = 10;
constexpr std::size_t longest_text = 16 << 10;

using Chance = std::minstd_rand;

const Target& chosen_target() {
  const char* name = std::getenv("INQUEST_FUZZ_TARGET");
  static const Target& target = target_named(name != nullptr ? name : "");
  return target;
}

void report_hang(int /*signal*/) {
  constexpr std::string_view message = "SUMMARY: the input took too much CPU time\n";
  if (write(STDERR_FILENO, message.data(), message.size()) < 0) _exit(1);
  std::abort();
}

void limit_cpu_time(int seconds) {
  const itimerval limit{.it_value = {.tv_sec = seconds}};
  if (std::signal(SIGPROF, report_hang) != SIG_ERR) setitimer(ITIMER_PROF, &limit, nullptr);
}

/// Repeats a piece, or some lines, until the input is large, which is how time that grows too fast shows.
/// One number in the piece may count up, so that the copies differ.
std::size_t repeat_a_piece(ByteSpan room, std::size_t size, Chance& chance) {
  const std::string text(as_text(room.first(size)));
  std::size_t start = chance() % size;
  std::size_t end = std::min(size, start + 1 + chance() % (2U << (chance() % 8)));
  if (chance() % 2 == 0) {
    start = text.rfind('\n', start) + 1;
    end = std::min(size - 1, text.find('\n', std::max(start, end))) + 1;
  }
  if (start >= end) return size;
  const std::string piece = text.substr(start, end - start);
  const std::size_t digit = piece.find_first_of("0123456789", chance() % (piece.size() * 3 / 2));
  std::string grown = text.substr(0, end);
  for (int copy = 1; grown.size() + piece.size() + size + 8 < room.size(); ++copy)
    grown += digit == std::string::npos ? piece : std::string(piece).replace(digit, 1, std::to_string(copy));
  grown.append(text, end);
  std::ranges::copy(grown, room.begin());
  return grown.size();
}

/// Dumps and binaries are mostly zeros, and their headers matter most.
std::size_t telling_place(ByteView bytes, Chance& chance) {
  const std::size_t reach = std::min(bytes.size(), chance() % 4 == 0 ? std::size_t{256} << (chance() % 6) : SIZE_MAX);
  std::size_t place = chance() % reach;
  for (int tries = 0; tries < 200 && bytes[place] == 0; ++tries) place = chance() % reach;
  return place;
}

/// Moves nothing, so that the file's offsets stay true.
void change_in_place(ByteSpan bytes, Chance& chance) {
  constexpr std::array<std::uint64_t, 7> extremes = {0, 1, INT32_MAX, 1ULL << 31, UINT64_MAX, INT64_MAX, 1ULL << 63};
  const std::size_t width = chance() % 2 == 0 ? 4 : 8;
  const auto word = [&] { return std::min(telling_place(bytes, chance) / width * width, bytes.size() - width); };
  const std::size_t at = std::min(word() + chance() % 2 * width, bytes.size() - width);
  std::uint64_t value = 0;
  switch (chance() % 4) {
    case 0:
      value = extremes.at(chance() % extremes.size()) - (chance() % 2 == 0 ? 0 : chance() % 32);
      break;
    case 1:
      std::memcpy(&value, &bytes[chance() % 2 == 0 ? at : word()], width);
      value += chance() % 2 == 0 ? 0 : chance() % 64 - 32;
      break;
    default:
      const ByteSpan window = bytes.subspan(at, std::min<std::size_t>(32, bytes.size() - at));
      Bytes copy(window.begin(), window.end());
      if (LLVMFuzzerMutate(copy.data(), copy.size(), copy.size()) == copy.size())
        std::ranges::copy(copy, window.begin());
      return;
  }
  std::memcpy(&bytes[at], &value, width);
}

}  // namespace
}  // namespace inquest::fuzz

extern "C" std::size_t LLVMFuzzerCustomMutator(std::uint8_t* data, std::size_t size, std::size_t max_size,
                                               unsigned seed) {
  using namespace inquest::fuzz;
  Chance chance(seed);
  if (chosen_target().layout == Layout::text) {
    if (size > longest_text) return size;
    if (size > 0 && chance() % 2000 == 0) return repeat_a_piece({data, max_size}, size, chance);
    return LLVMFuzzerMutate(data, size, std::min({max_size, longest_text, size + 128}));
  }
  if (size < 64 || chance() % 32 == 0) return LLVMFuzzerMutate(data, size, std::min(max_size, size + 64));
  for (unsigned changes = 1U << (chance() % 4); changes > 0; --changes) change_in_place({data, size}, chance);
  return size;
}

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  using namespace inquest::fuzz;
  limit_cpu_time(seconds_per_input);
  run_target(chosen_target(), inquest::as_text({data, size}));
  limit_cpu_time(0);
  // Grown inputs stay out of the corpus, which they would slow.
  return chosen_target().layout == Layout::text && size > longest_text ? -1 : 0;
}
