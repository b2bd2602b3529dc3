#pragma once

#include <cstdint>
#include <functional>
#include <map>
#include <optional>
#include <random>
#include <string>
#include <vector>

#include "model/fleet.h"
#include "model/population.h"

namespace inquest::simulator {

constexpr Time hour = 3600;
constexpr Time day = 24 * hour;
/// 2026-03-01.
constexpr Time first_day = 1'772'323'200;

using Names = std::map<std::string, std::string>;

struct Host {
  std::string name;
  double size = 1;
  std::size_t region = 0;
  Names labels;
  /// Versions by name, apart from the program.
  Names modules;
  std::string program = "server";
  /// When it moves from build 1 to build 2.
  std::optional<Time> upgraded;

  bool runs_new_build(Time time) const { return upgraded && time >= *upgraded; }
};

/// How a crash looks.
struct Look {
  std::uint8_t caller = 0;
  std::uint8_t stack_alignment = 0;
  bool has_handler = false;
};

struct Crash {
  Index bug = 0;
  Index host = 0;
  Time time = 0;
  Look look;
  std::uint8_t workload = 0;
  /// False for the repeats in a loop.
  bool begins_episode = true;
};

/// A feature that multiplies a bug's rate.
struct Effect {
  Feature feature;
  double ratio = 1;
};

struct Bug {
  std::string mechanism = "null-dereference";
  std::string site;
  /// Its true cause: nothing, one feature, or a pair.
  std::vector<Feature> cause;
  /// Or several causes that each raise its rate.
  std::vector<Effect> effects;
  /// Its rate on a host at a time, from 0 to 1, relative to the host's size.
  std::function<double(const Host&, Time)> risk;
  /// Changes a crash's randomly drawn look.
  std::function<void(Look&)> mark;
  std::optional<Time> onset;
  std::optional<Time> end;
  bool is_daily = false;
};

/// A simulated fleet and its crashes. The same seed gives the same world.
class World {
 public:
  World(std::uint64_t seed, std::size_t host_count, std::size_t libraries, Time length);

  std::vector<Host> hosts;
  std::vector<Bug> bugs;
  std::vector<Crash> crashes;
  /// The host that should be named as a suspect, if any.
  std::string bad_host;
  Time until;
  /// The shape of the gamma distribution by which a bug favours some hosts. Smaller is more uneven.
  double noise_shape = 2;
  double loop_chance = 0.02;

  double uniform(double low = 0, double high = 1) { return std::uniform_real_distribution(low, high)(random_); }
  std::size_t below(std::size_t count) { return random_() % count; }
  Time time_between(Time from, Time to) { return from + static_cast<Time>(below(to - from)); }

  /// Applies `change` to hosts that have this share of all hours, with a bias to some regions.
  void on_share(double share, const std::function<void(Host&)>& change);
  /// Adds a bug with this many episodes.
  void add(Bug bug, std::size_t episodes);
  /// Adds `episodes` in clusters whose sizes fall as 1/rank, on the hosts that run `program`.
  void add_background(std::size_t clusters, std::size_t episodes, const std::string& program = "server");

 private:
  std::vector<double> uneven_weights(std::size_t count);
  void deal(const std::function<void(Host&, std::size_t)>& give, std::size_t values);

  std::mt19937_64 random_;
};

Fleet fleet_of(const World& world);
Population population_of(const World& world);
/// As `inquest import` and `--fleet` read them, to standard output.
void print_cases(const World& world);
void print_fleet(const World& world);

}  // namespace inquest::simulator
