// Shares the loops of one call between the calling thread and helpers from XLA's pool.
//
// The caller takes work too and waits only for work that has been started, so a busy pool slows a
// call down but cannot block it. Helpers linger briefly after a loop, since waking one costs more
// than most of a small op's loops do.
#pragma once

#include <atomic>
#include <cstdint>
#include <functional>
#include <memory>

namespace jg {

using Schedule = std::function<void(std::function<void()>)>;

// A running sum that the tasks of one loop add to in turn. If they are run kInOrder, the one
// that is waited for is always under way.
class Relay {
 public:
  // Returns the sum of the earlier tasks' amounts.
  int64_t add(int64_t task, int64_t amount);
  int64_t total() const { return total_; }

 private:
  alignas(64) std::atomic<int64_t> turn_{0};
  int64_t total_ = 0;
};

class Team {
 public:
  Team(const Schedule& schedule, int threads) : schedule_(schedule), threads_(threads) {}
  Team(const Team&) = delete;
  ~Team();

  int threads() const { return threads_; }
  const Schedule& schedule() const { return schedule_; }

  // With kOwnShareFirst, a thread takes the same stretch of one loop after another, and so finds
  // in its own cache what it wrote or read before.
  enum Order { kInOrder, kOwnShareFirst };

  // Calls `task(i)` for each i below `tasks`. Rethrows what a task throws.
  template <class F>
  void run(int64_t tasks, Order order, const F& task) {
    if (tasks > 1 && threads_ > 1) {
      share(tasks, order, &task, [](const void* f, int64_t i) { (*static_cast<const F*>(f))(i); });
    } else {
      for (int64_t i = 0; i < tasks; ++i) task(i);
    }
  }

 private:
  struct Shared;

  void share(int64_t tasks, Order order, const void* context, void (*task)(const void*, int64_t));

  const Schedule& schedule_;
  int threads_;
  std::shared_ptr<Shared> shared_;
};

}  // namespace jg
