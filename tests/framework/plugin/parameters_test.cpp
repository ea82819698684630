#include <set>

#include "tests/support/catch.hpp"
#include "tests/support/fixtures.hpp"

using namespace planted;
using namespace planted::testing;

namespace {

Parameters parsed(const Assignments& given) {
  return parse_parameters(
      {Parameter::integer("n", 10, {1, 1e9}, ""), Parameter::real("rho", {}, {0, 1}, ""),
       Parameter::flag("loud", false, ""), Parameter::choice("order", {"up", "down"}, "")},
      given, "model m");
}

}  // namespace

TEST_CASE("values are read as people type them, and in the table's order") {
  CHECK(parsed({}).to_text() == "n=10 loud=false order=up");
  CHECK(parsed({{"loud", "True"}, {"rho", "+.25"}, {"n", "1e6"}}).to_text() ==
        "n=1000000 rho=0.25 loud=true order=up");
  CHECK(parsed({{"rho", "-0"}}).to_text() == "n=10 rho=0 loud=false order=up");
}

TEST_CASE("a bad value or name is refused with its cause") {
  for (const char* bad : {"1.5", "-0.1", "nan", "inf", "", "0,2", "0.2x"}) {
    CHECK_THROWS_WITH(parsed({{"rho", bad}}),
                      ContainsSubstring("rho must be a number from 0 to 1"));
  }
  CHECK_THROWS_WITH(parsed({{"n", "2.5"}}), ContainsSubstring("a whole number"));
  CHECK_THROWS_WITH(parsed({{"n", "99999999999999999999"}}), ContainsSubstring("a whole number"));
  CHECK_THROWS_WITH(parsed({{"order", "left"}}), ContainsSubstring("up or down"));
  CHECK_THROWS_WITH(parsed({{"rh0", "0.1"}}), ContainsSubstring("'rho'"));
  CHECK_THROWS_WITH(parsed({{"sweep", "10"}}), ContainsSubstring("--sweeps 10"));
  CHECK_THROWS_WITH(parsed({{"n", "1"}, {"n", "2"}}), ContainsSubstring("twice"));
}

TEST_CASE("any real number survives being written as text") {
  Rng rng(1, Stream::Instance);
  for (int trial = 0; trial < 200; ++trial) {
    const double value = std::pow(rng.uniform(), 30);
    CHECK(parsed({{"rho", to_text(value)}}).real("rho") == value);
  }
}

TEST_CASE("the registry refuses bad and repeated names") {
  Registry own = registry();
  CHECK_THROWS_WITH(own.add(own.model("cards")), ContainsSubstring("already"));
  CHECK_THROWS_WITH(own.method("heatbath"), ContainsSubstring("did you mean 'heat-bath'"));
  Model renamed = own.model("cards");
  renamed.name = "a:b";
  CHECK_THROWS_WITH(own.add(renamed), ContainsSubstring("cannot name a model"));
}

TEST_CASE("streams of a seed, and their splits, all differ") {
  std::set<std::uint64_t> first_draws;
  for (std::uint64_t seed = 0; seed < 10; ++seed) {
    for (const Stream stream : {Stream::Instance, Stream::Start, Stream::Chains}) {
      first_draws.insert(Rng(seed, stream)());
      for (int part = 0; part < 9; ++part) first_draws.insert(Rng(seed, stream).split(part)());
    }
  }
  CHECK(first_draws.size() == 300);
}
