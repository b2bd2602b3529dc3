#include "app/cases/dump_input.h"

#include "input/apport.h"
#include "input/unpack.h"

namespace inquest {

Snapshot read_wrapped_dump(OpenInput input) {
  if (is_apport_report(input.stream->start())) throw WrongKind("it is an apport report that holds no core dump");
  const std::shared_ptr<WrapperFacts> facts = input.facts;
  Snapshot snapshot;
  try {
    snapshot = read_dump(std::move(input));
  } catch (const Error& error) {
    if (facts->damage.empty()) throw;
    fail("{} ({})", error.what(), facts->damage);
  }
  Process& process = snapshot.process;
  process.labels.insert(facts->labels.begin(), facts->labels.end());
  if (!process.time) process.time = facts->time;
  if (!facts->damage.empty()) process.warnings.push_back(facts->damage + ", so the dump may be wrong or incomplete");
  facts->is_truncated = snapshot.is_truncated;
  return snapshot;
}

OpenInput open_one_input(std::string& path) {
  UnpackedInputs inputs = unpack_in_this_process({path});
  if (inputs.files.size() == 1 && inputs.files.front().named) {
    path = inputs.files.front().path;
    return inputs.files.front().open();
  }
  std::erase_if(inputs.files,
                [](const UnpackedInput& member) { return !looks_like_dump(member.open().stream->start()); });
  if (inputs.files.empty())
    throw Error(inputs.failed.empty() ? "the archive holds no dump" : inputs.failed.front().error);
  if (inputs.files.size() > 1)
    fail("the archive holds {} dumps; name one, as in {}, or use `inquest ingest`", inputs.files.size(),
         inputs.files.front().path);
  path = inputs.files.front().path;
  OpenInput input = inputs.files.front().open();
  if (!inputs.failed.empty()) input.facts->damage = inputs.failed.front().error;
  return input;
}

}  // namespace inquest
