// Learning a block model. The search writes out one partition, which pays for every label; a weak
// signal cannot afford that, although its labels can be inferred. So where message passing is
// cheap, EM sums over the labels, from that partition and from spectral ones with more groups.

#include <algorithm>
#include <cmath>

#include "planted/partition/degree_groups.hpp"
#include "planted/partition/moves.hpp"
#include "planted/study/learning/block_fit.hpp"
#include "planted/study/learning/spectral_groups.hpp"

namespace planted {
namespace {

using partition::Affinities;
using partition::Description;
using partition::Form;

constexpr std::size_t most_learned_groups = 1000;
/// So many eigenvectors take about as long as the search.
constexpr std::size_t most_spectral_groups = 24;
/// From a spectral start, EM needs about this many rounds.
constexpr int spectral_rounds = 25;

std::string name_of(Affinities affinities) {
  constexpr std::array names{"general", "assortative", "uniform"};
  return names.at(static_cast<std::size_t>(affinities));
}

Candidate candidate(Form form, std::size_t groups, double length, bool summed = false) {
  Candidate shown{.length = length, .summed = summed};
  shown.form.set("q", static_cast<std::int64_t>(groups));
  shown.form.set("structure", name_of(form.affinities));
  shown.form.set("degree-corrected", form.degree_corrected);
  return shown;
}

Candidate candidate(const BlockFit& fit) {
  return candidate(fit.form, fit.groups, fit.length, fit.summed);
}

class BlockLearner {
 public:
  BlockLearner(BlockData kind, const Learning& task)
      : task_(task),
        known_(task.known),
        fitter_(kind, task),
        given_(fitter_.given_groups()),
        modes_(fitter_.modes()) {}

  /// With the affinities given, groups have their names already.
  Learned learn_sizes() {
    EmFit fit{known_};
    const bool corrected = known_.has("degree-corrected") && known_.flag("degree-corrected");
    fit.parameters.set("degree-corrected", corrected);
    if (!known_.has("sizes") || (modes_ == 2 && !known_.has("column-sizes")))
      in_time([&] { fitter_.run_em({Affinities::General, corrected}, fit, most_em_rounds); });
    learned_.values = fit.parameters;
    return learned_;
  }

  Learned learn_all() {
    plan_search();
    const auto [best, coarsest, cut_short] =
        partition::shortest_descriptions(fitter_.code(), search_);
    learned_.cut_short = cut_short;
    std::vector<Description> found = best;
    if (given_ <= modes_ || best.empty()) {
      std::erase_if(found, [&](const Description& one) { return one.count == modes_; });
      found.insert(found.begin(), coarsest.begin(), coarsest.end());
    }
    for (Description& one : found) one.length += cost_of_given_sizes(one);
    std::ranges::stable_sort(found, {}, &Description::length);
    choose_among(found);
    in_time([&] {
      fitter_.sum_over_labels(chosen_);
      try_spectral_starts();
      compare_with_one_group();
    });

    learned_.values = chosen_.parameters;
    if (modes_ == 1) learned_.values.set("structure", name_of(chosen_.form.affinities));
    learned_.mode = chosen_.labels;
    std::ranges::stable_sort(others_, {}, &Candidate::length);
    learned_.candidates = {candidate(chosen_)};
    for (const Candidate& other : others_) {
      if (std::ranges::count(learned_.candidates, other.form, &Candidate::form) == 0)
        learned_.candidates.push_back(other);
    }
    return learned_;
  }

 private:
  template <class Work>
  void in_time(Work work) {
    try {
      if (!learned_.cut_short) work();
    } catch (const Interrupted& stop) {
      if (!stop.out_of_time) throw;
      learned_.cut_short = true;
    }
  }

