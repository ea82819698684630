#include <dlfcn.h>

#include <mutex>
#include <stdexcept>

#include "planted/core/error.hpp"
#include "planted/estimators/spectral/eigensolver.hpp"

namespace planted::spectral {
namespace {

/// LAPACK indexes the matrix with an int.
constexpr std::size_t largest_size = 46'340;

using Dsyevd = void(const char* job, const char* triangle, const int* n, double* matrix,
                    const int* stride, double* values, double* work, const int* work_size,
                    int* integer_work, const int* integer_work_size, int* status,
                    std::size_t job_length, std::size_t triangle_length);

/// Linking OpenBLAS would add two milliseconds to the start of every command.
Dsyevd* load_dsyevd_2stage() {
  void* library = dlopen(PLANTED_LAPACK, RTLD_LAZY | RTLD_LOCAL);
  void* function = library != nullptr ? dlsym(library, "dsyevd_2stage_") : nullptr;
  if (function == nullptr) throw InputError("the full spectrum needs OpenBLAS: {}", dlerror());
  return reinterpret_cast<Dsyevd*>(function);
}

}  // namespace

std::vector<double> full_spectrum(const ScaledMatrix& matrix) {
  const std::size_t size = matrix.size();
  require_memory(8.0 * size * size, "the full spectrum");
  if (size > largest_size) {
    throw InputError("the full spectrum takes at most {} variables, not {}", largest_size, size);
  }
  // The serial build of OpenBLAS shares its buffers between callers without a lock.
  static std::mutex one_at_a_time;
  const std::lock_guard lock(one_at_a_time);
  static Dsyevd* const dsyevd_2stage = load_dsyevd_2stage();

  Buffer<double> dense(size * size);
  matrix.copy_to(dense);
  std::vector<double> values(size);
  const int n = static_cast<int>(size);
  const auto call = [&](double* work, int work_size) {
    const int integer_work_size = 1;
    int integer_work = 0;
    int status = 0;
    dsyevd_2stage("N", "L", &n, dense.data(), &n, values.data(), work, &work_size, &integer_work,
                  &integer_work_size, &status, 1, 1);
    if (status != 0) throw std::runtime_error(fmt::format("dsyevd_2stage returned {}", status));
  };
  double work_size = 0;
  call(&work_size, -1);
  Buffer<double> work(static_cast<std::size_t>(work_size));
  call(work.data(), static_cast<int>(work.size()));
  return values;
}

}  // namespace planted::spectral
