#pragma once

// Each function runs one question's experiments and writes its part of the page.

#include "apps/assignments/sheet.hpp"

namespace planted::assignments {

void cards_data_set(Sheet& sheet);
void cards_spectra(Sheet& sheet);
void cards_transition(Sheet& sheet);
void cards_chain(Sheet& sheet);
void cards_estimator(Sheet& sheet);
void cards_thermalization(Sheet& sheet);

void edges_instance(Sheet& sheet);
void edges_pca(Sheet& sheet);
void edges_posterior(Sheet& sheet);
void edges_metropolis(Sheet& sheet);
void edges_transition(Sheet& sheet);
void edges_comparison(Sheet& sheet);
void edges_large_graphs(Sheet& sheet);

}  // namespace planted::assignments
