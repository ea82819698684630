#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <vector>

#include "planted/core/monitor.hpp"
#include "planted/plugin/parameters.hpp"
#include "planted/plugin/state_block.hpp"

namespace planted {

class Registry;

/// What a batch of chains looks like at one moment.
struct Snapshot {
  int first_chain = 0;
  std::uint64_t updates = 0;  ///< per chain so far; 0 is the start state
  bool kept = false;          ///< false in what is known to be burn-in
  StateBlock states;
  std::span<const double> energies;  ///< one per chain of the batch
};

/// Sees every recorded state of a run, such as a trace does.
class Observer {
 public:
  virtual ~Observer() = default;

  /// Called before the first snapshot of a run. `records` per chain are expected; 0 if unknown.
  virtual void begin(int chains, std::uint64_t records) = 0;

  /// Called in order for each batch, and from several threads for different batches.
  virtual void observe(const Snapshot& snapshot) = 0;
};

inline constexpr int default_chains = 8;

/// How to run a method. Estimators ignore what concerns only chains.
struct Options {
  Parameters method;  ///< the method's own options, checked against its table
  std::uint64_t seed = 0;
  std::optional<int> chains;
  int usual_chains = default_chains;  ///< if `chains` is not given

  /// Kept and discarded length per chain, in sweeps of n updates or in single updates. With no
  /// kept length, a sampler runs until its answer can be trusted.
  std::optional<std::uint64_t> sweeps;
  std::optional<std::uint64_t> burn_in;
  std::optional<std::uint64_t> steps;
  std::optional<std::uint64_t> burn_in_steps;

  /// The cap on updates over all chains when a sampler decides where to stop.
  std::optional<std::uint64_t> max_updates;

  /// Scales the work that a method allows itself before it gives up, when it is one of many.
  double effort = 1;

  /// Chain c starts from starts[c mod size]. No starts, or an empty one, mean a random state.
  std::vector<Labels> starts;

  bool edge_agreement = false;   ///< asks an estimator for Result::edge_agreement
  bool partial_on_stop = false;  ///< an interrupted sampler returns what it has, if anything
  std::vector<Observer*> observers;
  Monitor monitor;
  const Registry* registry = nullptr;  ///< for methods that call other methods
};

}  // namespace planted
