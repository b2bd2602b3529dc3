// glog keeps the first fatal message in a static buffer (fatal_msg_data_exclusive, in logging.cc).

#include "base/text.h"
#include "runtime/fatal/fatal_library.h"

namespace inquest {
namespace {

Death read(DyingThread& dying) {
  return {mechanisms::assertion, find_fatal_log_line(dying.search)};
}

}  // namespace

const FatalLibrary fatal_libraries::glog = {
    "glog",
    {"google::LogMessage::Fail", "google::LogMessage::~LogMessage", "google::LogMessageFatal::*", "google::RawLog__",
     "google::NullStreamFatal::*"},
    read};

}  // namespace inquest
