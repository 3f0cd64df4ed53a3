#include "gpu/queue.h"

namespace jg::gpu {

void Lockstep::note_bytes(Step step, const char* body, size_t bytes) {
  if (items_ == 1) steps_.push_back(step);
  Step& own = steps_.at(next_++);
  if (own.replay != step.replay || own.blocks != step.blocks || own.threads != step.threads) {
    throw std::logic_error("the items of a batch made different launches");
  }
  own.bodies.insert(own.bodies.end(), body, body + bytes);
  ++own.items, bytes_ += bytes;
}

void Lockstep::run(Stream stream, Arena& arena) {
  const auto padded = [](const Step& step) { return divide_up(step.bodies.size(), 16) * 16; };
  size_t bytes = 0;
  for (const Step& step : steps_) bytes += padded(step);
  char* uploaded = arena.allocate<char>(bytes);
  std::vector<char> all;
  all.reserve(bytes);
  for (Step& step : steps_) {
    step.uploaded = uploaded + all.size();
    step.bodies.resize(padded(step));
    all.insert(all.end(), step.bodies.begin(), step.bodies.end());
  }
  if (bytes) copy_to_device(stream, uploaded, all.data(), bytes);
  for (const Step& step : steps_) step.replay(stream, arena, step);
}

}  // namespace jg::gpu
