#pragma once

#include <optional>
#include <string>

#include "model/fleet.h"
#include "model/results.h"
#include "study/exposure/denominators.h"

namespace inquest {

/// Makes each case's host the value of its label `key`, which is then no longer a feature, and counts the episodes
/// again. A case without that label keeps its host. The fleet's periods, if given, move in the same way.
void move_to_machines(Population& population, Denominators* fleet, const std::string& key, Warnings& warnings);
/// The same for a fleet that has not been joined to the cases.
void move_to_machines(Fleet& fleet, const std::string& key);

/// Whether most cases are on hosts that the fleet lists.
bool lists_the_hosts(const Fleet& fleet, const Population& population);

/// Suggests `--machine` if hosts seem to be short-lived, and a label seems to name the machines that they ran on.
void suggest_machine_label(const Population& population, Warnings& warnings);

}  // namespace inquest
