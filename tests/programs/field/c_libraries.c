// Misuses of GLib and SQLite. The first argument names the function to run.

#include <glib.h>
#include <sqlite3.h>
#include <string.h>

#define SEPARATE __attribute__((noipa))

static volatile long sink;

SEPARATE void count_widgets(int count) {
  g_assert(count > 5);
  sink = 1;
}

SEPARATE void compare_widths(int width) {
  g_assert_cmpint(width, ==, 640);
  sink = 1;
}

SEPARATE void load_theme(int number) {
  g_error("theme %d has no stylesheet", number);
}

SEPARATE void allocate_canvas(int scale) {
  sink = (long)g_malloc((gsize)scale << 46);
}

SEPARATE void last_row(int offset) {
  sink = sqlite3_last_insert_rowid((sqlite3*)(long)(offset - 2));
}

SEPARATE void count_columns(int offset) {
  sink = sqlite3_column_count((sqlite3_stmt*)(0x7654321000L + offset * 52));
}

// The compiler ends this with a jump to strlen.
SEPARATE size_t title_length(const char* title) {
  return strlen(title);
}

int main(int argc, char** argv) {
  if (strcmp(argv[1], "count_widgets") == 0) count_widgets(argc);
  if (strcmp(argv[1], "compare_widths") == 0) compare_widths(argc);
  if (strcmp(argv[1], "load_theme") == 0) load_theme(argc);
  if (strcmp(argv[1], "allocate_canvas") == 0) allocate_canvas(argc);
  if (strcmp(argv[1], "last_row") == 0) last_row(argc);
  if (strcmp(argv[1], "count_columns") == 0) count_columns(argc);
  if (strcmp(argv[1], "title_length") == 0) sink = (long)title_length(argv[2]);
  return 2;
}
