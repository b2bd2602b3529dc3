#include <array>

#include <cmath>
#include "base/text.h"
#include "render/json/locate_json.h"
#include "render/json/results_json.h"

namespace inquest {
namespace {

std::optional<std::int64_t> number(std::optional<std::size_t> value) {
  return value ? std::optional(static_cast<std::int64_t>(*value)) : std::nullopt;
}

std::optional<std::int64_t> unless_zero(std::size_t value) {
  return value != 0 ? number(value) : std::nullopt;
}

void write_place(JsonWriter& json, const SourcePlace& place, const std::string& prefix = {}) {
  json.key(prefix + "source_file").text(place.file);
  json.key(prefix + "line").integer(unless_zero(place.line));
}

void write_chain(JsonWriter& json, const std::vector<SourcePlace>& chain, const std::string& prefix) {
  write_place(json, chain.empty() ? SourcePlace() : chain.front(), prefix);
  json.key(prefix + "inline_chain").objects(chain, [&](const SourcePlace& place) {
    json.key("function").text(place.function);
    write_place(json, place);
  });
}

void write_callers(JsonWriter& json, const Caller& callee);

void write_caller(JsonWriter& json, const Caller& caller) {
  json.key("function").text(caller.place.function);
  json.key("file").string(caller.file);
  json.key("address").address(caller.address);
  write_place(json, caller.place);
  json.key("how").string(caller.how);
  json.key("via").text(caller.via);
  json.key("sites").integer(number(caller.sites));
  json.key("repeated").boolean(caller.repeated);
  write_callers(json, caller);
}

void write_callers(JsonWriter& json, const Caller& callee) {
  json.key("unseen_callers").strings(callee.unseen);
  json.key("callers_cut").boolean(callee.cut);
  json.key("callers").objects(callee.callers, [&](const Caller& caller) { write_caller(json, caller); });
  json.key("candidate_callers").objects(callee.candidates, [&](const Caller& candidate) {
    json.key("evidence").string(candidate.evidence);
    write_caller(json, candidate);
  });
  json.key("candidates_left_out").integer(number(callee.candidates_left_out));
}

void write_similar(JsonWriter& json, const SimilarRoutine& similar) {
  json.key("function").text(similar.function);
  json.key("symbol").text(similar.symbol);
  json.key("file").string(similar.file);
  json.key("address").address(similar.address);
  write_chain(json, similar.source, "");
  json.key("score").real(std::round(similar.score * 1000) / 1000);
  json.key("comparison").objects(similar.comparison, [&](const ComparedInstruction& row) {
    json.key("pasted").string(row.pasted);
    json.key("faulting").boolean(row.faulting);
    json.key("text").text(row.text);
    json.key("offset").integer(row.offset);
    write_place(json, row.place);
  });
}

void write_match(JsonWriter& json, const Match& match) {
  json.key("file").string(match.file);
  json.key("address").address(match.address);
  json.key("function").text(match.function);
  json.key("symbol").text(match.symbol);
  json.key("aliases").strings(match.aliases);
  json.key("offset").integer(match.offset);
  write_chain(json, match.source, "");
  json.key("fault_offset").integer(match.fault_offset);
  json.key("fault_address").address(match.fault_address);
  write_chain(json, match.fault_source, "fault_");
  json.key("bytes_compared").integer(number(match.compared));
  json.key("bytes_equal").integer(number(match.equal));
  json.key("contradicts_symbol").boolean(match.contradicts_symbol);
  json.key("misaligned").boolean(match.misaligned);
  json.key("build_unproven").boolean(match.is_build_unproven);
  json.key("notes").strings(match.notes);
  json.key("listing").objects(match.listing, [&](const ListingLine& line) {
    json.key("offset").integer(line.offset);
    json.key("bytes").string(hex_bytes(line.bytes));
    json.key("text").string(line.text);
    write_place(json, line.place);
    json.key("source_text").text(line.source_text);
    json.key("matched").boolean(line.matched);
    json.key("faulting").boolean(line.faulting);
  });
}

void write_run(JsonWriter& json, const Snippet& run) {
  std::string bytes = hex_bytes(run.bytes);
  for (std::size_t i = 0; i < run.known.size(); ++i) {
    if (!run.known[i]) bytes.replace(2 * i, 2, "??");
  }
  json.key("address").address(run.address);
  json.key("bytes").text(bytes);
  json.key("marked_byte").integer(number(run.marked));
  json.key("symbol").text(run.symbol);
  json.key("module").text(run.place ? run.place->module : "");
  json.key("instructions").objects(run.instructions, [&](const PastedInstruction& instruction) {
    json.key("text").string(instruction.text);
    json.key("length").integer(unless_zero(instruction.length));
  });
}

}  // namespace

void write_result(JsonWriter& json, const LocateResult& result) {
  constexpr std::array<std::string_view, 5> tiers = {"exact", "masked", "clipped", "text", "address"};
  json.key("runs").objects(result.runs, [&](const Snippet& run) { write_run(json, run); });
  json.key("searched_run").integer(number(result.searched_run + 1));
  json.key("tier").text(result.matches.empty() ? "" : tiers.at(static_cast<std::size_t>(result.tier)));
  json.key("match_count").integer(number(result.match_count));
  json.key("matches").objects(result.matches, [&](const Match& match) {
    write_match(json, match);
    json.key("exact").boolean(result.tier == MatchTier::exact);
    json.key("callers_searched").boolean(match.callers.has_value());
    write_callers(json, match.callers.value_or(Caller()));
  });
  json.key("narrowing").objects(result.narrowing, [&](const NarrowingStep& step) {
    json.key("instruction").string(step.instruction);
    json.key("candidates").integer(number(step.candidates));
  });
  json.key("bytes_to_narrow").integer(number(result.bytes_to_narrow));
  json.key("nearest_miss");
  if (result.nearest_miss) {
    json.object([&] { write_match(json, *result.nearest_miss); });
  } else {
    json.null();
  }
  json.key("similar").objects(result.similar, [&](const SimilarRoutine& similar) { write_similar(json, similar); });
  json.key("searched").integer(number(result.files_searched));
  json.key("skipped").integer(number(result.skipped));
  write_failures(json, result.failed);
}

}  // namespace inquest
