// Shares out tasks whose sizes differ, such as the clouds of a ragged batch.
#pragma once

#include "cpu/executor.h"

namespace jg {

// Calls `f(executor, task)`, where a task costs `cost * size(task)`. One with more than a thread's
// share of the work gets all the threads.
template <class Size, class F>
void for_each_uneven_task(Executor& ex, int64_t tasks, int64_t cost, Size size, F f) {
  if (tasks == 0) return;
  int64_t total = 0, small_total = 0;
  for (int64_t task = 0; task < tasks; ++task) total += size(task);
  const int64_t most = std::max<int64_t>(total / ex.threads(), 256);
  std::vector<int64_t> large;
  for (int64_t task = 0; task < tasks; ++task) {
    size(task) > most ? large.push_back(task) : void(small_total += size(task));
  }
  ex.for_each_task(tasks, 100 + cost * (small_total / tasks), [&](Executor& own, int64_t task) {
    if (size(task) <= most) f(own, task);
  });
  for (const int64_t task : large) {
    const auto scope = ex.scope();
    f(ex, task);
  }
}

}  // namespace jg
