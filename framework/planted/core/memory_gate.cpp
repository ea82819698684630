#include "planted/core/memory_gate.hpp"

#include <algorithm>

namespace planted {

MemoryGate::Pass::Pass(MemoryGate& gate, std::string kind) : gate_(gate), kind_(std::move(kind)) {
  std::unique_lock lock(gate_.mutex_);
  gate_.changed_.wait(lock, [&] {
    const auto known = gate_.largest_.find(kind_);
    exploring_ = known == gate_.largest_.end();
    held_ = exploring_ ? 0 : known->second;
    return !gate_.exploring_ && gate_.fits(held_);
  });
  gate_.exploring_ = exploring_;
  gate_.used_ += held_;
  gate_.running_ += exploring_ ? 0 : 1;
}

void MemoryGate::Pass::settle(double bytes) {
  std::unique_lock lock(gate_.mutex_);
  if (exploring_) {
    gate_.changed_.wait(lock, [&] { return gate_.fits(bytes); });
    gate_.exploring_ = exploring_ = false;
    ++gate_.running_;
  }
  gate_.largest_[kind_] = std::max(gate_.largest_[kind_], bytes);
  gate_.used_ += bytes - held_;
  held_ = bytes;
  gate_.changed_.notify_all();
}

MemoryGate::Pass::~Pass() {
  const std::scoped_lock lock(gate_.mutex_);
  if (exploring_) {
    gate_.exploring_ = false;
  } else {
    --gate_.running_;
  }
  gate_.used_ -= held_;
  gate_.changed_.notify_all();
}

}  // namespace planted
