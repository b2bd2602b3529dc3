#include "input/unpack.h"

#include <algorithm>
#include <filesystem>
#include <iterator>

#include "input/archive.h"
#include "input/remote_file.h"

namespace inquest {
namespace {

constexpr int max_nesting = 3;
/// Enough to decompress the first block of any format. lz4's blocks are the largest, at 4 MiB.
constexpr std::uint64_t pipe_start_size = 5 << 20;

/// The file that a member's path leads through, or else the path itself.
std::string outermost_file(const std::string& path) {
  for (std::string start = path; start != "-" && !is_directory(start);) {
    if (path_exists(start)) return start;
    const std::size_t slash = start.rfind('/');
    if (slash == std::string::npos) break;
    start.resize(slash);
  }
  return path;
}

std::string member_path(const std::string& archive, const std::string& name) {
  // The leading slash keeps ".." from leaving the archive's path.
  return archive + std::filesystem::path("/" + name).lexically_normal().string();
}

bool is_within(const std::string& path, const std::string& folder) {
  return path.starts_with(folder) &&
         (path.size() == folder.size() || folder.ends_with('/') || path[folder.size()] == '/');
}

/// The location of `part` of the bytes at `whole`.
MemberLocation location_within(MemberLocation whole, Range part) {
  const auto absolute = [&](Address offset) {
    return std::min(saturating_add(whole.range.start, offset), whole.range.end);
  };
  whole.range = {absolute(part.start), absolute(part.end)};
  return whole;
}

}  // namespace

bool Unpacker::Source::examine() {
  if (!url.empty()) {
    open = [whole = url] { return open_url(whole); };
    return true;
  }
  File opened = File::open(file);
  if (opened.is_regular()) {
    open = [path = file] { return open_input(path); };
    const PeekableStream raw(stream_over(file_source(std::move(opened))));
    is_plain_tar = is_tar(raw.start());
    return is_plain_tar || is_wrapped(raw.start());
  }
  // A pipe cannot be opened twice, so it stays open.
  OpenInput pipe = open_raw_pipe(std::move(opened));
  if (!is_wrapped(pipe.stream->start())) {
    is_plain_tar = is_tar(pipe.stream->start());
    open = [kept = std::make_shared<OpenInput>(std::move(pipe))] { return std::move(*kept); };
    return is_plain_tar;
  }
  const std::shared_ptr<ByteSource> buffered = random_access(std::move(pipe));
  pipe_start = part_of(buffered, {0, read_up_to(*buffered, 0, pipe_start_size).size()});
  open = [buffered] { return open_input(buffered, {}); };
  return true;
}

void Unpacker::Source::add_as_plain_file() {
  if (is_within(file, requested.path)) found.files.push_back({{file, requested.named}, std::move(open)});
}

Unpacker::Unpacker(const std::vector<std::string>& paths) {
  InputList listed = list_inputs(paths);
  result_ = {.failed = std::move(listed.failed), .skipped = listed.skipped};
  sources_.reserve(listed.files.size());
  for (const Input& input : listed.files) {
    if (input.named && is_url(input.path)) {
      sources_.push_back({{name_of_url(input.path), true}, name_of_url(input.path), input.path});
    } else {
      sources_.push_back({input, input.named ? outermost_file(input.path) : input.path});
    }
    Source& source = sources_.back();
    try {
      if (source.examine()) {
        tasks_.push_back(sources_.size() - 1);
      } else {
        source.add_as_plain_file();
      }
    } catch (const Error& error) {
      source.found.failed.push_back({source.file, error.what()});
    }
  }
}

void Unpacker::create_temporary_file() {
  try {
    if (!temporary_ && temporary_error_.empty()) temporary_ = std::make_shared<File>(File::temporary());
  } catch (const Error& error) {
    // This matters only if a member must be copied.
    temporary_error_ = error.what();
  }
}

bool Unpacker::holds_tar(std::size_t task) const {
  const Source& source = sources_[tasks_[task]];
  if (source.is_plain_tar) return true;
  if (!source.url.empty()) return is_tar(source.open().stream->start());
  // `open_input(path)` would also read the file's attributes, which are not needed here.
  const std::shared_ptr<ByteSource> raw = source.pipe_start ? source.pipe_start : file_source(File::open(source.file));
  return is_tar(open_input(raw, {}).stream->start());
}

UnpackOutcome Unpacker::run_task(std::size_t task, const Report& report) {
  const Source& source = sources_[tasks_[task]];
  if (source.pipe_start && !holds_tar(task)) return {};
  OpenInput input = source.open();
  if (!is_tar(input.stream->start())) return {};
  return unpack(source.requested.path, source.file, std::move(input), {}, 0, report);
}

UnpackOutcome Unpacker::unpack(const std::string& wanted, const std::string& path, OpenInput tar,
                               const MemberLocation& location, int depth, const Report& report) {
  if (depth == max_nesting) fail("archives are nested deeper than the limit of {}", max_nesting);
  const std::size_t skipped = for_each_member(std::move(tar), [&](ArchiveMember& entry) {
    UnpackedMember member{member_path(path, entry.name), std::move(entry.facts)};
    if (is_within(member.path, wanted) || is_within(wanted, member.path)) {
      MemberLocation inner = entry.in_place ? location_within(location, entry.range) : copy_member(*entry.content);
      if (!entry.in_place && inner.copy) entry.in_place = std::make_shared<SeekableZstdFile>(temporary_, *inner.copy);
      try {
        OpenInput content = open_input(entry.in_place, member.facts);
        if (is_tar(content.stream->start())) {
          member.skipped = unpack(wanted, member.path, std::move(content), inner, depth + 1, report).skipped;
        } else if (is_within(member.path, wanted)) {
          member.location = std::move(inner);
        }
      } catch (const Error& error) {
        member.error = error.what();
      }
    }
    // Every member is reported, because each report restarts a child's timeout.
    report(member);
  });
  return {true, skipped};
}

MemberLocation Unpacker::copy_member(Stream& content) {
  const auto check = [](const std::string& problem) {
    if (!problem.empty()) fail("{}; set TMPDIR to a folder with free space", problem);
  };
  create_temporary_file();
  check(temporary_error_);
  // A child that was killed may have left part of a frame, so each copy starts at the file's current end.
  SeekableZstdFile copy(temporary_, {.offsets = {temporary_->size()}});
  buffer_.resize(256 << 10);
  while (const std::size_t count = content.read(buffer_)) {
    copy.append(ByteView(buffer_).first(count));
    check(copy.problem());
  }
  copy.finish();
  check(copy.problem());
  return {copy.index(), {0, copy.size()}};
}

void Unpacker::add_member(std::size_t task, UnpackedMember member) {
  Source& source = sources_[tasks_[task]];
  result_.skipped += member.skipped;
  if (member.error) source.found.failed.push_back({member.path, *member.error});
  if (!member.location) return;
  auto open = [file = source.file, url = source.url, temporary = temporary_, location = std::move(*member.location),
               facts = std::move(member.facts)] {
    std::shared_ptr<ByteSource> whole;
    if (location.copy) {
      whole = std::make_shared<SeekableZstdFile>(temporary, *location.copy);
    } else if (!url.empty()) {
      whole = open_url(url).plain;
      if (!whole) fail("the file changed on the server while it was being read");
    } else {
      whole = file_source(File::open(file));
    }
    return open_input(part_of(std::move(whole), location.range), facts);
  };
  source.found.files.push_back({{member.path, member.path == source.requested.path}, std::move(open)});
}

void Unpacker::add_outcome(std::size_t task, const UnpackOutcome& outcome) {
  result_.skipped += outcome.skipped;
  if (!outcome.is_tar) sources_[tasks_[task]].add_as_plain_file();
}

void Unpacker::add_failure(std::size_t task, const std::string& reason) {
  Source& source = sources_[tasks_[task]];
  source.found.failed.push_back({source.file, reason});
}

UnpackedInputs Unpacker::take_result() {
  for (Source& source : sources_) {
    const Input& requested = source.requested;
    if (requested.named && source.found.files.empty() && source.found.failed.empty())
      result_.failed.push_back(
          {requested.path, source.file == requested.path ? "the archive holds no file" : "there is no such file"});
    std::ranges::move(source.found.files, std::back_inserter(result_.files));
    std::ranges::move(source.found.failed, std::back_inserter(result_.failed));
  }
  return std::move(result_);
}

UnpackedInputs unpack_in_this_process(const std::vector<std::string>& paths) {
  Unpacker unpacker(paths);
  for (std::size_t task = 0; task < unpacker.task_count(); ++task) {
    try {
      const auto add = [&](const UnpackedMember& member) { unpacker.add_member(task, member); };
      unpacker.add_outcome(task, unpacker.run_task(task, add));
    } catch (const Error& error) {
      unpacker.add_failure(task, error.what());
    }
  }
  return unpacker.take_result();
}

bool leads_to_file(const std::string& path) {
  return path == "-" || is_url(path) || path_exists(outermost_file(path));
}

}  // namespace inquest
