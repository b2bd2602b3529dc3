// Crashes with variables of many types in scope, whose values the tests know.

#include <atomic>
#include <cstdint>
#include <cstdlib>
#include <deque>
#include <list>
#include <map>
#include <memory>
#include <optional>
#include <set>
#include <string>
#include <string_view>
#include <unordered_map>
#include <vector>

#include "separate.h"

enum class Colour : std::uint8_t { red, green };
enum Access : std::uint8_t { may_read = 1, may_write = 2, may_run = 4 };

struct Point {
  long x;
  long y;
};

struct Shape {
  const char* name = "square";
  Point corner = {1, 2};
  unsigned sides : 4 = 4;
  int tilt : 5 = -3;
};

volatile long sink;

SEPARATE void use(const void* anything) {
  sink = anything != nullptr;
}
template <typename... Variables>
[[gnu::always_inline]] inline void keep_in_memory(const Variables&... variables) {
  (use(static_cast<const void*>(&variables)), ...);
}

SEPARATE long read_from(const long* nowhere) {
  return *nowhere;
}

SEPARATE long in_registers(Point point, double ratio, float half, const long* nowhere) {
  return *nowhere + point.x + point.y + static_cast<long>(ratio * half);
}

/// Optimised code keeps neither argument. The caller says what it passed for the first.
SEPARATE long forgetful(int attempt, long forgotten) {
  sink = attempt + forgotten;
  std::srand(1);
  return read_from(hide<long*>(nullptr)) + 1;
}

SEPARATE long of_every_type(const char* word, const std::string& title, Shape* figure) {
  const char* argument = word;
  Shape* shape = figure;
  const char* from_environment = std::getenv("SECRET");
  const char* unreadable = hide(reinterpret_cast<const char*>(1));
  const char* awkward = hide("<img src=x onerror=\"document.title='run'\">\n\033[31m caf\xc3\xa9 \xff!");
  bool flag = true;
  signed char small = -5;
  std::uint64_t large = UINT64_MAX;
  __int128_t huge = -(__int128_t{1} << 100);
  double third = 1.0 / 3;
  long double precise = 0.5L;
  Colour colour = Colour::green;
  auto access = static_cast<Access>(may_read | may_run);
  int numbers[3] = {1, 2, 3};
  char buffer[32] = "abc";
  long (*function)(const long*) = read_from;
  std::string password = "hunter2";
  std::string long_text(300, 'x');
  std::string_view view = title;
  auto unique = std::make_unique<Point>(Point{3, 4});
  auto shared = std::make_shared<Point>(Point{5, 6});
  std::weak_ptr<Point> weak = shared;
  std::shared_ptr<Point> empty;
  std::vector<int> vector = {1, 2, 3};
  std::map<int, int> map = {{1, 2}, {3, 4}};
  std::set<int> set = {1};
  std::unordered_map<int, int> hashed = {{1, 2}, {3, 4}, {5, 6}};
  std::list<int> list = {1, 2};
  std::deque<int> deque(300);
  std::optional<int> some = 9, none;
  std::atomic<int> atomic = 7;
  keep_in_memory(argument, shape, from_environment, unreadable, awkward, flag, small, large, huge, third, precise,
                 colour, access, numbers, buffer, function, password, long_text, view, unique, shared, weak, empty,
                 vector, map, set, hashed, list, deque, some, none, atomic, title);
  return read_from(hide<long*>(nullptr)) + 1;
}

SEPARATE long deep(int depth, long* last) {
  long own = depth;
  return (depth == 0 ? read_from(hide<long*>(nullptr)) : deep(depth - 1, &own)) + *last;
}

int main(int argc, char** argv) {
  const std::string_view mode = argc > 1 ? argv[1] : "";
  long result = 0;
  Shape shape;
  if (mode == "types") result = of_every_type(argv[1], "a title", &shape);
  if (mode == "registers") result = in_registers({7, 8}, 2.5, 0.5F, hide<long*>(nullptr));
  if (mode == "forgetful") result = forgetful(3, std::rand());
  if (mode == "deep") result = deep(200, &result);
  return static_cast<int>(result);
}