  void plan_search() {
    search_ = {.revealed = task_.evidence, .seed = task_.run.seed, .monitor = task_.run.monitor};
    for (const Affinities affinities :
         {Affinities::General, Affinities::Assortative, Affinities::Uniform}) {
      if (modes_ == 2 && affinities != Affinities::General) continue;
      if (known_.has("structure") && known_.text("structure") != name_of(affinities)) continue;
      for (const bool corrected : {true, false}) {
        if (!known_.has("degree-corrected") || known_.flag("degree-corrected") == corrected)
          search_.forms.push_back({affinities, corrected});
      }
    }
    const std::size_t n = fitter_.network().size();
    if (given_ > n) throw InputError("{} nodes cannot form {} groups", n, given_);
    if (modes_ == 2 && !task_.evidence.empty())
      throw InputError("in two modes, revealed labels need the groups' affinity too");
    const std::size_t allowed = given_ > 0 ? given_ : most_learned_groups;
    std::vector<bool> revealed(allowed);
    for (const Pin& pin : task_.evidence) {
      if (pin.state >= allowed)
        throw InputError("the revealed labels need more than {} groups", allowed);
      revealed[pin.state] = true;
    }
    search_.fewest_groups =
        std::max<std::size_t>(std::max(given_, modes_), std::ranges::count(revealed, true));
    search_.most_groups =
        std::max(search_.fewest_groups, std::min(allowed, most_marginal_entries / n));
  }

  /// The search leaves the sizes free. Given ones cost n times the divergence from those it found.
  [[nodiscard]] double cost_of_given_sizes(const Description& found) const {
    if (!known_.has("sizes")) return 0;
    std::vector<double> counts(given_);
    for (const State label : fitter_.fit_to(found.form, found.groups).labels) ++counts[label];
    double cost = 0;
    for (std::size_t a = 0; a < given_; ++a)
      cost +=
          counts[a] > 0
              ? counts[a] * std::log(counts[a] / found.groups.size() / known_.vector("sizes")[a])
              : 0;
    return cost;
  }

  /// Takes the shortest description that does more than sort coarser groups by their degrees.
  void choose_among(std::span<const Description> found) {
    bool needs_correction = false;
    for (const Description& one : found) {
      Candidate& shown = others_.emplace_back(candidate(one.form, one.count, one.length));
      if (chosen_.groups > 0) continue;
      // Once the best plain groups only sort the degrees, worse ones have no more to say.
      shown.rejected = needs_correction && !one.form.degree_corrected;
      // Its substitutes are corrected forms with fewer groups: one, and the best that is no more
      // general.
      bool first = true;
      for (const Description& other : found) {
        if (shown.rejected || !other.form.degree_corrected || other.count >= one.count ||
            !task_.evidence.empty())
          continue;
        if (other.count > modes_ &&
            (other.form.affinities < one.form.affinities || !std::exchange(first, false)))
          continue;
        in_time([&] { shown.rejected = only_sorts_degrees(fitter_.code(), one, other, search_); });
      }
      // With the number of groups given, a corrected form has to do.
      if (!shown.rejected && given_ > modes_ && !one.form.degree_corrected &&
          !known_.has("degree-corrected") && task_.evidence.empty() &&
          std::ranges::any_of(found.subspan(&one - found.data()),
                              [](const Description& other) { return other.form.degree_corrected; }))
        in_time([&] {
          shown.rejected =
              only_sorts_degrees(fitter_.code(), one, fitter_.one_group(true), search_);
        });
      needs_correction |= shown.rejected && !one.form.degree_corrected;
      if (!shown.rejected) chosen_ = fitter_.fit_to(one.form, one.groups, one.length);
    }
    if (given_ == 0 && chosen_.groups == search_.most_groups)
      learned_.notes.push_back(fmt::format(
          "the search stops at {} groups on so many nodes; there may be more", chosen_.groups));
  }

  void consider(BlockFit fit) {
    if (fit.length == infinity) return;
    // Rejected groups count too, since they show how much the degrees alone can gain in this form.
    const auto is_shorter = [&](const Candidate& other) {
      return given_ == 0 && other.length < fit.length &&
             other.form.flag("degree-corrected") == fit.form.degree_corrected;
    };
    if (fit.length < chosen_.length && std::ranges::none_of(others_, is_shorter))
      std::swap(fit, chosen_);
    others_.push_back(candidate(fit));
  }

