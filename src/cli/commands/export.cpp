#include "app/transfer/export.h"

#include <filesystem>

#include "base/output_file.h"
#include "base/text.h"
#include "cli/selection_flags.h"
#include "store/id_lookup.h"

namespace inquest {
namespace {

void write_counts(TerminalText& page, const ExportCounts& counts) {
  const std::string others = counts.other_records > 0 ? " and " + counted(counts.other_records, "other record") : "";
  page.line(fmt::format("{}{} exported.", counted(counts.cases, "case"), others));
}

void write_counts(JsonWriter& json, const ExportCounts& counts) {
  json.key("exported").integer(counts.cases);
  json.key("other_records").integer(counts.other_records);
}

class Export final : public Command {
 public:
  Export() {
    name = "export";
    summary = "Write the stored cases as JSON Lines, with nothing lost, or as CSV";
    examples = {"inquest export -o all.jsonl", "inquest export --since 2026-03-01 --label region=west -o west.csv"};
    options = {{"-o,--output", &output_, "FILE", "Where to write (default: standard output)"},
               {"--format", &format_, "jsonl|csv", "The default is csv for a file named *.csv, else jsonl"},
               {"--cases-only", &cases_only_, "", "Omit host reports, notes, old cluster ids and runtime frames"},
               {"--cluster", &cluster_, "ID", "Only this cluster's cases"}};
    selection_.add_to(options);
  }

  ExitStatus run(Console& console) override {
    if (format_.empty()) format_ = to_lower(output_).ends_with(".csv") ? "csv" : "jsonl";
    if (format_ != "csv" && format_ != "jsonl") fail("--format must be jsonl or csv");
    const bool one_object = console.json && output_ == "-";
    if (one_object && format_ == "csv") fail("CSV and --json cannot share standard output; give -o FILE");
    if (std::error_code absent; std::filesystem::equivalent(output_, console.store, absent))
      fail("{}: it is the store itself; name another file", output_);
    CaseQuery query{.selection = selection_.selection()};
    const std::unique_ptr<Store> store = open_store(console.store, StoreAccess::read);
    query.cluster = whole_cluster_id(*store, cluster_);

    OutputFile out(output_);
    if (one_object) return print_one_object(*store, query, out, console);
    const ExportCounts counts = write(*store, query, console.warnings, [&](std::string_view line) {
      out.write(line);
      out.write("\n");
    });
    out.finish();
    console.print([&](auto& report) {
      if (output_ != "-") write_counts(report, counts);
    });
    return exit_done;
  }

 private:
  ExportCounts write(Store& store, const CaseQuery& query, Warnings& warnings, const LineSink& sink) const {
    if (format_ == "csv") return export_csv(store, query, sink);
    return export_lines(store, query, !cases_only_ && query.cluster.empty() && query.selection.labels.empty(), sink,
                        warnings);
  }

  /// Streamed, since a store can be larger than memory.
  ExitStatus print_one_object(Store& store, const CaseQuery& query, OutputFile& out, Console& console) const {
    console.json = false;
    out.write(R"({"cases":[)");
    std::string_view separator;
    std::string error;
    ExportCounts counts;
    try {
      counts = write(store, query, console.warnings, [&](std::string_view line) {
        out.write(std::exchange(separator, ","));
        out.write(line);
      });
    } catch (const Error& failure) {
      error = failure.what();
    }
    JsonWriter rest;
    rest.object([&] {
      if (error.empty()) write_counts(rest, counts);
      rest.key("warnings").strings(console.warnings);
      if (!error.empty()) rest.key("error").string(error);
    });
    out.write("]," + rest.output().substr(1) + "\n");
    out.finish();
    console.print_text({}, error);
    return error.empty() ? exit_done : exit_failed;
  }

  std::string output_ = "-";
  std::string format_;
  std::string cluster_;
  bool cases_only_ = false;
  SelectionFlags selection_;
};

}  // namespace

std::unique_ptr<Command> export_command() {
  return std::make_unique<Export>();
}

}  // namespace inquest
