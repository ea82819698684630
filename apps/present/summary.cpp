#include "apps/present/summary.hpp"