  /// Returns the shortest length that these groups lead to, if that is below `rival`.
  double start_from(const partition::Groups& groups, bool corrected, double rival = infinity) {
    double shortest = infinity;
    for (const Form form : search_.forms) {
      if (form.degree_corrected != corrected) continue;
      BlockFit fit = fitter_.fit_to(form, groups);
      const bool sums = fitter_.affordable_rounds(fit.groups) >= spectral_rounds;
      if (!sums) {
        const Description found = refit(fitter_.code(), search_, {form, groups});
        fit = fitter_.fit_to(form, found.groups, found.length);
      }
      if (sums || fit.length < chosen_.length) fitter_.sum_over_labels(fit, rival);
      if (sums) shortest = std::min(shortest, fit.length);
      consider(std::move(fit));
    }
    return shortest;
  }

  /// Only against one plain group, since no other candidate is scored with Bernoulli edges.
  void start_as_dense_from(const partition::Groups& groups) {
    if (chosen_.form.degree_corrected || beats_one_group()) return;
    partition::Search fixed = search_;
    fixed.fewest_groups = fixed.most_groups = fitter_.fit_to({}, groups).groups;
    for (const Form form : search_.forms) {
      if (form.degree_corrected) continue;
      BlockFit fit = fitter_.fit_to(form, refit(fitter_.code(), fixed, {form, groups}).groups);
      fitter_.sum_over_dense_labels(fit);
      consider(std::move(fit));
    }
  }

  /// A spectral start gives both modes equally many groups, and takes the correction from a search
  /// that missed them. So the chosen groups are tried without it, and with the two closest merged.
  void try_simpler_fits() {
    const auto replaces_chosen = [&](Form form, const partition::Groups& groups) {
      const double before = chosen_.length;
      BlockFit fit = fitter_.fit_to(form, groups);
      fitter_.sum_over_labels(fit, before);
      consider(std::move(fit));
      return chosen_.length < before;
    };
    const Form plain{chosen_.form.affinities, false};
    if (chosen_.form != plain && std::ranges::count(search_.forms, plain) > 0)
      replaces_chosen(plain, {chosen_.labels.begin(), chosen_.labels.end()});
    partition::Moves moves(fitter_.network(), {}, Rng(search_.seed, Stream::Method),
                           search_.monitor);
    for (bool gained = given_ == 0; gained;) {
      partition::Partition parts(fitter_.code(), chosen_.form,
                                 {chosen_.labels.begin(), chosen_.labels.end()});
      gained = replaces_chosen(chosen_.form, moves.merge(parts, 1, 1, 1).groups);
    }
  }

  void try_spectral_starts() {
    SpectralCount count{chosen_.groups + (given_ > 0 ? 0 : 1),
                        std::min(most_spectral_groups, fitter_.network().size() / 2), given_};
    // With revealed labels the groups have names, which the eigenvectors do not know.
    if (count.fewest > count.most || given_ == modes_ || !task_.evidence.empty()) return;
    const bool corrected = chosen_.form.degree_corrected;
    const auto first = spectral_groups(fitter_.network(), count, task_.run);
    if (!first) return;
    const double searched = chosen_.length;
    // Near a threshold some eigenvalues stay in the noise, so more groups are tried while that
    // gains.
    for (double length = start_from(*first, corrected), before = infinity;
         given_ == 0 && length < before;) {
      ++count.extra;
      const auto more = spectral_groups(fitter_.network(), count, task_.run);
      before = std::exchange(length, more ? start_from(*more, corrected, length) : infinity);
    }
    if (chosen_.length < searched && chosen_.summed) try_simpler_fits();
    start_as_dense_from(*first);
  }

  [[nodiscard]] bool beats_one_group() const {
    return chosen_.groups > modes_ &&
           chosen_.length < fitter_.one_group(chosen_.form.degree_corrected).length;
  }

