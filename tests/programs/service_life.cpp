// Lives and dies as services do. Without an argument it waits for ever. With "leader" the main thread exits first; with
// "titled" it moves its environment and writes over the original, as Redis and PostgreSQL do. A second argument makes
// it wait for a line of input before it crashes.
#include <pthread.h>
#include <unistd.h>

#include <cstdio>
#include <cstring>
#include <string_view>
#include <thread>
#include <vector>

namespace {

int* volatile nowhere = nullptr;

__attribute__((noipa)) void handle_request(bool waits) {
  if (waits) {
    static_cast<void>(std::fputs("ready\n", stderr));
    static_cast<void>(std::getchar());
  }
  *nowhere = 1;
}

void take_environment_for_title() {
  static std::vector<char*> moved;
  for (char** variable = environ; *variable != nullptr; ++variable) {
    moved.push_back(strdup(*variable));
    std::memset(*variable, 0, std::strlen(*variable));
  }
  moved.push_back(nullptr);
  environ = moved.data();
}

}  // namespace

int main(int count, char** arguments) {
  if (count == 1) return pause();
  const std::string_view mode = arguments[1];
  if (mode == "titled") take_environment_for_title();
  if (mode != "leader") handle_request(count > 2);
  std::thread([count, leader = pthread_self()] {
    pthread_join(leader, nullptr);
    handle_request(count > 2);
  }).detach();
  pthread_exit(nullptr);
}
