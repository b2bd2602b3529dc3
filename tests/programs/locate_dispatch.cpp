// Routines that are reached only through pointers, and one that is hot, for the tests of locate.

#include <execinfo.h>
#include <unistd.h>

#include <cstring>

#define SEPARATE __attribute__((noinline))

volatile int sink;

struct Stage {
  virtual ~Stage() = default;
  virtual int prepare() = 0;
  virtual int compute(const int* values) = 0;
};

struct Blur : Stage {
  int prepare() override;
  int compute(const int* values) override;
};

struct Sharpen : Stage {
  int prepare() override;
  int compute(const int* values) override;
};

int Blur::prepare() {
  return sink + 11;
}
int Blur::compute(const int* values) {
  return values[sink] * 40503 + 7;
}
int Sharpen::prepare() {
  return sink + 13;
}
int Sharpen::compute(const int* values) {
  return values[sink] * 30011 - 9;
}

SEPARATE int prepare_stage(Stage* stage) {
  return stage->prepare() + 1;
}

SEPARATE int run_stage(Stage* stage, const int* values) {
  return stage->compute(values) + 1;  // virtual call
}

struct Driver {
  const char* name;
  int (*open)(int);
  int (*flush)(int);
};

extern "C" {

int open_disk(int unit) {
  return unit * 501 + sink;
}
int flush_disk(int unit) {
  return unit * 503 + sink;
}
int on_add(int value) {
  return value * 601 + sink;
}
int on_drop(int value) {
  return value * 607 + sink;
}

extern const Driver disk_driver = {"disk", open_disk, flush_disk};
const Driver* volatile current_driver = &disk_driver;
int (*handlers[])(int) = {on_add, on_drop, on_add, on_drop};

SEPARATE int open_device(const Driver* driver) {
  return driver->open(sink) + 1;
}

SEPARATE int flush_device(const Driver* driver) {
  return driver->flush(sink) + 1;  // call through a member
}

SEPARATE int dispatch(unsigned code) {
  return handlers[code % 4](sink) + 1;  // call through an array
}

SEPARATE void scale(double* values, int count) {
#pragma omp parallel for
  for (int i = 0; i < count; ++i) values[i] = values[i] * 3.25 + i;
}

SEPARATE void print_frames() {
  void* frames[4];
  backtrace_symbols_fd(frames, backtrace(frames, 4), STDOUT_FILENO);
  sink = 1;
}

SEPARATE void report_frames() {
  print_frames();  // call in a backtrace
  sink = 2;
}

struct Row {
  long id;
  long hits[4];
  Row* next;
};

SEPARATE long tally(const Row* row, long count) {
  long sum = sink * 40009L + sink * 0x1234567L;
  for (long i = 0; i < count; ++i) {
    sum += row->hits[i & 3] * 7 + row->id;  // fault
    row = row->next;
  }
  return sum;
}
}

int main(int argc, char** argv) {
  const char* mode = argc > 1 ? argv[1] : "";
  Row row = {1, {}, nullptr};
  if (std::strcmp(mode, "frames") == 0) {
    report_frames();
    return 0;
  }
  if (std::strcmp(mode, "all") == 0) {
    Blur blur;
    Sharpen sharpen;
    Stage* volatile stage = argc > 2 ? static_cast<Stage*>(&blur) : &sharpen;
    double values[4] = {};
    scale(values, argc);
    return prepare_stage(stage) + run_stage(stage, &argc) + open_device(current_driver) + flush_device(current_driver) +
           dispatch(argc);
  }
  if (std::strcmp(mode, "spin") == 0) row.next = &row;
  return static_cast<int>(tally(&row, 100'000'000 + sink) & 1);
}
