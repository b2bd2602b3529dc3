// Makes each sanitizer write a report. Build it at -O0, so that the faults are not optimised away.

#include <pthread.h>

#include <climits>
#include <cstdlib>
#include <cstring>

int counter;

struct Pool {
  template <typename T>
  static T read_at(T* slots, int index) {
    return slots[index];
  }
};

void* release(void* block) {
  free(block);
  return nullptr;
}

void* increment(void*) {
  ++counter;
  return nullptr;
}

int add(int a, int b) {
  return a + b;
}

void* allocate(void*) {
  return malloc(16);
}

void in_thread(void* (*function)(void*), void* argument, bool also_here) {
  pthread_t thread;
  pthread_create(&thread, nullptr, function, argument);
  if (also_here) function(argument);
  pthread_join(thread, nullptr);
}

int main(int argc, char** argv) {
  if (strcmp(argv[1], "use-after-free") == 0) {
    auto* slots = static_cast<int*>(allocate(nullptr));
    in_thread(release, slots, false);
    return Pool::read_at(slots, 1);
  }
  if (strcmp(argv[1], "leak") == 0) {
    for (int i = 0; i < 100; ++i) allocate(nullptr);
  }
  if (strcmp(argv[1], "race") == 0) in_thread(increment, nullptr, true);
  return strcmp(argv[1], "overflow") == 0 ? add(INT_MAX, argc) : 0;
}
