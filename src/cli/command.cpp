#include "cli/command.h"

#include "binary/image/unpacked_image.h"
#include "process/crash_guard.h"

namespace inquest {

void Command::unpack_sysroot() {
  if (sysroot_ == nullptr || !is_packed_root(*sysroot_)) return;
  const CrashGuard working(*sysroot_);
  image_ = with_context("--sysroot " + *sysroot_, [&] { return std::make_shared<UnpackedImage>(*sysroot_); });
  *sysroot_ = image_->root();
}

void Command::add_search_options(SearchPaths& paths) {
  sysroot_ = &paths.sysroot;
  options.push_back({"--exe", &paths.executable, "FILE", "The program, if it is no longer where it ran"});
  options.push_back({"--sysroot", &paths.sysroot, "DIR",
                     "The root in which the program ran: a folder, or an image's tar or OCI layout"});
  options.push_back(
      {"--symbols", &paths.symbol_folders, "DIR", "Binaries and debug files, searched by build id (repeatable)"});
  options.push_back({"--debuginfod", &paths.debuginfod, "", "Ask the servers in $DEBUGINFOD_URLS for what is missing"});
}

void Command::add_analysis_options(AnalysisOptions& analysis) {
  add_search_options(analysis.paths);
  options.push_back(
      {"--runtime-frames", &analysis.runtime_frame_files, "FILE", "More frames to skip when choosing a crash's site"});
  options.push_back(
      {"--without", &analysis.without, "MECHANISM", "Do not use the rule for this mechanism (repeatable)"});
}

void Command::add_environment_option(AnalysisOptions& analysis) {
  options.push_back({"--env-label", &analysis.environment_labels, "[LABEL=]NAME",
                     "A label from a variable of the crashed process's environment (repeatable)"});
}

}  // namespace inquest
