#include "cpu/team.h"

#include <atomic>
#include <chrono>
#include <exception>
#include <mutex>
#include <thread>
#include <utility>
#include <vector>

#include "cpu/denormals.h"

#ifdef __x86_64__
#include <xmmintrin.h>
#endif

namespace jg {
namespace {

void relax() {
#ifdef __x86_64__
  _mm_pause();
#elif defined(__aarch64__)
  asm volatile("yield");
#endif
}

using Clock = std::chrono::steady_clock;
constexpr auto kLinger = std::chrono::microseconds(200);

// It yields now and then, since the thread that it waits for may need this very core.
template <class Condition>
void wait_until(Condition holds) {
  for (int64_t spins = 1; !holds(); ++spins) spins % 128 ? relax() : std::this_thread::yield();
}

}  // namespace

int64_t Relay::add(int64_t task, int64_t amount) {
  wait_until([&] { return turn_ == task; });
  const int64_t before = std::exchange(total_, total_ + amount);
  turn_ = task + 1;
  return before;
}

struct Team::Shared {
  struct alignas(64) Share {
    std::atomic<int64_t> next;
    int64_t end;
  };

  explicit Shared(int threads) : shares(threads) {}

  std::vector<Share> shares;
  std::atomic<unsigned> seated{0};
  alignas(64) std::atomic<int64_t> unclaimed{0};
  std::atomic<int64_t> unfinished{0};
  int64_t tasks = 0;
  int shares_in_use = 0;  // None if the tasks go in order.
  std::atomic<int> helpers{0};
  std::atomic<bool> dismissed{false};
  const void* context = nullptr;
  void (*task)(const void*, int64_t) = nullptr;
  std::mutex failure_mutex;
  std::exception_ptr failure;

  // After a claim, some share has a task left.
  int64_t take(int seat) {
    for (;; ++seat) {
      Share& share = shares[seat % shares_in_use];
      if (share.next >= share.end) continue;
      if (const int64_t task = share.next++; task < share.end) return task;
    }
  }

  // The loop cannot change while a claimed task is unfinished, so it is read after the claim.
  bool work(int seat) {
    bool worked = false;
    for (int64_t left = unclaimed.load(); left > 0;) {
      if (!unclaimed.compare_exchange_weak(left, left - 1)) continue;
      try {
        task(context, shares_in_use ? take(seat) : tasks - left);
      } catch (...) {
        const std::lock_guard lock(failure_mutex);
        failure = std::current_exception();
      }
      --unfinished;
      worked = true;
      left = unclaimed.load();
    }
    return worked;
  }

  void help() {
    helpers.load();  // Shows TSan the hand-over, which it cannot see inside XLA's pool.
    const int seat = static_cast<int>(1 + seated++ % (shares.size() - 1));
    const KeepDenormals mode;
    auto last = Clock::now();
    wait_until([&] {
      if (work(seat)) last = Clock::now();
      return dismissed || Clock::now() - last > kLinger;
    });
    --helpers;
  }
};

Team::~Team() {
  if (shared_) shared_->dismissed = true;
}

void Team::share(int64_t tasks, Order order, const void* context,
                 void (*task)(const void*, int64_t)) {
  if (!shared_) shared_ = std::make_shared<Shared>(threads_);
  Shared& shared = *shared_;
  while (shared.helpers < std::min<int64_t>(threads_, tasks) - 1) {
    ++shared.helpers;
    schedule_([shared = shared_] { shared->help(); });
  }
  const int shares = order == kInOrder ? 0 : static_cast<int>(std::min<int64_t>(threads_, tasks));
  shared.tasks = tasks, shared.shares_in_use = shares;
  for (int seat = 0; seat < shares; ++seat) {
    shared.shares[seat].next = tasks * seat / shares;
    shared.shares[seat].end = tasks * (seat + 1) / shares;
  }
  shared.context = context;
  shared.task = task;
  shared.unfinished = tasks;
  shared.unclaimed = tasks;
  shared.work(0);
  wait_until([&] { return shared.unfinished == 0; });
  if (shared.failure) std::rethrow_exception(std::exchange(shared.failure, nullptr));
}

}  // namespace jg
