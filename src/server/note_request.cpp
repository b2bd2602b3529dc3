#include "server/note_request.h"

#include <ctime>

#include "server/json_body.h"

namespace inquest {

ClusterNote read_note(const Request& request) {
  constexpr std::size_t max_text_size = 16 << 10;
  const JsonBody body(request, {"text", "author", "status", "build", "assignee"});
  ClusterNote note{.time = std::time(nullptr),
                   .author = body.text("author").value_or(""),
                   .text = body.text("text", max_text_size).value_or(""),
                   .build = body.text("build").value_or(""),
                   .assignee = body.text("assignee")};
  const std::string status = body.text("status").value_or("");
  for (const ClusterStatus known : {ClusterStatus::open, ClusterStatus::fixed, ClusterStatus::ignored}) {
    if (status == status_name(known)) note.status = known;
  }
  if (!status.empty() && !note.status) throw Refusal(400, "status must be 'open', 'fixed' or 'ignored'");
  if (!note.status && !note.assignee && note.text.empty())
    throw Refusal(400, "a note needs a text or a status, or an assignee");
  if (!note.build.empty() && note.status != ClusterStatus::fixed)
    throw Refusal(400, "a build can be given only with the status 'fixed'");
  return note;
}

}  // namespace inquest
