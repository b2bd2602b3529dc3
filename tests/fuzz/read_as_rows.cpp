#include "app/cases/analyser.h"
#include "app/study/fleet_file.h"
#include "app/transfer/import.h"
#include "base/base64.h"
#include "base/compression.h"
#include "base/output_file.h"
#include "base/text.h"
#include "base/time.h"
#include "codec/record_line.h"
#include "input/line_splitter.h"
#include "targets.h"

namespace inquest::fuzz {
namespace {

/// Mutations would not survive compression and base64, so a field's plain bytes may come in a file named after it.
void add_encoded_fields(const Files& files) {
  std::string line = "{";
  for (std::size_t i = 1; i < files.size(); ++i) {
    line += fmt::format(R"("{}":"{}",)", base_name(files[i]),
                        to_base64(compress(as_bytes(read_file(files[i], max_line_size)))));
  }
  write_file(files[0], line + read_file(files[0], max_line_size));
}

std::string line_of(const Record& record) {
  return std::visit([](const auto& content) { return format_line(content); }, record);
}

void check_record(const Record& record, LineParser& parser) {
  const std::string exported = line_of(record);
  try {
    require(line_of(parser.parse(exported)) == exported, "export and then import changes nothing");
  } catch (const Error& error) {
    require(false, fmt::format("what was exported can be imported ({})", error.what()));
  }
  const Case* stored = std::get_if<Case>(&record);
  if (stored == nullptr) return;
  render_case(*stored);
  static Analyser analyser({});
  if (stored->observed.process.architecture != nullptr) analyser.analyse_stored(*stored);
}

}  // namespace

void read_as_table(const Files& files) {
  std::vector<std::string> warnings;
  for (const FleetEntry& entry : read_fleet(files[0], warnings)) {
    for (const auto& time : {entry.from, entry.until}) {
      if (time > 0) require(parse_time(format_time(*time)) == *time, "a time reads back as it was written");
    }
  }
}

void read_as_records(const Files& files) {
  if (files.size() > 1) add_encoded_fields(files);
  const File file = File::open(files[0]);
  // Making a database takes longer than all the rest, so only some inputs are stored.
  if (file.size() % 16 == 0) {
    Warnings warnings;
    try {
      import_lines({.paths = {files[0]}, .store = files[0] + ".db"}, warnings);
    } catch (const Error& error) {
      require(false, fmt::format("a bad line costs only itself ({})", error.what()));
    }
  }
  const auto stream = open_stream(file);
  LineSplitter lines(*stream, max_line_size);
  LineParser parser;
  while (const auto line = lines.next()) check_record(parser.parse(*line), parser);
}

}  // namespace inquest::fuzz
