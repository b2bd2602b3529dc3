#pragma once

#include <random>

#include "../scores.h"
#include "../world.h"
#include "model/finding.h"

namespace inquest::simulator {

// A shape is a fleet that is run in one particular way, with one right answer.

struct PlainCase {
  std::string site;
  Time time = 0;
  std::string host;
  Names labels;
  Names modules;
  std::string mechanism = "null-dereference";
  std::string program = "server";
};

/// Where a shape puts what it makes, so that a million cases need not be held at once.
class Output {
 public:
  Output() = default;
  Output(const Output&) = delete;
  Output& operator=(const Output&) = delete;
  virtual ~Output() = default;

  virtual void add(const PlainCase& crash) = 0;
  virtual void report(const std::string& host, const Names& labels, Time time) = 0;

  /// Empty if the shape has no fleet file.
  Fleet fleet;
};

class Random {
 public:
  explicit Random(std::uint64_t seed) : engine_(seed) {}

  double uniform() { return std::uniform_real_distribution<double>()(engine_); }
  std::size_t below(std::size_t count) { return engine_() % count; }
  Time within(Time length) { return static_cast<Time>(below(length)); }
  /// Draws ranks from 0, with a chance that falls as a power of the rank.
  std::function<std::size_t()> ranks(std::size_t count, double power = 1);
  /// Hosts of equal size, in racks of 20, with a region, a CPU model and a kernel.
  std::vector<Host> hosts(std::size_t count);

 private:
  std::mt19937_64 engine_;
};

/// Says whether a study has the right answer. It may add scores of its own.
using Judge = std::function<bool(const Study&, Scores&)>;

struct Shape {
  std::string name;
  Judge (*make)(Random& random, std::size_t cases, Output& output) = nullptr;
  std::size_t cases = 0;
  /// For `--machine`.
  std::string machine;
};

Judge continuous_delivery(Random& random, std::size_t cases, Output& output);
Judge churn(Random& random, std::size_t cases, Output& output);
Judge worse_release(Random& random, std::size_t cases, Output& output);
Judge laptops(Random& random, std::size_t cases, Output& output);
Judge desktops_that_repeat(Random& random, std::size_t cases, Output& output);
Judge pods(Random& random, std::size_t cases, Output& output);
Judge one_busy_host(Random& random, std::size_t cases, Output& output);
Judge scattered_faults(Random& random, std::size_t cases, Output& output);

/// Adds crashes with no cause, in 30 clusters, over two weeks.
void add_background(Random& random, const std::vector<Host>& hosts, std::size_t cases, Output& output);

const ClusterStudy& cluster_at(const Study& study, const std::string& site,
                               const std::string& mechanism = "null-dereference");
/// Whether no cluster whose site begins with "steady" has a finding.
bool clears_the_background(const Study& study);

}  // namespace inquest::simulator
