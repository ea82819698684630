#include "apps/cli/ranks.hpp"

#include <cstdlib>

#include "planted/io/input.hpp"

namespace planted::cli {
namespace {

std::optional<std::int64_t> number_in(const char* variable) {
  const char* const text = std::getenv(variable);
  return text != nullptr ? parse_whole(text) : std::nullopt;
}

/// How many tasks srun started beside each other. A batch script is one, whatever its job may use.
std::optional<std::int64_t> slurm_tasks() {
  if (const auto tasks = number_in("SLURM_STEP_NUM_TASKS")) return tasks;
  const bool in_step = number_in("SLURM_STEP_ID") || number_in("SLURM_PROCID") > 0;
  return in_step ? number_in("SLURM_NTASKS") : std::nullopt;
}

/// Whether a launcher started several ranks, or does not say how many.
bool launched() {
  // Open MPI's mpirun and Slurm's PMIx plugin set the first; MPICH and Slurm's PMI-2 the second.
  if (!number_in("PMIX_RANK") && !number_in("PMI_RANK")) return false;
  for (const auto size :
       {number_in("PMI_SIZE"), number_in("OMPI_COMM_WORLD_SIZE"), slurm_tasks()}) {
    if (size) return *size > 1;
  }
  return true;
}

}  // namespace

void require_single_task() {
  if (slurm_tasks() <= 1) return;
  throw InputError(
      "srun started {} tasks that cannot reach each other, and would all write this folder; give "
      "srun --mpi=pmix, or --ntasks=1",
      *slurm_tasks());
}

}  // namespace planted::cli

#ifdef PLANTED_MPI

#include <mpi.h>

#include <algorithm>
#include <array>
#include <atomic>
#include <future>
#include <mutex>
#include <thread>

#include "planted/core/stopwatch.hpp"

namespace planted::cli {
namespace {

constexpr int leader = 0;

enum Tag : std::uint8_t { WantJob, Job, Row, Finished };

// Sleeps between looks, since a blocking call would spin on a core that has work to do.
std::optional<MPI_Status> await_message(const std::atomic<bool>& stop = false) {
  using namespace std::chrono_literals;
  for (auto pause = 30us; !stop; pause = std::min(4 * pause, 2000us)) {
    // A message that one probe draws in may show only to the next.
    for (int look = 0; look < 2; ++look) {
      int arrived = 0;
      MPI_Status status;
      MPI_Iprobe(MPI_ANY_SOURCE, MPI_ANY_TAG, MPI_COMM_WORLD, &arrived, &status);
      if (arrived != 0) return status;
    }
    std::this_thread::sleep_for(pause);
  }
  return std::nullopt;
}

template <class Items>
Items receive(const MPI_Status& status) {
  int bytes = 0;
  MPI_Get_count(&status, MPI_BYTE, &bytes);
  Items items(bytes / sizeof(typename Items::value_type), 0);
  MPI_Recv(items.data(), bytes, MPI_BYTE, status.MPI_SOURCE, status.MPI_TAG, MPI_COMM_WORLD,
           MPI_STATUS_IGNORE);
  return items;
}

void tell_leader(Tag tag, std::string_view text = "") {
  MPI_Send(text.data(), static_cast<int>(text.size()), MPI_BYTE, leader, tag, MPI_COMM_WORLD);
}

// A rank that asked ahead sends rows before it takes its job, so a send that waited could deadlock.
// `numbers` must stay as they are until that rank asks again.
void offer_job(int rank, std::span<const std::size_t> numbers) {
  MPI_Request request = MPI_REQUEST_NULL;
  MPI_Isend(numbers.data(), static_cast<int>(numbers.size_bytes()), MPI_BYTE, rank, Job,
            MPI_COMM_WORLD, &request);
  MPI_Request_free(&request);
}

// A job travels as its methods followed by its task, and an empty one means that none is left.
class LeadersQueue final : public SweepQueue {
 public:
  explicit LeadersQueue(const SweepCsv& csv) : csv_(csv) {}

