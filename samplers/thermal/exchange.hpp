#pragma once

#include <memory>
#include <vector>

#include "planted/core/statistics.hpp"
#include "planted/inference/sampler.hpp"
#include "samplers/thermal/stepping_stones.hpp"

namespace planted::thermal {

/// One chain of parallel tempering: a replica on each rung of a ladder, of which the one at β = 1
/// is shown. Even and odd gaps take turns, so a replica keeps its direction until a swap fails.
class Exchange final : public Sampler {
 public:
  /// Energies above `ceiling` stand for a broken constraint.
  Exchange(const Kernel& local, std::size_t variables, std::vector<double> betas, double ceiling,
           Rng rng);

  void set_state(int chain, std::span<const State> state) override;
  void advance(std::uint64_t updates) override;
  StateBlock states() override;
  void energies(std::span<double> out) override;

  /// Tunes the ladder once more and fixes it, since a moving ladder would bias what is kept.
  void begin_keeping() override;

  /// These cover the sweeps since begin_keeping.
  [[nodiscard]] std::span<const double> betas() const { return betas_; }
  [[nodiscard]] double swap_rate(std::size_t gap) const { return swaps_[gap].mean(); }
  [[nodiscard]] std::uint64_t round_trips() const { return round_trips_; }
  [[nodiscard]] const SteppingStones& stones() const { return stones_; }
  [[nodiscard]] bool broke_constraints() const { return broke_constraints_; }

 private:
  enum class Leg : std::uint8_t { Unstarted, Cooling, Heating };

  /// The fewest sweeps from whose swaps the ladder is tuned.
  static constexpr std::uint64_t shortest_round = 32;

  void read_energies();
  void swap_neighbors();
  void count_round_trips();
  void tune();
  void apply_beta(std::size_t rung);

  std::size_t variables_;
  std::size_t batch_size_;
  double ceiling_;
  Rng rng_;
  std::vector<std::unique_ptr<Sampler>> batches_;

  std::vector<double> betas_;
  std::vector<std::size_t> replica_at_;  ///< by rung
  std::vector<double> energy_at_;        ///< by rung
  std::vector<double> energy_of_;        ///< by replica
  std::vector<Leg> leg_of_;              ///< by replica
  std::vector<State> shown_;
  std::size_t first_gap_ = 0;

  std::uint64_t sweeps_in_round_ = 0;
  std::uint64_t round_length_ = shortest_round;
  bool keeping_ = false;
  std::vector<Moments> swaps_;  ///< the probability of a swap, by gap
  std::uint64_t round_trips_ = 0;
  SteppingStones stones_;
  bool broke_constraints_ = false;
};

}  // namespace planted::thermal
