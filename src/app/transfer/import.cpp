#include "app/transfer/import.h"

#include <unistd.h>

#include "app/cases/stored_runtime_frames.h"
#include "app/transfer/import_writer.h"
#include "base/text.h"
#include "base/unicode.h"
#include "codec/record_line.h"
#include "input/inputs.h"
#include "input/line_splitter.h"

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
  explicit Importer(const ImportOptions& options)
      : options_(options),
        intake_(LineIntake::Accepts::everything, options.labels),
        writer_(options.store, read_runtime_frame_files(options.runtime_frame_files), options.jobs > 1) {}

  ImportResult run(Warnings& warnings) {
    const InputList inputs = list_inputs(options_.paths);
    result_ = {.skipped = inputs.skipped, .failed = inputs.failed};
    for (const Input& input : inputs.files) read(input);
    writer_.finish();
    // Moving an empty store gives an empty store.
    if (result_.failed.empty()) writer_.create_store();
    result_.added = writer_.totals().outcome().added;
    result_.duplicates = writer_.totals().outcome().duplicates;
    report(warnings);
    return {std::move(result_), writer_.totals().other_records()};
  }

 private:
  /// Runs a step that reads the input, and records an Error against that input. Errors of the store must not be raised
  /// here, because they end the whole import.
  template <typename Step>
  bool try_reading(const Input& input, const Step& step) {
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
    bool more = try_reading(input, [&] {
      file = File::open(input.path);
      stream = open_stream(file);
      check_kind(stream->start());
      lines.emplace(*stream, max_line_size);
    });
    while (more && try_reading(input, [&] { more = fill_batch(input, *lines, *stream); })) {
      if (!writer_.batch().is_full()) continue;
      writer_.start_writing();
      if (options_.progress && file.is_regular())
        options_.progress(lseek(file.descriptor(), 0, SEEK_CUR) >> 20, file.size() >> 20);
    }
  }

  /// Returns whether there is more to read.
  bool fill_batch(const Input& input, LineSplitter& lines, const Stream& stream) {
    while (!writer_.batch().is_full()) {
      const auto line = lines.next();
      if (!line && !stream.damage().empty()) fail("after line {}: {}", lines.number(), stream.damage());
      if (!line) return false;
      try {
        intake_.add_line(*line, writer_.batch());
      } catch (const Error& error) {
        if (++failed_lines_ <= max_listed_failures)
          result_.failed.push_back({input.path, fmt::format("line {}: {}", lines.number(), error.what())});
      }
    }
    return true;
  }

  void report(Warnings& warnings) const {
    if (failed_lines_ > max_listed_failures) {
      warnings.push_back(fmt::format("{} failed; only the first {} are listed", counted(failed_lines_, "line"),
                                     with_commas(max_listed_failures)));
    }
    intake_.report(writer_.totals().outcome().relabelled, warnings);
    warnings.insert(warnings.end(), writer_.warnings().begin(), writer_.warnings().end());
    if (result_.added + result_.duplicates + writer_.totals().other_records() == 0 && result_.failed.empty())
      warnings.emplace_back("no case was found");
  }

  const ImportOptions& options_;
  LineIntake intake_;
  IngestResult result_;
  std::size_t failed_lines_ = 0;
  ImportWriter writer_;
};

}  // namespace

ImportResult import_lines(const ImportOptions& options, Warnings& warnings) {
  return Importer(options).run(warnings);
}

}  // namespace inquest
