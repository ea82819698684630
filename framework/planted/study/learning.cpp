#include "planted/study/learning.hpp"

namespace planted {

Learned learn(const Registry& /*registry*/, const Model& model, const Observation& /*data*/,
              const Parameters& /*known*/, std::span<const Pin> /*pins*/,
              const Options& /*options*/) {
  throw InputError("give the noise level of model {}", model.name);
}

}  // namespace planted
