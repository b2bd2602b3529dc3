#include "binary/search/debuginfod.h"

#include <dlfcn.h>
#include <elfutils/debuginfod.h>
#include <pthread.h>
#include <sys/mman.h>
#include <unistd.h>

#include <atomic>
#include <cerrno>
#include <cstdlib>
#include <memory>
#include <span>

#include "base/environment_variable.h"
#include "base/file.h"
#include "base/own_program.h"
#include "base/text.h"

namespace inquest {
namespace {

/// In memory that all workers share.
struct ServerState {
  /// Held while the server is asked for the first time.
  pthread_mutex_t first_contact;
  std::atomic<bool> has_answered;
  std::atomic<int> error;
};

/// The same rule as libdebuginfod's, so that the cache is shared with gdb.
std::string cache_folder() {
  if (std::string chosen = environment_variable(DEBUGINFOD_CACHE_PATH_ENV_VAR); !chosen.empty()) return chosen;
  if (std::string old = environment_variable("HOME") + "/.debuginfod_client_cache"; is_directory(old)) return old;
  const std::string caches = environment_variable("XDG_CACHE_HOME");
  return (caches.empty() ? environment_variable("HOME") + "/.cache" : caches) + "/debuginfod_client";
}

/// libdebuginfod loads libcurl, which would double the start-up time of every command, so it is loaded on demand.
class Client {
 public:
  Client() {
    const std::string urls = environment_variable(DEBUGINFOD_URLS_ENV_VAR);
    for (const std::string_view url : split_words(urls)) urls_.emplace_back(url);
    if (urls_.empty()) fail("--debuginfod: DEBUGINFOD_URLS names no server");
    if (library_ == nullptr) fail("--debuginfod needs {} (package libdebuginfod1)", DEBUGINFOD_SONAME);
    setenv(DEBUGINFOD_TIMEOUT_ENV_VAR, "30", 0);
    setenv(DEBUGINFOD_RETRY_LIMIT_ENV_VAR, "0", 0);

    void* shared =
        mmap(nullptr, urls_.size() * sizeof(ServerState), PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    if (shared == MAP_FAILED) fail("--debuginfod: {}", system_error_text());
    states_ = {static_cast<ServerState*>(shared), urls_.size()};
    std::uninitialized_value_construct(states_.begin(), states_.end());
    pthread_mutexattr_t attributes;
    pthread_mutexattr_init(&attributes);
    pthread_mutexattr_setpshared(&attributes, PTHREAD_PROCESS_SHARED);
    pthread_mutexattr_setrobust(&attributes, PTHREAD_MUTEX_ROBUST);
    for (ServerState& state : states_) pthread_mutex_init(&state.first_contact, &attributes);
  }

  std::string fetch(const std::string& build_id, Served kind) {
    std::string cached =
        fmt::format("{}/{}/{}", cache_folder(), build_id, kind == Served::executable ? "executable" : "debuginfo");
    for (std::size_t i = 0; i < urls_.size(); ++i) {
      ServerState& state = states_[i];
      const bool first = !state.has_answered;
      if (first && pthread_mutex_lock(&state.first_contact) == EOWNERDEAD)
        pthread_mutex_consistent(&state.first_contact);
      std::string path = state.error == 0 ? ask(i, build_id, kind, cached) : "";
      if (first) pthread_mutex_unlock(&state.first_contact);
      if (!path.empty()) return path;
    }
    return path_exists(cached) ? cached : "";
  }

  void add_warnings(std::vector<std::string>& warnings) const {
    for (std::size_t i = 0; i < urls_.size(); ++i) {
      if (states_[i].error == 0) continue;
      errno = states_[i].error;
      warnings.push_back(fmt::format("the debuginfod server {} failed ({}), and was not asked again", urls_[i],
                                     errno == ETIME ? "it did not answer in time" : system_error_text()));
    }
  }

 private:
  template <typename Function>
  Function* function(const char* name) const {
    return reinterpret_cast<Function*>(dlsym(library_, name));
  }

  /// Servers are queried one at a time, so that a failure can be attributed to one of them.
  std::string ask(std::size_t server, const std::string& build_id, Served kind, const std::string& cached) {
    const auto file = File::open_regular(cached);
    if (file && file->size() > 0) return cached;
    // An empty file is a cached miss. It may come from another server, or predate the upload of the symbols.
    unlink(cached.c_str());
    setenv(DEBUGINFOD_URLS_ENV_VAR, urls_[server].c_str(), 1);
    const std::unique_ptr<debuginfod_client, decltype(&debuginfod_end)> client(
        function<decltype(debuginfod_begin)>("debuginfod_begin")(),
        function<decltype(debuginfod_end)>("debuginfod_end"));
    if (!client) return {};
    char* name = nullptr;
    const int result = function<decltype(debuginfod_find_debuginfo)>(
        kind == Served::executable ? "debuginfod_find_executable" : "debuginfod_find_debuginfo")(
        client.get(), as_bytes(build_id).data(), 0, &name);
    if (result < 0 && result != -ENOENT && result != -EFBIG) {
      states_[server].error = -result;
      return {};
    }
    states_[server].has_answered = true;
    const File fetched(result);
    const std::unique_ptr<char, decltype(&std::free)> path(name, std::free);
    return result >= 0 ? path.get() : "";
  }

  void* library_ = dlopen(DEBUGINFOD_SONAME, RTLD_NOW);
  std::vector<std::string> urls_;
  std::span<ServerState> states_;
};

/// libdebuginfod is configured through the environment, so a process has only one client.
std::optional<Client>& the_client() {
  static std::optional<Client> client;
  return client;
}

}  // namespace

void start_debuginfod() {
  if (is_portable_program()) fail("--debuginfod needs the system's libraries, which the portable program cannot load");
  if (!the_client()) the_client().emplace();
}

std::string fetch_from_debuginfod(const std::string& build_id, Served kind) {
  std::optional<Client>& client = the_client();
  return client ? client->fetch(build_id, kind) : "";
}

void add_debuginfod_warnings(std::vector<std::string>& warnings) {
  if (const std::optional<Client>& client = the_client()) client->add_warnings(warnings);
}

}  // namespace inquest
