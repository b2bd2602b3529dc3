#include "app/transfer/import.h"

#include <unistd.h>

#include "app/transfer/import_writer.h"
#include "base/text.h"
#include "codec/record_line.h"
#include "input/inputs.h"
#include "input/line_splitter.h"
#include "store/entries.h"

namespace inquest {
namespace {

constexpr std::size_t max_listed_failures = 1000;

/// Refuses a file whose start shows that none of its lines could be read.
void check_kind(std::string_view start) {
  const std::string text = decode_text(start);
  const std::string_view content = trim(text);
  if (content.starts_with("\177ELF") || content.starts_with("MDMP"))
    throw WrongKind("it is not JSON Lines; `inquest ingest` reads dumps");
  if (content.starts_with('[') && contains(content, "{") && trim(content.substr(1)).starts_with('{'))
    throw WrongKind("it is one JSON array; give one case a line, as `jq -c '.[]'` does");
  if (content.starts_with('{') && trim(content.substr(0, content.find('\n'))) == "{" && content.size() > 1)
    throw WrongKind("its JSON is spread over several lines; give one case a line, as `jq -c .` does");
  if (!content.empty() && !content.starts_with('{') && !contains(content, "\n{"))
    throw WrongKind("it is not JSON Lines: give one JSON object a line");
}

class Importer {
 public:
  explicit Importer(const ImportOptions& options) : options_(options), writer_(options.store, options.jobs > 1) {}

  ImportResult run(Warnings& warnings) {
    const InputList inputs = list_inputs(options_.paths);
    result_ = {.skipped = inputs.skipped, .failed = inputs.failed};
    for (const Input& input : inputs.files) read(input);
    writer_.finish();
    // Moving an empty store gives an empty store.
    if (result_.failed.empty()) writer_.create_store();
    result_.added = writer_.outcome().added;
    result_.duplicates = writer_.outcome().duplicates;
    report(warnings);
    return {std::move(result_), writer_.other_records()};
  }

 private:
  /// Runs a step whose failure is the input's. A failure of the store ends the whole import instead.
  template <typename Step>
  bool reading(const Input& input, const Step& step) {
    try {
      step();
      return true;
    } catch (const Error& error) {
      if (input.is_skipped_for(error)) {
        ++result_.skipped;
      } else {
        result_.failed.push_back({input.path, error.what()});
      }
      return false;
    }
  }

  void read(const Input& input) {
    File file;
    std::unique_ptr<PeekableStream> stream;
    std::optional<LineSplitter> lines;
    bool more = reading(input, [&] {
      file = File::open(input.path);
      stream = open_stream(file);
      check_kind(stream->start());
      lines.emplace(*stream, max_line_size);
    });
    while (more && reading(input, [&] { more = fill_batch(input, *lines, *stream); })) {
      if (!writer_.is_full()) continue;
      writer_.hand_over();
      if (options_.progress && file.is_regular())
        options_.progress(lseek(file.descriptor(), 0, SEEK_CUR) >> 20, file.size() >> 20);
    }
  }

  /// Returns whether there is more to read.
  bool fill_batch(const Input& input, LineSplitter& lines, const Stream& stream) {
    while (!writer_.is_full()) {
      const auto line = lines.next();
      if (!line && !stream.damage().empty()) fail("after line {}: {}", lines.number(), stream.damage());
      if (!line) return false;
      if (trim(*line).empty()) continue;
      try {
        add_line(*line);
      } catch (const Error& error) {
        if (++failed_lines_ <= max_listed_failures)
          result_.failed.push_back({input.path, fmt::format("line {}: {}", lines.number(), error.what())});
      }
    }
    return true;
  }

  /// Adds all that the line holds, or else nothing.
  void add_line(std::string_view line) {
    // Files that were joined each bring their byte-order mark.
    constexpr std::string_view mark = "\xef\xbb\xbf";
    Record record = parser_.parse(line.substr(line.starts_with(mark) ? mark.size() : 0));
    if (const auto* other = std::get_if<SideRecord>(&record)) check_storable(*other, checker_);
    for (const SideRecord& carried : parser_.carried_records()) check_storable(carried, checker_);
    if (auto* incoming = std::get_if<Case>(&record)) merge_circumstances(incoming->circumstances, options_.labels);
    writer_.add(std::move(record), parser_.last_weight());
    for (const SideRecord& carried : parser_.carried_records()) writer_.add(carried, sizeof carried);
  }

  void report(Warnings& warnings) const {
    if (failed_lines_ > max_listed_failures) {
      warnings.push_back(fmt::format("{} failed; only the first {} are listed", counted(failed_lines_, "line"),
                                     with_commas(max_listed_failures)));
    }
    if (const auto& ignored = parser_.ignored_fields(); !ignored.empty()) {
      warnings.push_back(fmt::format(
          "these fields mean nothing to inquest and were not stored: {}; put them under `labels` to keep them",
          list_in_words({ignored.begin(), ignored.end()})));
    }
    if (writer_.outcome().relabelled > 0) {
      warnings.push_back(fmt::format("{} gave a stored label a new value, which replaced the old",
                                     counted(writer_.outcome().relabelled, "duplicate")));
    }
    if (result_.added + result_.duplicates + writer_.other_records() == 0 && result_.failed.empty())
      warnings.emplace_back("no case was found");
  }

  const ImportOptions& options_;
  LineParser parser_;
  LineParser checker_;
  IngestResult result_;
  std::size_t failed_lines_ = 0;
  ImportWriter writer_;
};

}  // namespace

ImportResult import_lines(const ImportOptions& options, Warnings& warnings) {
  return Importer(options).run(warnings);
}

}  // namespace inquest
