// A program with fatal helpers of its own, whose names say nothing. SHIFT moves all its code, as another change would.

#include <assert.h>
#include <math.h>
#include <pthread.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define SEPARATE __attribute__((noinline))

static volatile long sink;

#ifdef SHIFT
SEPARATE void unrelated(void) {
  for (int i = 0; i < 9; ++i) printf("%ld is new\n", sink * i);
}

__attribute__((cold)) SEPARATE void unrelated_and_rare(void) {
  printf("%ld is new\n", sink);
}
#endif

__attribute__((noreturn)) SEPARATE static void give_up(const char* format, ...) {
  va_list arguments;
  va_start(arguments, format);
  fputs("fatal: ", stderr);
  vfprintf(stderr, format, arguments);
  fputc('\n', stderr);
  abort();
}

__attribute__((noipa)) static void insist(int condition, const char* text) {
  if (condition) return;
  fputs(text, stderr);
  abort();
}

__attribute__((noipa)) static void* obtain(size_t size) {
  void* block = malloc(size);
  if (block == NULL) give_up("out of memory for %zu bytes", size);
  return block;
}

static inline __attribute__((always_inline)) void panic_unless(int condition) {
  if (!condition) abort();
}

SEPARATE void open_table(long number) {
  if (number > 1) give_up("table %ld has no index", number);
  sink = (long)obtain(8);
}

SEPARATE void parse_row(long width) {
  if (width > 1) give_up("a row of %ld columns is too wide", width);
  sink = (long)obtain(16);
}

SEPARATE void merge_runs(long runs) {
  insist(runs > 5, "too few runs to merge");
  sink = (long)obtain(24);
}

SEPARATE void seal_run(long rows) {
  insist(rows > 7, "the run is empty");
  sink = 2;
}

SEPARATE void load_all(long scale) {
  sink = (long)obtain((size_t)scale << 46);
}

SEPARATE void close_log(long pending) {
  if (pending > 1) {
    fprintf(stderr, "%ld records were never written\n", pending);
    abort();
  }
}

SEPARATE void trim_cache(long size) {
  panic_unless(size < 1);
  sink = 3;
}

SEPARATE void admit(long quota, long shard) {
  assert(quota > 0);
  sink = 4;
  assert(shard < 16);
}

__attribute__((noipa)) long first_key(const long* row) {
  return row[0];
}

__attribute__((noipa)) long twin_of_first_key(const long* row) {
  return row[0];
}

SEPARATE void split_angle(double angle) {
  sink = (long)remquo(angle, 1.5, (int*)sink);
}

SEPARATE void* match_pattern(void* unused) {
  for (;;) ++sink;
  return unused;
}

SEPARATE void* await_reply(void* unused) {
  int ends[2];
  char reply;
  if (pipe(ends) == 0) sink = read(ends[0], &reply, 1);
  return unused;
}

SEPARATE void run_in_background(void* (*work)(void*)) {
  pthread_t thread;
  pthread_create(&thread, NULL, work, NULL);
  for (;;) pause();
}

int main(int argc, char** argv) {
  const char* mode = argv[1];
  const long number = argc > 2 ? atol(argv[2]) : argc;
#ifdef SHIFT
  if (strcmp(mode, "unrelated") == 0) unrelated();
#endif
  if (strcmp(mode, "open_table") == 0) open_table(number);
  if (strcmp(mode, "parse_row") == 0) parse_row(number);
  if (strcmp(mode, "merge_runs") == 0) merge_runs(number);
  if (strcmp(mode, "seal_run") == 0) seal_run(number);
  if (strcmp(mode, "load_all") == 0) load_all(number);
  if (strcmp(mode, "close_log") == 0) close_log(number);
  if (strcmp(mode, "trim_cache") == 0) trim_cache(number);
  if (strcmp(mode, "no_quota") == 0) admit(0, number);
  if (strcmp(mode, "bad_shard") == 0) admit(number, 99);
  if (strcmp(mode, "first_key") == 0) sink = first_key(NULL);
  if (strcmp(mode, "twin_of_first_key") == 0) sink = twin_of_first_key(NULL);
  if (strcmp(mode, "split_angle") == 0) split_angle((double)number + 7);
  if (strcmp(mode, "match_pattern") == 0) run_in_background(match_pattern);
  if (strcmp(mode, "await_reply") == 0) run_in_background(await_reply);
  return 2;
}
