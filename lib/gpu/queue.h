// Where kernels are sent: straight to the stream, or into a Lockstep.
#pragma once

#include <vector>

#include "platform.h"

namespace jg::gpu {

// The items of a batch have the same shapes, and so make the same launches on different memory.
// This collects them item by item, and then makes each launch once for all the items.
class Lockstep {
 public:
  struct Step {
    void (*replay)(Stream, Arena&, const Step&);
    int64_t blocks;
    int threads;
    int64_t items = 0;
    std::vector<char> bodies = {};
    const void* uploaded = nullptr;
  };

  size_t bytes() const { return bytes_; }
  void begin_item() { ++items_, next_ = 0; }

  // Keeps the body's bytes, as a launch would.
  template <class Body>
  void note(Step step, const Body& body) {
    note_bytes(std::move(step), reinterpret_cast<const char*>(&body), sizeof body);
  }

  void run(Stream stream, Arena& arena);

 private:
  void note_bytes(Step step, const char* body, size_t bytes);

  std::vector<Step> steps_;
  size_t next_ = 0, bytes_ = 0;
  int64_t items_ = 0;
};

struct Queue {
  Stream stream;
  Lockstep* lockstep;  // Or null.
};

template <int kMostThreads, class Body>
void replay_launch(Stream stream, Arena&, const Lockstep::Step& step) {
  launch_each<kMostThreads>(stream, step.blocks, step.threads,
                            static_cast<const Body*>(step.uploaded), step.items);
}

template <int kMostThreads, class Body>
void launch(Queue queue, int64_t blocks, int threads, const Body& body) {
  if (!queue.lockstep) return launch<kMostThreads>(queue.stream, blocks, threads, body);
  queue.lockstep->note({replay_launch<kMostThreads, Body>, blocks, threads}, body);
}

}  // namespace jg::gpu
