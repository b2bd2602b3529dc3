#pragma once

#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "input/byte_source.h"
#include "input/inputs.h"
#include "input/seekable_zstd_file.h"

namespace inquest {

/// A file, or a member of a tar. A member's path is the tar's path, a slash, and the member's name.
struct UnpackedInput : Input {
  /// May be called once, in this process or in a child.
  std::function<OpenInput()> open;
};

struct UnpackedInputs {
  std::vector<UnpackedInput> files;
  std::vector<FailedInput> failed;
  std::size_t skipped = 0;
};

/// Where the bytes of a tar's member are.
struct MemberLocation {
  /// Set if they were copied to the temporary file. Otherwise they are in the input file itself.
  std::optional<FrameIndex> copy;
  /// Within the copy, or within the input file.
  Range range{0, UINT64_MAX};
};

/// What unpacking found at one member. This is plain data, so that a child process can send it to its parent.
struct UnpackedMember {
  std::string path;
  WrapperFacts facts;
  /// Neither of these is set for a member that was not asked for, or for a nested tar that was unpacked.
  std::optional<MemberLocation> location;
  std::optional<std::string> error;
  /// The links and devices in a nested tar.
  std::size_t skipped = 0;
};

struct UnpackOutcome {
  bool is_tar = false;
  /// The links and devices in the tar.
  std::size_t skipped = 0;
};

/// Like `list_inputs`, but a tar counts as a folder, and a path may lead into a tar or be a URL. Members that cannot be
/// read in place are copied, compressed, to one unnamed temporary file.
///
/// Each input that is a tar, or is compressed or remote and so may be one, is a task. Only `holds_tar` and `run_task`
/// call libarchive and the decompressors, so the caller can isolate them in a child process.
class Unpacker {
 public:
  using Report = std::function<void(const UnpackedMember&)>;

  explicit Unpacker(const std::vector<std::string>& paths);

  std::size_t task_count() const { return tasks_.size(); }
  /// Must be called before a child is forked, so that both processes have the file.
  void create_temporary_file();

  /// Decompresses only the start of the input, and changes nothing. If this is false, `run_task` has nothing to do.
  bool holds_tar(std::size_t task) const;
  /// Only one task may run at a time, because all append to the same temporary file.
  UnpackOutcome run_task(std::size_t task, const Report& report);

  /// These record what `run_task` reported, returned and threw.
  void add_member(std::size_t task, UnpackedMember member);
  void add_outcome(std::size_t task, const UnpackOutcome& outcome);
  void add_failure(std::size_t task, const std::string& reason);

  UnpackedInputs take_result();

 private:
  /// One of the paths that `list_inputs` gave.
  struct Source {
    Input requested;
    /// The requested path, or the tar that it leads into.
    std::string file;
    /// For a URL: the whole of it. `file` has only the part that may be shown.
    std::string url;
    std::function<OpenInput()> open;
    /// True for an uncompressed tar.
    bool is_plain_tar = false;
    /// For a compressed pipe: its buffered start, which a child can examine without consuming the pipe.
    std::shared_ptr<ByteSource> pipe_start;
    UnpackedInputs found;

    /// Opens `file` without decompressing it, and returns whether it may be a tar.
    bool examine();
    void add_as_plain_file();
  };

  UnpackOutcome unpack(const std::string& wanted, const std::string& path, OpenInput tar,
                       const MemberLocation& location, int depth, const Report& report);
  MemberLocation copy_member(Stream& content);

  std::vector<Source> sources_;
  /// Indexes into `sources_`.
  std::vector<std::size_t> tasks_;
  UnpackedInputs result_;
  std::shared_ptr<const File> temporary_;
  std::string temporary_error_;
  Bytes buffer_;
};

/// Runs all of an Unpacker's tasks with no isolation. For a command with a single input, under a CrashGuard.
UnpackedInputs unpack_in_this_process(const std::vector<std::string>& paths);

/// Whether the path names a file or a URL, or leads through a file as the path of a tar's member does.
bool leads_to_file(const std::string& path);

}  // namespace inquest
