// Runs a grid of blocks on one thread.

#include <ucontext.h>

#include <map>
#include <memory>
#include <mutex>
#include <random>

#include "platform.h"

namespace jg::gpu {
namespace {

// swapcontext makes a system call, so it only starts a fiber; later switches are plain jumps.
struct Context {
  void* words[8];
};

__attribute__((noinline, noreturn, no_sanitize("address"))) void resume(Context& to) {
  __builtin_longjmp(to.words, 1);
}

__attribute__((noinline, no_sanitize("address"))) void jump(Context& from, Context& to) {
  if (!__builtin_setjmp(from.words)) resume(to);
}

struct Fiber {
  static constexpr size_t kStack = 64 << 10;
  std::unique_ptr<char[]> stack{new char[kStack]};
  Context context;
  bool finished = false;
};

struct Warp {
  uint64_t words[2][kWarp];
  int round = 0;
  std::vector<int> waiting;
};

// One grid runs at a time.
struct Grid {
  std::mutex mutex;
  std::minstd_rand random{1};
  std::vector<std::unique_ptr<Fiber>> idle, running;
  Context scheduler;
  const std::function<void()>* body = nullptr;
  int64_t block = 0;
  int threads = 0, thread = 0;
  Fiber* fiber = nullptr;
  std::vector<int> ready, at_barrier;
  Warp warps[1024 / kWarp];
  std::map<const void*, std::vector<char>> shared;
}& grid = *new Grid;

void yield() { jump(grid.fiber->context, grid.scheduler); }

void fiber_main() {
  for (;;) {
    yield();
    (*grid.body)();
    grid.fiber->finished = true;
  }
}

__attribute__((noinline, no_sanitize("address"))) void start(Fiber& fiber) {
  static ucontext_t context;
  getcontext(&context);
  context.uc_stack = {fiber.stack.get(), 0, Fiber::kStack};
  context.uc_link = nullptr;
  makecontext(&context, fiber_main, 0);
  grid.fiber = &fiber;
  if (!__builtin_setjmp(grid.scheduler.words)) setcontext(&context);
}

void run_block() {
  grid.shared.clear();
  grid.running.resize(grid.threads);
  grid.ready.resize(grid.threads);
  std::iota(grid.ready.begin(), grid.ready.end(), 0);
  for (int unfinished = grid.threads; unfinished;) {
    if (grid.ready.empty()) {
      if (static_cast<int>(grid.at_barrier.size()) != grid.threads) {
        grid.running.clear(), grid.at_barrier.clear();
        for (Warp& warp : grid.warps) warp.waiting.clear();
        throw std::logic_error("some threads wait at a barrier or a shuffle that others missed");
      }
      grid.ready.swap(grid.at_barrier);
    }
    std::swap(grid.ready[grid.random() * grid.ready.size() >> 31], grid.ready.back());
    grid.thread = grid.ready.back();
    grid.ready.pop_back();
    std::unique_ptr<Fiber>& fiber = grid.running[grid.thread];
    if (!fiber) {
      if (grid.idle.empty()) start(*grid.idle.emplace_back(new Fiber));
      fiber = std::move(grid.idle.back());
      grid.idle.pop_back();
      fiber->finished = false;
    }
    grid.fiber = fiber.get();
    jump(grid.scheduler, fiber->context);
    if (fiber->finished) grid.idle.push_back(std::move(fiber)), --unfinished;
  }
}

}  // namespace

void run_grid(int64_t blocks, int threads, bool in_order, const std::function<void()>& body) {
  const std::lock_guard lock(grid.mutex);
  std::vector<int64_t> order(std::max<int64_t>(blocks, 0));
  std::iota(order.begin(), order.end(), 0);
  if (!in_order) std::shuffle(order.begin(), order.end(), grid.random);
  grid.body = &body, grid.threads = threads;
  for (const int64_t block : order) grid.block = block, run_block();
}

int thread_index() { return grid.thread; }
int block_size() { return grid.threads; }
int64_t block_index() { return grid.block; }

void sync_block() {
  grid.at_barrier.push_back(grid.thread);
  yield();
}

void* shared_memory(const void* owner, size_t bytes) {
  return grid.shared.try_emplace(owner, bytes, static_cast<char>(0xA5)).first->second.data();
}

const uint64_t* exchange_in_warp(uint64_t word) {
  Warp& warp = grid.warps[grid.thread / kWarp];
  uint64_t* words = warp.words[warp.round];
  words[grid.thread % kWarp] = word;
  warp.waiting.push_back(grid.thread);
  if (warp.waiting.size() == kWarp) {
    grid.ready.insert(grid.ready.end(), warp.waiting.begin(), warp.waiting.end());
    warp.waiting.clear();
    warp.round ^= 1;
  }
  yield();
  return words;
}

}  // namespace jg::gpu
