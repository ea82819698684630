#include "planted/graph/strengths.hpp"

namespace planted {

CouplingStrengths::CouplingStrengths(const FactorGraph& graph)
    : first_table_(graph.tables().data()) {
  for (const Table& table : graph.tables()) {
    double low = 0;
    double high = table.is_hard() ? infinity : 0;
    for (int a = 1; a < table.rows() && high != infinity; ++a) {
      for (int b = 1; b < table.columns(); ++b) {
        const double log_odds = (table(a, b) - table(a, 0)) - (table(0, b) - table(0, 0));
        low = std::min(low, log_odds);
        high = std::max(high, log_odds);
      }
    }
    by_table_.push_back((high - low) / 4);
  }
}

}  // namespace planted
