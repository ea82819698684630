#include "planted/inference/state_plane.hpp"

#include "planted/core/random.hpp"
#include "planted/inference/tally.hpp"
#include "tests/support/catch.hpp"
#include "tests/support/kernel_checks.hpp"

namespace planted {
namespace {

struct Outcome {
  std::vector<double> agreements;
  std::vector<double> counts;

  bool operator==(const Outcome&) const = default;
};

/// Aligns and counts the same random records, held in entries of the given type.
template <class Entry>
Outcome run(int lanes, int q, Symmetry symmetry) {
  constexpr std::size_t variables = 5001;
  const std::size_t positions = lanes == 1 ? variables : variables / 8;
  const int chains = std::max(1, lanes - 3);
  Rng rng(1, Stream::Chains);
  Reference reference;
  for (std::size_t k = 0; k < positions; ++k) {
    reference.labels.push_back(rng.below(q));
    reference.weights.push_back(rng.below(max_bit_weight + 1));
  }
  std::vector<Entry> entries(positions * lanes);
  const StateBlock block{entries.data(), 8 * sizeof(Entry), lanes, positions};
  REQUIRE(StatePlane::pays(block, q * (q - 1)) == (sizeof(Entry) == 1));

  Aligner aligner(block, chains, q, symmetry, std::make_shared<const Reference>(reference));
  Tally tally(block, q);
  Outcome outcome{.counts = std::vector<double>(positions * (q - 1))};
  for (int record = 0; record < 40; ++record) {
    for (Entry& entry : entries) entry = rng.below(q);
    aligner.align(block);
    for (int chain = 0; chain < chains; ++chain)
      outcome.agreements.push_back(aligner.agreement(chain));
    tally.add(block, aligner, rng() >> (64 - chains));
  }
  tally.drain(outcome.counts);
  return outcome;
}

TEST_CASE("bytes, which go through packed planes, count as wider entries do") {
  const int lanes = GENERATE(1, 8, 32);
  const int q = GENERATE(2, 3, 9);
  const Symmetry symmetry = GENERATE(Symmetry::None, Symmetry::Permutation);
  CAPTURE(lanes, q, symmetry);
  const Outcome plain = run<State>(lanes, q, symmetry);
  testing::for_each_instruction_set(
      [&] { CHECK((run<std::uint8_t>(lanes, q, symmetry) == plain)); });
}

}  // namespace
}  // namespace planted
