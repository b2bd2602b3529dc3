#include "app/transfer/import_writer.h"

#include "app/cases/stored_runtime_frames.h"

namespace inquest {

void ImportWriter::start_writing() {
  wait();
  std::swap(filling_, writing_);
  if (in_background_) {
    written_ = std::async(std::launch::async, [this] { write(); });
  } else {
    write();
  }
  filling_.clear();
}

void ImportWriter::finish() {
  start_writing();
  wait();
}

Store& ImportWriter::store() {
  if (store_) return *store_;
  store_ = open_store(location_, StoreAccess::create);
  add_runtime_frames(*store_, runtime_frames_);
  return *store_;
}

void ImportWriter::add_runtime_frames(Store& target, const std::vector<std::string>& lines) {
  if (!lines.empty() && target.add_runtime_frames(lines) && warnings_.empty())
    warn_of_outdated_sites(target, warnings_);
}

void ImportWriter::write() {
  // The BatchWriter would store these too, but without the warning.
  for (const SideRecord& record : writing_.others) {
    if (const auto* frames = std::get_if<RuntimeFrameLines>(&record)) add_runtime_frames(store(), frames->lines);
  }
  if (!writing_.empty()) writer_.write(store(), writing_);
}

void ImportWriter::wait() {
  if (written_.valid()) written_.get();
}

}  // namespace inquest
