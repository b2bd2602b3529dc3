#include "collect/analyse_upload.h"

#include <algorithm>
#include <ctime>

#include "app/labels/labelling.h"
#include "base/unicode.h"
#include "collect/child.h"
#include "collect/fallback_case.h"
#include "input/form_data.h"
#include "net/url.h"

namespace inquest {
namespace {

constexpr std::size_t max_label_size = 1024;

/// The clients have two spellings of these, and `guid` identifies the installation.
void add_client_labels(const Labels& given, Case& crash) {
  Labels labels;
  for (const auto& [name, value] : given) {
    const std::string key = name == "prod" ? "product" : name == "ver" ? "version" : name;
    if (key.size() + value.size() <= max_label_size) {
      labels[to_valid_utf8(key)] = to_valid_utf8(value);
    } else {
      crash.derived.warnings.push_back(
          fmt::format("the field {} is longer than the limit of {} bytes, and was left out",
                      to_valid_utf8(key.substr(0, 64)), max_label_size));
    }
  }
  add_labels(labels, crash.circumstances);
  if (labels.contains("guid")) crash.circumstances.labels.try_emplace("host", labels["guid"]);
}

std::string_view dump_in_form(const std::vector<FormField>& fields) {
  const auto minidump = std::ranges::find(fields, "upload_file_minidump", &FormField::name);
  if (minidump != fields.end()) return minidump->content;
  if (std::ranges::count_if(fields, &FormField::is_file) != 1)
    fail("the form must have one file, or a field named upload_file_minidump");
  return std::ranges::find_if(fields, &FormField::is_file)->content;
}

}  // namespace

SerializedCase analyse_upload(const UploadedDump& upload, const AnalysisOptions& analysis) {
  Labels labels = upload.labels;
  std::string_view dump = upload.body;
  if (is_form(upload.content_type)) {
    const std::vector<FormField> fields = read_form(upload.content_type, upload.body);
    dump = dump_in_form(fields);
    for (const FormField& field : fields) {
      if (!field.is_file && field.content.data() != dump.data())
        labels.try_emplace(percent_decoded(field.name), field.content);
    }
  }
  Analyser analyser = as_setup([&] { return Analyser(analysis); });
  Case crash = analyser.analyse_dump(open_input(memory_source(as_bytes(dump)), {.file_time = std::time(nullptr)}), "-");
  crash.circumstances.path.clear();
  add_client_labels(labels, crash);
  return serialize_case(std::move(crash));
}

}  // namespace inquest
