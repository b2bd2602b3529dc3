#include "app/symbols.h"

#include "binary/search/symbol_store.h"
#include "input/archive.h"
#include "input/inflating_stream.h"
#include "input/inputs.h"
#include "process/crash_guard.h"

namespace inquest {
namespace {

constexpr int max_nesting = 4;

class SymbolImporter {
 public:
  explicit SymbolImporter(const std::string& store) : store_(store) { result.store = absolute_path(store); }

  void add(const Input& input) {
    const CrashGuard guard(input.path);
    const std::size_t before = handled();
    record_errors(input.path, input.named, [&] { add_content(input.path, open_input(input.path), 0); });
    if (input.named && handled() == before)
      result.failed.push_back({input.path, "it holds no binary or symbol file with a build id"});
  }

  SymbolsResult result;

 private:
  std::size_t handled() const { return result.added.size() + result.duplicates + result.failed.size(); }

  void record_errors(const std::string& path, bool named, const std::function<void()>& action) {
    try {
      action();
    } catch (const Error& error) {
      if (Input{path, named}.is_skipped_for(error)) {
        ++result.skipped;
      } else {
        result.failed.push_back({path, error.what()});
      }
    }
  }

  void add_content(const std::string& path, OpenInput input, int depth) {
    const bool is_package = is_debian_package(input.stream->start());
    if (!is_package && !is_tar(input.stream->start())) {
      const StoredFile stored = add_to_store(store_, *input.stream, path);
      if (stored.is_new) {
        result.added.push_back({path, stored.key, stored.build_id, stored.kind});
      } else {
        ++result.duplicates;
      }
      return;
    }
    if (depth == max_nesting) fail("archives are nested deeper than the limit of {}", max_nesting);
    result.skipped += for_each_member(std::move(input), [&](ArchiveMember& member) {
      if (is_package && !member.name.starts_with("data.tar")) return;
      const std::string inner =
          is_package ? path : fmt::format("{}/{}", path, member.name.substr(member.name.starts_with("./") ? 2 : 0));
      record_errors(inner, false, [&] {
        OpenInput content{std::move(member.content)};
        if (is_compressed(content.stream->start()))
          content.stream = std::make_unique<PeekableStream>(inflating_stream(std::move(content.stream)));
        add_content(inner, std::move(content), depth + 1);
      });
    });
  }

  const std::string& store_;
};

}  // namespace

SymbolsResult add_symbols(const std::vector<std::string>& paths, const std::string& store) {
  if (store.empty()) fail("there is no home folder for the symbol store; set INQUEST_SYMBOL_STORE");
  const InputList inputs = list_inputs(paths);
  SymbolImporter importer(store);
  importer.result.skipped = inputs.skipped;
  importer.result.failed = inputs.failed;
  for (const Input& input : inputs.files) importer.add(input);
  return std::move(importer.result);
}

}  // namespace inquest
