// Misuses of the heap and of dlclose, to run under each allocator and each version of glibc. It uses only the C
// library.

#include <dlfcn.h>
#include <pthread.h>
#include <unistd.h>

#include <cstring>
#include <new>

#include "modes.h"

struct Stream {
  virtual long flush() = 0;

 protected:
  ~Stream() = default;
};

struct FileStream final : Stream {
  long written = 3;
  long more[4] = {};
  SEPARATE long flush() override { return written; }
};

struct Entry {
  long* count;
  long* limit;
  long* total;
  long* spare;
};

template <typename T>
T* make() {
  return hide(new (std::malloc(sizeof(T))) T());
}

SEPARATE void flush_closed() {
  Stream* earlier = make<FileStream>();
  Stream* stream = make<FileStream>();
  std::free(hide(earlier));
  std::free(hide(stream));
  sink = hide(stream)->flush();
}

/// The pointer was cleared before the block was freed, and free() does not touch that word.
SEPARATE void total_of_freed() {
  auto* entry = make<Entry>();
  std::free(hide(entry));
  sink = *hide(entry)->total;
  hide(entry);
}

SEPARATE void total_of_live() {
  auto* entry = make<Entry>();
  sink = *hide(entry)->total;
  hide(entry);
}

SEPARATE void free_local() {
  char buffer[64] = {};
  std::free(hide(buffer + 16));
  sink = 1;
}

SEPARATE void copy_into_local() {
  char buffer[16];
  std::memset(hide(buffer), 'x', hide(64));
}

template <typename Function>
Function plugin_function(void* plugin, const char* name) {
  return reinterpret_cast<Function>(dlsym(plugin, name));
}

SEPARATE void call_after_unload() {
  void* plugin = dlopen(second_argument, RTLD_NOW);
  const auto version = plugin_function<int (*)()>(plugin, "plugin_version");
  dlclose(plugin);
  sink = version();
}

SEPARATE void unload_under_thread() {
  void* plugin = dlopen(second_argument, RTLD_NOW);
  plugin_function<void (*)()>(plugin, "plugin_start_polling")();
  usleep(30'000);
  dlclose(plugin);
  sleep(10);
}

/// Writes the second argument's namesake with ".new" over it, as an installer that uses cp does.
SEPARATE void upgrade_in_place() {
  void* plugin = dlopen(second_argument, RTLD_NOW);
  setenv("PLUGIN", second_argument, 1);
  plugin_function<int (*)(void (*)())>(plugin,
                                       "plugin_run")([] { sink = std::system(R"(cp "$PLUGIN.new" "$PLUGIN")"); });
}

pthread_rwlock_t index_lock = PTHREAD_RWLOCK_INITIALIZER;
pthread_rwlock_t store_lock = PTHREAD_RWLOCK_INITIALIZER;

SEPARATE void* lock_store_first(void* /*unused*/) {
  pthread_rwlock_wrlock(&store_lock);
  usleep(100'000);
  sink = pthread_rwlock_rdlock(&index_lock);
  return nullptr;
}

SEPARATE void lock_index_first() {
  pthread_rwlock_wrlock(&index_lock);
  pthread_t other;
  pthread_create(&other, nullptr, lock_store_first, nullptr);
  usleep(100'000);
  sink = pthread_rwlock_wrlock(&store_lock);
}

SEPARATE void* wait_for_index(void* /*unused*/) {
  sink = pthread_rwlock_wrlock(&index_lock);
  return nullptr;
}

SEPARATE void join_while_locked() {
  pthread_rwlock_wrlock(&index_lock);
  pthread_t other;
  pthread_create(&other, nullptr, wait_for_index, nullptr);
  sink = pthread_join(other, nullptr);
}

SEPARATE long descend(long depth) {
  volatile long padding[8] = {depth};
  return hide(depth) < 0 ? 0 : descend(depth + 1) + padding[0];
}

SEPARATE void overflow_in_thread() {
  pthread_t other;
  pthread_create(&other, nullptr, [](void* /*unused*/) { return reinterpret_cast<void*>(descend(0)); }, nullptr);
  pthread_join(other, nullptr);
}

int main(int argc, char** argv) {
  return run_mode(argc, argv,
                  {MODE(flush_closed), MODE(total_of_freed), MODE(total_of_live), MODE(free_local),
                   MODE(copy_into_local), MODE(call_after_unload), MODE(unload_under_thread), MODE(upgrade_in_place),
                   MODE(lock_index_first), MODE(join_while_locked), MODE(overflow_in_thread)});
}
