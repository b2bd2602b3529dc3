// Misuses of the C and C++ libraries, which their checks, or a sanitizer, catch.

#include <sys/select.h>

#include <array>
#include <climits>
#include <coroutine>
#include <cstdio>
#include <cstring>
#include <map>
#include <optional>
#include <stdexcept>
#include <string>
#include <thread>
#include <vector>

#include "modes.h"

SEPARATE void read_column() {
  const std::vector<int> columns(2);
  sink = columns[hide(9)];
}

SEPARATE void use_default_port() {
  std::optional<int> port;
  sink = **hide(&port);
}

SEPARATE void format_label() {
  char label[8];
  std::strcpy(label, hide("a label that does not fit"));
  std::puts(label);
}

SEPARATE void select_socket() {
  fd_set sockets;
  FD_ZERO(&sockets);
  FD_SET(hide(5000), &sockets);
  hide(&sockets);
}

SEPARATE void grow_table() {
  std::vector<char> table;
  table.resize(hide(std::size_t{1} << 46));
  hide(table.data());
}

SEPARATE void find_account() {
  const std::map<int, int> accounts;
  sink = hide(&accounts)->at(7);
}

SEPARATE void read_settings() {
  throw std::runtime_error("no setting named listen.port");
}

SEPARATE void pass_on_error() {
  std::rethrow_exception(std::make_exception_ptr(std::logic_error("the journal is closed")));
}

SEPARATE void settings_in_thread() {
  std::thread(read_settings).join();
}

struct Job {
  struct promise_type {  // NOLINT(readability-identifier-naming): the language names it
    static Job get_return_object() { return {}; }
    static std::suspend_never initial_suspend() { return {}; }
    static std::suspend_never final_suspend() noexcept { return {}; }
    void return_void() {}
    static void unhandled_exception() { std::terminate(); }
  };
};

Job answer_query(int attempt) {
  if (attempt > 0) throw std::runtime_error("the query timed out");
  co_return;
}

SEPARATE void query_in_coroutine() {
  hide(answer_query)(1);
}

SEPARATE void fill_counts() {
  int* counts = hide(new int[3]);
  counts[hide(3)] = 1;
  delete[] hide(counts);
}

SEPARATE void fill_local() {
  std::array<int, 3> counts{};
  hide(counts.data())[hide(3)] = 1;
}

SEPARATE void read_released() {
  int* counts = hide(new int[3]());
  delete[] hide(counts);
  sink = counts[1];
}

SEPARATE void release_again() {
  void* block = hide(std::malloc(24));
  std::free(hide(block));
  std::free(hide(block));
  sink = 1;
}

SEPARATE void sum_sizes() {
  sink = hide(INT_MAX) + hide(2);
}

SEPARATE void shift_mask() {
  sink = 1 << hide(40);
}

int main(int argc, char** argv) {
  return run_mode(argc, argv,
                  {MODE(read_column), MODE(use_default_port), MODE(format_label), MODE(select_socket), MODE(grow_table),
                   MODE(find_account), MODE(read_settings), MODE(pass_on_error), MODE(settings_in_thread),
                   MODE(query_in_coroutine), MODE(fill_counts), MODE(fill_local), MODE(read_released),
                   MODE(release_again), MODE(sum_sizes), MODE(shift_mask)});
}
