#include "input/unpack.h"

#include <filesystem>

#include "input/archive.h"
#include "input/seekable_zstd_file.h"

namespace inquest {
namespace {

constexpr int max_nesting = 3;

/// The file that a member's path leads through; else the path itself.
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
  // Under a root, ".." cannot climb out.
  return archive + std::filesystem::path("/" + name).lexically_normal().string();
}

bool is_within(const std::string& path, const std::string& folder) {
  return path.starts_with(folder) &&
         (path.size() == folder.size() || folder.ends_with('/') || path[folder.size()] == '/');
}

class Unpacker {
 public:
  explicit Unpacker(UnpackedInputs& found) : found_(found) {}

  void add_file(const Input& input) {
    const std::string file = input.named ? outermost_file(input.path) : input.path;
    wanted_ = input.path;
    const std::size_t before = found_.files.size() + found_.failed.size();
    add({{file, input.named}, [file] { return open_input(file); }}, 0);
    if (input.named && found_.files.size() + found_.failed.size() == before)
      found_.failed.push_back({input.path, file == input.path ? "the archive holds no file" : "there is no such file"});
  }

 private:
  void add(UnpackedInput input, int depth) {
    try {
      OpenInput opened = input.open();
      if (is_tar(opened.stream->start())) {
        if (depth == max_nesting) fail("archives are nested deeper than the limit of {}", max_nesting);
        found_.skipped +=
            for_each_member(std::move(opened), [&](ArchiveMember& member) { add_member(input, member, depth); });
        return;
      }
      // A pipe cannot be opened again. Its wrapper's facts can hold a file's time only if it is no pipe.
      if (depth == 0 && !opened.facts->file_time)
        input.open = [kept = std::make_shared<OpenInput>(std::move(opened))] { return std::move(*kept); };
      if (is_within(input.path, wanted_)) found_.files.push_back(std::move(input));
    } catch (const Error& error) {
      found_.failed.push_back({input.path, error.what()});
    }
  }

  void add_member(const Input& archive, ArchiveMember& member, int depth) {
    const std::string path = member_path(archive.path, member.name);
    if (!is_within(path, wanted_) && !is_within(wanted_, path)) return;
    const std::shared_ptr<ByteSource> content = member.in_place ? member.in_place : copy(*member.content);
    add({{path, path == wanted_}, [content, facts = std::move(member.facts)] { return open_input(content, facts); }},
        depth + 1);
  }

  std::shared_ptr<ByteSource> copy(Stream& content) {
    const std::uint64_t start = spool_->size();
    chunk_.resize(256 << 10);
    while (const std::size_t count = content.read(chunk_)) {
      spool_->append(ByteView(chunk_).first(count));
      if (!spool_->problem().empty()) fail("{}; set TMPDIR to a folder with room", spool_->problem());
    }
    return part_of(spool_, {start, spool_->size()});
  }

  UnpackedInputs& found_;
  std::string wanted_;
  std::shared_ptr<SeekableZstdFile> spool_ = std::make_shared<SeekableZstdFile>();
  Bytes chunk_;
};

}  // namespace

UnpackedInputs unpack_inputs(const std::vector<std::string>& paths) {
  InputList listed = list_inputs(paths);
  UnpackedInputs found{.failed = std::move(listed.failed), .skipped = listed.skipped};
  Unpacker unpacker(found);
  for (const Input& input : listed.files) unpacker.add_file(input);
  return found;
}

bool leads_to_file(const std::string& path) {
  return path == "-" || path_exists(outermost_file(path));
}

}  // namespace inquest
