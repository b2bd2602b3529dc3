// A library that heap.cpp unloads or overwrites. With NEWER defined, its functions lie at other offsets.

#include <pthread.h>
#include <stdio.h>
#include <unistd.h>

static volatile long polls;

#ifdef NEWER
long plugin_statistics(long* samples) {
  long sum = 0;
  for (int i = 0; i < 12; ++i) sum += samples[i] * samples[sum & 3];
  return sum + printf("%ld\n", sum);
}
#endif

int plugin_run(void (*wait)(void)) {
  wait();
  return puts("done") + 1;
}

int plugin_version(void) {
  return 4;
}

static void* poll_forever(void* unused) {
  for (;; ++polls) usleep(100000);
  return unused;
}

void plugin_start_polling(void) {
  pthread_t thread;
  pthread_create(&thread, NULL, poll_forever, NULL);
}
