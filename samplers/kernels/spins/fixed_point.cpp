#include "samplers/kernels/spins/fixed_point.hpp"

#include <algorithm>

namespace planted::kernels {
namespace {

/// Leaves room in 32 bits for steps, which are twice the couplings, and for rounding.
constexpr double largest_reach = 0x1p29;

/// Rounding may change a term by this much energy or, unless a field may cancel it as in a penalty
/// on one pair of states, by this share of itself.
constexpr double absolute_tolerance = 2e-5;
constexpr double relative_tolerance = 1e-6;

template <class Test>
bool all_terms(const SpinForm& form, Test test) {
  const auto& values = form.couplings->rows().values;
  return std::all_of(form.fields.begin(), form.fields.end(), test) &&
         std::all_of(values.begin(), values.end(), [&](double v) { return test(form.scale * v); });
}

double rounding_error(double term, double unit) {
  return std::abs(term - (unit * static_cast<double>(std::llrint(term / unit))));
}

/// The likeliest common divisor of the terms.
double smallest_coupling(const SpinForm& form) {
  double smallest = infinity;
  for (const double value : form.couplings->rows().values) {
    smallest = std::min(smallest, std::abs(value));
  }
  smallest *= std::abs(form.scale);
  return std::isnormal(smallest) ? smallest : 1;
}

}  // namespace

FixedPoint::FixedPoint(const SpinForm& form)
    : form_(&form), reach_(form.couplings->size()), base_energy_(-form.constant) {
  const auto base_spin = [&](Variable i) {
    return !form.pinned.empty() && form.pinned[i] > 0 ? 1.0 : -1.0;
  };
  for (Variable i = 0; i < reach_.size(); ++i) {
    const double field = form.fields.empty() ? 0 : form.fields[i];
    double reach = std::abs(field);
    double pull = 0;
    form.couplings->for_each_in_row(i, [&](Variable j, double value) {
      reach += std::abs(form.scale * value);
      pull += form.scale * value * base_spin(j);
    });
    reach_[i] = reach;
    base_energy_ -= base_spin(i) * ((pull / 2) + field);
  }
}

std::optional<FixedPoint> FixedPoint::of(const SpinForm& form) {
  FixedPoint fixed(form);
  const double reach = *std::max_element(fixed.reach_.begin(), fixed.reach_.end());

  // A coarse unit, where there is an exact one, lets local fields fit in bytes.
  for (const double unit : {smallest_coupling(form), std::abs(form.scale)}) {
    const auto is_whole = [&](double term) { return rounding_error(term, unit) <= 1e-13 * unit; };
    if (std::isnormal(unit) && reach / unit < largest_reach && all_terms(form, is_whole)) {
      fixed.unit_ = unit;
      fixed.exact_ = true;
      return fixed;
    }
  }

  // A power of two times the scale keeps halves and quarters exact.
  const double scale = form.scale == 0 ? 1 : std::abs(form.scale);
  fixed.unit_ = scale * std::exp2(std::ceil(std::log2(reach / scale / largest_reach)));
  if (!std::isnormal(fixed.unit_) || !std::isfinite(scale / fixed.unit_)) return std::nullopt;
  const auto is_close = [&](double term) {
    return rounding_error(term, fixed.unit_) <=
           std::max(absolute_tolerance,
                    form.fields.empty() ? relative_tolerance * std::abs(term) : 0);
  };
  if (fixed.unit_ / 2 > absolute_tolerance && !all_terms(form, is_close)) return std::nullopt;
  return fixed;
}

}  // namespace planted::kernels
