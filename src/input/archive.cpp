#include "input/archive.h"

#include <archive.h>
#include <archive_entry.h>

#include <algorithm>

#include "input/systemd_coredump.h"

namespace inquest {
namespace {

constexpr std::int64_t max_member_size = 1LL << 40;
constexpr std::size_t max_members = 1'000'000;

/// Supplies bytes to libarchive. Exceptions must not propagate through its C code.
class Reader {
 public:
  explicit Reader(OpenInput input) : input_(std::move(input)) {
    archive_read_support_format_tar(handle());
    archive_read_support_format_ar(handle());
    archive_read_open2(handle(), this, nullptr, supply, skip, nullptr);
  }

  archive* handle() const { return handle_.get(); }
  const std::shared_ptr<ByteSource>& plain() const { return input_.plain; }

  std::string problem() const {
    if (!failure_.empty()) return failure_;
    if (std::string damage = input_.stream->damage(); !damage.empty()) return damage;
    const char* text = archive_error_string(handle());
    return fmt::format("the archive is damaged or truncated ({})", text != nullptr ? text : "no reason given");
  }

  /// Whether an intact compressed stream has ended at this offset.
  bool has_ended_at(std::uint64_t offset) const {
    return !plain() && position_ == offset && failure_.empty() && input_.stream->damage().empty();
  }

  /// Reads to the end of the compressed stream, where its checksum is.
  void check_compression() {
    while (!input_.plain && input_.stream->read(buffer_) > 0) {
    }
    if (!input_.stream->damage().empty()) throw Error(input_.stream->damage());
  }

 private:
  static la_ssize_t supply(archive* /*unused*/, void* context, const void** bytes) {
    Reader& self = *static_cast<Reader*>(context);
    try {
      const std::size_t count =
          self.plain() ? self.plain()->read_at(self.position_, self.buffer_) : self.input_.stream->read(self.buffer_);
      self.position_ += count;
      *bytes = self.buffer_.data();
      return static_cast<la_ssize_t>(count);
    } catch (const std::exception& error) {
      self.failure_ = error.what();
      return ARCHIVE_FATAL;
    }
  }

  static la_int64_t skip(archive* /*unused*/, void* context, la_int64_t wanted) {
    Reader& self = *static_cast<Reader*>(context);
    const std::uint64_t count = std::min<std::uint64_t>(wanted, saturating_sub(self.plain_size_, self.position_));
    self.position_ += count;
    return static_cast<la_int64_t>(count);
  }

  OpenInput input_;
  std::uint64_t plain_size_ = input_.plain ? input_.plain->size() : 0;
  std::uint64_t position_ = 0;
  Bytes buffer_ = Bytes(64 << 10);
  std::string failure_;
  std::unique_ptr<archive, decltype(&archive_read_free)> handle_{archive_read_new(), archive_read_free};
};

class MemberStream final : public Stream {
 public:
  MemberStream(const Reader& reader, std::uint64_t size, std::string& damage)
      : reader_(reader), left_(size), damage_(damage) {}

  std::size_t read(ByteSpan out) override {
    // Reading past the end would make libarchive look for the padding.
    out = out.first(std::min<std::uint64_t>(out.size(), left_));
    std::size_t done = 0;
    while (done < out.size() && damage_.empty()) {
      // A call that fails loses what it had read, so each call asks for little.
      const std::size_t wanted = std::min<std::size_t>(out.size() - done, 16 << 10);
      const la_ssize_t count = archive_read_data(reader_.handle(), out.data() + done, wanted);
      if (count < 0) damage_ = reader_.problem();
      if (count <= 0) break;
      done += static_cast<std::size_t>(count);
    }
    left_ -= done;
    return done;
  }

  std::string damage() const override { return damage_; }

 private:
  const Reader& reader_;
  std::uint64_t left_;
  std::string& damage_;
};

std::string name_of(archive_entry* entry) {
  const char* name = archive_entry_pathname(entry);
  if (name == nullptr) name = archive_entry_pathname_utf8(entry);
  return name != nullptr ? name : "?";
}

ArchiveEntry describe_other(archive_entry* entry) {
  using enum ArchiveEntry::Kind;
  if (const char* target = archive_entry_hardlink(entry)) return {hard_link, name_of(entry), target};
  if (const char* target = archive_entry_symlink(entry)) return {symbolic_link, name_of(entry), target};
  return {archive_entry_filetype(entry) == AE_IFDIR ? folder : other, name_of(entry)};
}

ArchiveMember describe_member(archive_entry* entry) {
  ArchiveMember member{.name = name_of(entry)};
  Attributes attributes;
  const char* name = nullptr;
  const void* value = nullptr;
  std::size_t size = 0;
  archive_entry_xattr_reset(entry);
  while (archive_entry_xattr_next(entry, &name, &value, &size) == ARCHIVE_OK) {
    if (size > 0 && size <= 256) attributes[name].assign(static_cast<const char*>(value), size);
  }
  member.facts = systemd_coredump_facts(member.name, attributes);
  if (archive_entry_mtime(entry) > 0) member.facts.file_time = archive_entry_mtime(entry);
  return member;
}

}  // namespace

bool is_tar(std::string_view start) {
  using namespace std::string_view_literals;
  const std::string_view magic = start.substr(std::min<std::size_t>(start.size(), 257));
  return magic.starts_with("ustar\0"sv) || magic.starts_with("ustar  \0"sv);
}

bool is_debian_package(std::string_view start) {
  return start.starts_with("!<arch>\ndebian-binary");
}

std::size_t for_each_member(OpenInput archive, const std::function<void(ArchiveMember&)>& visit,
                            const std::function<void(const ArchiveEntry&)>& visit_other) {
  Reader reader(std::move(archive));
  std::size_t skipped = 0;
  std::uint64_t content_end = UINT64_MAX;
  for (std::size_t count = 0;; ++count) {
    archive_entry* entry = nullptr;
    const int status = archive_read_next_header(reader.handle(), &entry);
    // umoci writes layers that end with their last file's content, without padding.
    if (status == ARCHIVE_EOF || (status == ARCHIVE_FATAL && reader.has_ended_at(content_end))) break;
    // libarchive's warnings here concern the character set of a name.
    if (status != ARCHIVE_OK && status != ARCHIVE_WARN) throw Error(reader.problem());
    if (count == max_members) fail("the archive has more than the limit of {} members", max_members);
    if (archive_entry_filetype(entry) != AE_IFREG || archive_entry_hardlink(entry) != nullptr) {
      if (archive_entry_filetype(entry) != AE_IFDIR) ++skipped;
      if (visit_other) visit_other(describe_other(entry));
      continue;
    }
    ArchiveMember member = describe_member(entry);
    const std::int64_t size = archive_entry_size(entry);
    if (size < 0 || size > max_member_size) fail("its member {} is larger than the limit of 1 TiB", member.name);
    const auto offset = static_cast<std::uint64_t>(archive_filter_bytes(reader.handle(), 0));
    content_end = offset + size;
    const bool sparse = archive_entry_sparse_count(entry) > 0;
    std::string damage;
    member.content = std::make_unique<PeekableStream>(std::make_unique<MemberStream>(reader, size, damage));
    if (reader.plain() && !sparse) {
      member.range = {offset, offset + size};
      member.in_place = part_of(reader.plain(), member.range);
      // libarchive does not mark a file as sparse if it is a single hole.
      if (PeekableStream(stream_over(member.in_place)).start() != member.content->start() && damage.empty())
        member.in_place.reset();
    }
    visit(member);
    if (!damage.empty()) throw Error(damage);
  }
  reader.check_compression();
  return skipped;
}

}  // namespace inquest
