#include <glog/logging.h>

#include "modes.h"

SEPARATE void commit_batch() {
  CHECK_EQ(hide(3), 8) << "the batch is incomplete";
  sink = 1;
}

SEPARATE void open_journal() {
  CHECK(hide(0) > 0) << "no journal for shard " << hide(12);
  sink = 1;
}

SEPARATE void mount_volume() {
  LOG(FATAL) << "volume " << hide(5) << " has no superblock";
}

SEPARATE void attach_cache() {
  sink = *CHECK_NOTNULL(hide(static_cast<int*>(nullptr)));
}

SEPARATE void read_header() {
  sink = *hide(static_cast<int*>(nullptr));
}

int main(int argc, char** argv) {
  FLAGS_logtostderr = true;
  google::InitGoogleLogging(argv[0]);
  google::InstallFailureSignalHandler();
  return run_mode(argc, argv,
                  {MODE(commit_batch), MODE(open_journal), MODE(mount_volume), MODE(attach_cache), MODE(read_header)});
}
