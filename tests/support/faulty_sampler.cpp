#include "tests/support/faulty_sampler.hpp"

#include "planted/inference/chain_runner.hpp"
#include "samplers/kernels/local_kernel.hpp"

namespace planted::testing {
namespace {

class Faulty final : public Kernel {
 public:
  Faulty(const FactorGraph& graph, Fault fault)
      : kernel_(kernels::generic_kernel(graph, {.varying_beta = true})), fault_(fault) {}

  [[nodiscard]] std::string name() const override { return "faulty"; }

  [[nodiscard]] std::unique_ptr<Sampler> start(int /*chains*/, Rng rng) const override {
    auto sampler = kernel_->start(1, fault_.shared_stream ? Rng(1, Stream::Chains) : rng);
    sampler->set_beta(0, fault_.beta);
    return sampler;
  }

 private:
  std::unique_ptr<Kernel> kernel_;
  Fault fault_;
};

}  // namespace

Registry with_faulty_sampler(Fault fault) {
  Registry methods = builtin_registry();
  methods.add(Method{.name = "faulty",
                     .summary = "Heat-bath with a fault",
                     .kind = Method::Kind::Sampler,
                     .run = sample_with([=](const Problem& problem, const Options& /*options*/) {
                       return std::make_unique<Faulty>(problem.graph, fault);
                     })});
  return methods;
}

}  // namespace planted::testing
