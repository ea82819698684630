#include "planted/estimators/selection/domains.hpp"

#include <Eigen/Core>
#include <algorithm>
#include <array>

#include "planted/core/parallel.hpp"
#include "planted/graph/search.hpp"
#include "planted/graph/strengths.hpp"

namespace planted::selection {

double distance(std::span<const double> one, std::span<const double> other) {
  double largest = 0;
  for (std::size_t a = 0; a < one.size(); ++a)
    largest = std::max(largest, std::abs(one[a] - other[a]));
  return largest;
}

// Noise that diffuses along the couplings evens out within a well-connected part long before it
// does between parts. Its sign is then a coin for each part.
std::vector<Domain> random_halves(const FactorGraph& graph, Rng rng, const Monitor& monitor) {
  // Two parts stay together in all halves with a probability of at most 2^−8.
  using Noise = Eigen::Array<float, 8, 1>;
  // On a random graph of degree 4, each step damps all but the mean by 0.89 or more. That makes
  // 10^−4 in all, below the mean of a million random values. A dense graph needs far fewer.
  const int steps = graph.structure().dense ? 8 : 80;
  constexpr float kept = 0.15;
  constexpr std::size_t ahead = 6;  // rows whose neighbours are being fetched

  const CouplingStrengths strength(graph);
  Buffer<Noise> noise(graph.size());
  for (Noise& own : noise) rng.fill_normal({own.data(), Noise::SizeAtCompileTime}, 1);
  Buffer<Noise> next = noise;
  const auto diffuse = [&](std::size_t begin, std::size_t end) {
    for (Variable i = begin; i < end; ++i) {
      if (i + ahead < end && !graph.structure().dense) {
        const SymmetricMatrix::Rows& rows = graph.couplings()->rows();
        for (std::size_t k = rows.offsets[i + ahead]; k < rows.offsets[i + ahead + 1]; ++k)
          __builtin_prefetch(&noise[rows.columns[k]]);
      }
      Noise sum = Noise::Zero();
      float total = 0;
      graph.for_each_neighbor(i, [&](const Edge& edge) {
        const auto weight = static_cast<float>(strength(edge));
        sum += weight * noise[edge.to];
        total += weight;
      });
      next[i] = total > 0 ? Noise((kept * noise[i]) + ((1 - kept) / total * sum)) : Noise::Zero();
    }
  };
  for (int step = 0; step < steps; ++step, noise.swap(next)) {
    monitor.throw_if_stopped();
    parallel_ranges(graph.size(), 1024, diffuse);
  }

  Noise mean = Noise::Zero();
  for (const Noise& own : noise) mean += own / graph.size();
  std::vector<Domain> halves(Noise::SizeAtCompileTime);
  for (Variable i = 0; i < graph.size(); ++i) {
    for (std::size_t k = 0; k < halves.size(); ++k) {
      if (noise[i][k] > mean[k]) halves[k].push_back(i);
    }
  }
  return halves;
}

std::vector<Domain> weakly_joined(const FactorGraph& graph, const std::vector<Domain>& halves) {
  // The best cut through a random graph of degree 3 takes a tenth of the couplings.
  constexpr double weak_share = 0.05;
  const CouplingStrengths strength(graph);
  std::vector<Domain> parts;
  for (const Domain& half : halves) {
    std::vector<bool> inside(graph.size());
    for (const Variable i : half) inside[i] = true;
    std::array<double, 3> by_ends_inside{};
    graph.for_each_edge([&](const Edge& edge) {
      by_ends_inside[inside[edge.from] + inside[edge.to]] += strength(edge);
    });
    if (by_ends_inside[1] >= weak_share * 2 * std::min(by_ends_inside[0], by_ends_inside[2]))
      continue;
    std::array<Domain, 2> sides;
    for (Variable i = 0; i < graph.size(); ++i) sides[inside[i] ? 1 : 0].push_back(i);
    for (Domain& side : sides) {
      const auto is_it = [&](const Domain& part) { return nearly_equal(part, side); };
      if (std::ranges::none_of(parts, is_it)) parts.push_back(std::move(side));
    }
  }
  return parts;
}

std::vector<Domain> differing_domains(const FactorGraph& graph, const Marginals& one,
                                      const Marginals& other) {
  // Changes fade with the distance from their domain, and must not bridge to the next one.
  BreadthFirst search(graph, false);
  for (Variable i = 0; i < graph.size(); ++i)
    search.set_open(i, distance(one[i], other[i]) > 5 * same_marginal);
  std::vector<Domain> domains = search.connected_sets();
  for (Domain& domain : domains) std::ranges::sort(domain);
  std::ranges::stable_sort(domains, std::greater(), &Domain::size);
  return domains;
}

bool nearly_equal(const Domain& one, const Domain& other) {
  Domain shared;
  std::ranges::set_intersection(one, other, std::back_inserter(shared));
  return 10 * shared.size() >= 9 * std::max(one.size(), other.size());
}

}  // namespace planted::selection
