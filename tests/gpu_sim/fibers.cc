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

struct Block {
  int64_t index = 0;
  int unfinished = 0;
  std::vector<std::unique_ptr<Fiber>> running;
  std::vector<int> ready, at_barrier, polling;
  Warp warps[1024 / kWarp];
  std::map<const void*, std::vector<char>> shared;

  void begin(int64_t own_index, int threads) {
    index = own_index, unfinished = threads;
    shared.clear(), running.resize(threads), ready.resize(threads);
    std::iota(ready.begin(), ready.end(), 0);
  }
};

// One grid runs at a time.
struct Grid {
  std::mutex mutex;
  std::minstd_rand random{1};
  std::vector<std::unique_ptr<Fiber>> idle;
  Context scheduler;
  const std::function<void()>* body = nullptr;
  Block* block = nullptr;
  int threads = 0, thread = 0;
  Fiber* fiber = nullptr;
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

// Runs a block until it ends or waits for another, and returns whether it ended.
bool advance(Block& block) {
  grid.block = &block;
  if (!block.polling.empty()) block.ready.swap(block.polling);
  while (block.unfinished) {
    if (block.ready.empty()) {
      if (!block.polling.empty()) return false;
      if (static_cast<int>(block.at_barrier.size()) != grid.threads) {
        throw std::logic_error("some threads wait at a barrier or a shuffle that others missed");
      }
      block.ready.swap(block.at_barrier);
    }
    std::swap(block.ready[grid.random() * block.ready.size() >> 31], block.ready.back());
    grid.thread = block.ready.back();
    block.ready.pop_back();
    std::unique_ptr<Fiber>& fiber = block.running[grid.thread];
    if (!fiber) {
      if (grid.idle.empty()) start(*grid.idle.emplace_back(new Fiber));
      fiber = std::move(grid.idle.back());
      grid.idle.pop_back();
      fiber->finished = false;
    }
    grid.fiber = fiber.get();
    jump(grid.scheduler, fiber->context);
    if (fiber->finished) grid.idle.push_back(std::move(fiber)), --block.unfinished;
  }
  return true;
}

void run_together(std::vector<Block>& blocks) {
  for (bool ended = false; !ended;) {
    advance(blocks[grid.random() % blocks.size()]);
    const auto waits = [](const Block& block) { return block.unfinished > 0; };
    const auto waiting = std::count_if(blocks.begin(), blocks.end(), waits);
    ended = waiting == 0 ||
            (waiting == 1 && advance(*std::find_if(blocks.begin(), blocks.end(), waits)));
    if (waiting == 1 && !ended) {
      throw std::logic_error("a block waits for one that has ended, or that comes later");
    }
  }
}

}  // namespace

void run_grid(int64_t blocks, int threads, Start start, const std::function<void()>& body) {
  const std::lock_guard lock(grid.mutex);
  std::vector<int64_t> order(std::max<int64_t>(blocks, 0));
  std::iota(order.begin(), order.end(), 0);
  if (start != Start::kInOrder) std::shuffle(order.begin(), order.end(), grid.random);
  grid.body = &body, grid.threads = threads;
  std::vector<Block> running(start == Start::kTogether ? order.size() : 1);
  for (auto next = order.begin(); next != order.end(); run_together(running)) {
    for (Block& block : running) block.begin(*next++, threads);
  }
}

int thread_index() { return grid.thread; }
int block_size() { return grid.threads; }
int64_t block_index() { return grid.block->index; }

void sync_block() {
  grid.block->at_barrier.push_back(grid.thread);
  yield();
}

void wait_for_other_block() {
  grid.block->polling.push_back(grid.thread);
  yield();
}

void* shared_memory(const void* owner, size_t bytes) {
  return grid.block->shared.try_emplace(owner, bytes, static_cast<char>(0xA5)).first->second.data();
}

const uint64_t* exchange_in_warp(uint64_t word) {
  Warp& warp = grid.block->warps[grid.thread / kWarp];
  uint64_t* words = warp.words[warp.round];
  words[grid.thread % kWarp] = word;
  warp.waiting.push_back(grid.thread);
  if (warp.waiting.size() == kWarp) {
    grid.block->ready.insert(grid.block->ready.end(), warp.waiting.begin(), warp.waiting.end());
    warp.waiting.clear();
    warp.round ^= 1;
  }
  yield();
  return words;
}

}  // namespace jg::gpu
