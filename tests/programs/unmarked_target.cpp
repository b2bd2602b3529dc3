// Linked with -z force-bti but compiled without marks, so an AArch64 CPU refuses its indirect call.

namespace {

volatile long sink;

void unmarked() {
  sink = 1;
}

void (*volatile target)() = unmarked;

}  // namespace

extern "C" void start() {
  target();
  sink = 2;
}
