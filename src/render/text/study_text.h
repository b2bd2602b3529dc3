#pragma once

#include <string>
#include <vector>

#include "model/finding.h"
#include "model/records.h"
#include "render/text/terminal_text.h"

namespace inquest {

void write_clusters(TerminalText& out, const std::vector<Cluster>& clusters);

std::string command_to_show(const std::string& case_id, const std::string& store_flag);

/// `store_flag` is added to suggested commands so that they use the same store.
void write_study(TerminalText& out, const Study& study, const ClusterHistories& histories,
                 const std::string& store_flag);

}  // namespace inquest
