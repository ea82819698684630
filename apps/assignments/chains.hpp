#pragma once

// What the answers about Markov chains have in common.

#include "apps/assignments/sheet.hpp"

namespace planted::assignments {

/// Random-site Metropolis, as both assignments define it.
inline constexpr const char* metropolis = "metropolis";

/// One chain's record against time, in units of `updates_per_unit`, thinned for the page.
Series trace_series(const ChainTrace& chain, const std::vector<double>& values,
                    double updates_per_unit, std::string label, int color);

std::vector<double> unsigned_overlaps(const ChainTrace& chain);

/// The mean of the curves with its standard error, against `unit` × sweeps.
Series mean_series(const std::vector<double>& sweeps, const StartCurves::Curves& curves,
                   double unit, Style style, std::string label, int color);

/// The first record after burn-in; the last one, if thinning left none.
std::size_t first_kept(const Inference& run, const ChainTrace& chain);

/// Σ_j Y_ij s_j
double local_field(const SymmetricMatrix& y, std::span<const State> state, Variable i);

/// Checks flip_energy_change at each spin of `state` against coupling × 2 s_i Σ_j Y_ij s_j, and
/// at some against the difference of two whole energies. Records and describes the result.
Text check_energy_change(Sheet& sheet, const Instance& instance, const FactorGraph& graph,
                         const Labels& state, double coupling);

/// "180 ± 12" in units of 1/`unit` sweeps, or that the starts had not met.
Text describe(const Thermalization& time, double unit = 1);

}  // namespace planted::assignments
