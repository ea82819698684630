#pragma once

#include <condition_variable>
#include <map>
#include <mutex>
#include <string>

namespace planted {

/// Lets jobs run together only while they fit in a budget. A job's size shows only once it has
/// begun, so it is taken to be that of earlier jobs of its kind, and jobs of new kinds begin one
/// at a time. A job that is alone always runs.
class MemoryGate {
 public:
  explicit MemoryGate(double budget) : budget_(budget) {}

  /// Waits for room, and holds it until it is destroyed.
  class Pass {
   public:
    Pass(MemoryGate& gate, std::string kind);
    ~Pass();
    Pass(const Pass&) = delete;
    Pass& operator=(const Pass&) = delete;

    /// Declares the job's real size, and waits until that fits.
    void settle(double bytes);

   private:
    MemoryGate& gate_;
    std::string kind_;
    double held_ = 0;
    bool exploring_ = false;
  };

 private:
  [[nodiscard]] bool fits(double bytes) const { return running_ == 0 || used_ + bytes <= budget_; }

  double budget_;
  std::mutex mutex_;
  std::condition_variable changed_;
  std::map<std::string, double> largest_;
  double used_ = 0;
  int running_ = 0;  ///< jobs of known size
  bool exploring_ = false;
};

}  // namespace planted