  std::optional<SweepJob> next() override {
    const std::scoped_lock lock(mutex_);
    if (!asked_ahead_) tell_leader(WantJob);
    auto numbers = receive<std::vector<std::size_t>>(*await_message());
    // An answer takes a millisecond or two, which matters only to short jobs. Asking ahead for
    // long ones would keep them from ranks that are idle.
    asked_ahead_ = !numbers.empty() && since_last_job_ && since_last_job_->seconds() < 0.1;
    since_last_job_.emplace();
    if (asked_ahead_) tell_leader(WantJob);
    if (numbers.empty()) return std::nullopt;
    return SweepJob{numbers.back(), {numbers.begin(), numbers.end() - 1}};
  }

  void deliver(const SweepRow& row) override {
    const std::scoped_lock lock(mutex_);
    tell_leader(Row, csv_.line(row));
  }

 private:
  const SweepCsv& csv_;
  std::mutex mutex_;
  bool asked_ahead_ = false;
  std::optional<Stopwatch> since_last_job_;
};

class MpiRanks final : public Ranks {
 public:
  MpiRanks() {
    int provided = 0;
    MPI_Init_thread(nullptr, nullptr, MPI_THREAD_SERIALIZED, &provided);
    if (provided < MPI_THREAD_SERIALIZED)
      throw InputError("this MPI library does not allow threads");
    MPI_Comm_rank(MPI_COMM_WORLD, &rank_);
    MPI_Comm_size(MPI_COMM_WORLD, &size_);
    if (size_ == 1 && number_in("PMI_SIZE").value_or(slurm_tasks().value_or(1)) > 1) {
      throw InputError(
          "this MPI library cannot reach the other ranks; use its own mpirun, or srun --mpi=pmix");
    }
  }

  // Finalising waits for all ranks. One that fails midway just exits, and the launcher ends the
  // rest.
  ~MpiRanks() override {
    if (!working_) MPI_Finalize();
  }

  MpiRanks(const MpiRanks&) = delete;
  MpiRanks& operator=(const MpiRanks&) = delete;

  [[nodiscard]] bool leads() const override { return rank_ == leader; }

  std::optional<std::uint64_t> agree_on(std::optional<std::uint64_t> seed) override {
    std::array<std::uint64_t, 2> message{seed ? 1U : 0U, seed.value_or(0)};
    MPI_Bcast(message.data(), message.size(), MPI_UINT64_T, leader, MPI_COMM_WORLD);
    working_ = message[0] != 0;
    return working_ ? std::optional(message[1]) : std::nullopt;
  }

  void serve(SweepQueue& queue, const SweepCsv& csv,
             const std::function<void()>& own_work) override {
    std::atomic<bool> stop = false;
    auto served = std::async(std::launch::async, [&] { answer_others(queue, csv, stop); });
    try {
      own_work();
    } catch (...) {
      stop = true;
      throw;
    }
    served.get();
    working_ = false;
  }

  void follow(const SweepCsv& csv, const std::function<void(SweepQueue&)>& work) override {
    LeadersQueue queue(csv);
    work(queue);
    tell_leader(Finished);
    working_ = false;
  }

 private:
  void answer_others(SweepQueue& queue, const SweepCsv& csv, const std::atomic<bool>& stop) {
    offered_.resize(size_);
    for (int unfinished = size_ - 1; unfinished > 0;) {
      const auto status = await_message(stop);
      if (!status) return;
      const auto text = receive<std::string>(*status);
      if (status->MPI_TAG == Row) queue.deliver(csv.parse(text));
      if (status->MPI_TAG == Finished) --unfinished;
      if (status->MPI_TAG != WantJob) continue;
      const std::optional<SweepJob> job = queue.next();
      std::vector<std::size_t>& numbers = offered_[status->MPI_SOURCE];
      numbers = job ? job->methods : std::vector<std::size_t>();
      if (job) numbers.push_back(job->task);
      offer_job(status->MPI_SOURCE, numbers);
    }
  }

  int rank_ = 0;
  int size_ = 1;
  bool working_ = false;
  std::vector<std::vector<std::size_t>> offered_;  ///< each rank's latest job
};

}  // namespace

std::unique_ptr<Ranks> Ranks::join() { return launched() ? std::make_unique<MpiRanks>() : nullptr; }

}  // namespace planted::cli

#else

std::unique_ptr<planted::cli::Ranks> planted::cli::Ranks::join() {
  if (!launched()) return nullptr;
  throw InputError(
      "this planted has no MPI, and pip's never does; run one process, which uses every core, or "
      "build from source with `./run build`");
}

#endif