  void compare_with_one_group() {
    if (!task_.evidence.empty() || beats_one_group() || given_ == modes_) return;
    if (given_ == 0) {
      learned_.notes.emplace_back(
          "no detectable signal: the network has no more groups than a random one with its "
          "degrees");
      return;
    }
    learned_.notes.emplace_back(
        "no detectable signal: one group describes the network as well, so the labels may be no "
        "better than guesses");
    // Groups that are all alike cost one parameter, by Schwarz's rule. A fit to noise must beat
    // that.
    const bool corrected = chosen_.form.degree_corrected;
    const double alike =
        fitter_.one_group(corrected).length + (std::log1p(fitter_.network().edges().size()) / 2);
    if (chosen_.length < alike) return;
    write_blocks(BlockCounts(fitter_.network(), corrected, chosen_.labels, chosen_.groups)
                     .without_structure(),
                 chosen_.parameters);
    chosen_.length = alike;
    chosen_.summed = true;
  }

  const Learning& task_;
  const Parameters& known_;
  BlockFitter fitter_;
  std::size_t given_;
  std::size_t modes_;
  partition::Search search_;
  BlockFit chosen_;
  std::vector<Candidate> others_;
  Learned learned_;
};

/// The edges that a network lacks, if they are fewer than those that it has.
std::optional<Observation> sparser_complement(BlockData kind, const Observation& data) {
  if (kind == BlockData::Signed) return std::nullopt;
  if (kind == BlockData::Undirected) {
    const Matrix edges = pattern(data.matrix);
    if (4 * edges->pairs() <= edges->size() * (edges->size() - 1)) return std::nullopt;
    return Observation{
        pattern(SymmetricMatrix::dense(edges->size(), [&](Variable i, std::span<float> row) {
          for (std::size_t k = 0; k < row.size(); ++k) row[k] = (*edges)(i, i + k) == 0 ? 1 : 0;
        }))};
  }
  const RectangularMatrix edges(pattern(data.rectangular("edges").bipartite()));
  if (2 * edges.entries() <= edges.rows() * edges.columns()) return std::nullopt;
  const auto fill = [&](Variable i, std::span<float> row) {
    for (Variable j = 0; j < row.size(); ++j) row[j] = edges(i, j) == 0 ? 1 : 0;
  };
  return Observation{
      .arrays = {{"edges", RectangularMatrix::dense(edges.rows(), edges.columns(), fill)}}};
}

/// Poisson edges and message passing both need a sparse network. Without degree correction, the
/// missing edges of a dense one follow a block model too, with n − c_ab for c_ab. Nothing if
/// they need the correction.
std::optional<Learned> learn_from_complement(BlockData kind, const Learning& task,
                                             const Observation& missing) {
  const Learning inverted{missing, task.known, task.pose, task.run, task.evidence};
  Learned learned = BlockLearner(kind, inverted).learn_all();
  if (learned.values.flag("degree-corrected")) return std::nullopt;
  const auto n = static_cast<double>(task.data.sets.front().size);
  NumberRows affinity = learned.values.matrix("affinity");
  for (std::vector<double>& row : affinity) {
    for (double& c : row) c = std::max(0.0, n - c);
  }
  learned.values.set("affinity", std::move(affinity));
  return learned;
}

}  // namespace

Learned learn_blocks(BlockData kind, const Learning& task) {
  if (task.known.has("affinity")) return BlockLearner(kind, task).learn_sizes();
  Parameters known = task.known;
  if (!(known.has("degree-corrected") && known.flag("degree-corrected"))) {
    if (const auto missing = sparser_complement(kind, task.data)) {
      if (auto learned = learn_from_complement(kind, task, *missing)) return std::move(*learned);
      known.set("degree-corrected", true);
    }
  }
  const Learning own{task.data, known, task.pose, task.run, task.evidence};
  return BlockLearner(kind, own).learn_all();
}

}  // namespace planted
