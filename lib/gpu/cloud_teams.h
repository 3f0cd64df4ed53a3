// A launch in which the blocks form a team for each cloud, and the members can wait for each other.
#pragma once

#include "core/cloud.h"
#include "gpu/executor.h"
#include "gpu/farthest_block.h"
#include "gpu/post.h"

namespace jg::gpu {

// Every thread of a team must take part in each `best`, `sum` and `sync`.
class Team {
 public:
  struct Message {
    double value;
    int64_t id;
  };
  using Mailbox = Post<Message>[2];  // Used by turns, since no member gets two steps ahead.

  JG_DEVICE_INLINE Team(Mailbox* mailboxes, uint64_t seal, int member, int members)
      : mailboxes_(mailboxes), step_(seal), member_(member), members_(members) {}

  JG_DEVICE_INLINE static Team of_one_block() { return {nullptr, 0, 0, 1}; }

  JG_DEVICE_INLINE int thread() const { return member_ * block_size() + thread_index(); }
  JG_DEVICE_INLINE int threads() const { return members_ * block_size(); }
  // Successive warps are in different blocks, so that a busy stretch of a cloud is spread out.
  JG_DEVICE_INLINE int warp() const { return warp_index() * members_ + member_; }
  JG_DEVICE_INLINE int warps() const { return threads() / kWarp; }

  // With kSharesWrites, members also see what the others wrote before. That empties their caches.
  template <bool kSharesWrites = true, class T>
  JG_DEVICE_INLINE Candidate<T> best(Candidate<T> own) {
    own = block_best(own, ++calls_);
    if (members_ == 1) return own;
    const Message other = exchange<kSharesWrites>({own.distance, own.id}, {-1, INT32_MAX});
    return block_best<T>({static_cast<T>(other.value), static_cast<int32_t>(other.id)}, ++calls_);
  }

  JG_DEVICE_INLINE int64_t sum(int64_t own) {
    own = block_sums(own).total;
    return members_ == 1 ? own : block_sums(exchange<true>({0, own}, {}).id).total;
  }

  JG_DEVICE_INLINE void sync() {
    sync_block();
    if (members_ > 1) exchange<true>({}, {}), sync_block();
  }

 private:
  // Gives thread i the message of member i. A barrier must come before and after.
  template <bool kSharesWrites>
  JG_DEVICE_INLINE Message exchange(Message own, Message otherwise) {
    const uint64_t seal = mix64(++step_);
    if (thread_index() >= members_) return otherwise;
    if (thread_index() == 0) {
      if (kSharesWrites) fence();
      mailboxes_[member_][step_ & 1].send(own, seal);
    }
    const Message other = mailboxes_[thread_index()][step_ & 1].receive(seal);
    if (kSharesWrites) fence();
    return other;
  }

  Mailbox* mailboxes_;
  uint64_t step_;  // Counts on from the seal of the launch.
  int member_, members_;
  uint32_t calls_ = 0;
};

// A cloud's share of the blocks is its share of the points. Clouds whose share is under one block
// take turns on it, so a team of several is the last job of each member.
template <class T, class Work>
struct ByTeams {
  Clouds<T> clouds;
  Work work;
  int64_t blocks;
  Team::Mailbox* mailboxes;  // Null if each cloud has one block of its own.
  uint64_t seal;

  struct Share {
    int64_t begin, end;
  };

  JG_DEVICE_INLINE Share share(int64_t c) const {
    if (!mailboxes) return {c, c + 1};
    const Cloud<T> cloud = clouds[c];
    const int64_t place = cloud.place(), total = clouds.items * clouds.num_points;
    const int64_t begin = std::min(place * blocks / total, blocks - 1);
    return {begin, std::max((place + cloud.size()) * blocks / total, begin + 1)};
  }

  JG_DEVICE void operator()() const {
    const int64_t block = block_index();
    int64_t c = first_where(0, clouds.size(), [&](int64_t c) { return share(c).end > block; });
    for (; c < clouds.size() && share(c).begin <= block; ++c) {
      const Share own = share(c);
      Team team(mailboxes + (mailboxes ? own.begin : 0), seal, block - own.begin,
                own.end - own.begin);
      work(team, c);
      sync_block();
    }
  }
};

// Calls `work(team, c)` for each cloud. They share up to `blocks`, or get one each if that is zero
// or too few for equal clouds. A block gets about as many threads as points.
template <int kMostThreads, class T, class Work>
void for_each_cloud_by_team(Executor& ex, const Clouds<T>& clouds, int64_t blocks,
                            const Work& work) {
  const bool alone = blocks <= (clouds.starts ? 0 : clouds.size());
  blocks = alone ? clouds.size() : std::min<int64_t>({blocks, blocks_at_once(), kMostThreads});
  const int64_t each = divide_up(clouds.items * clouds.num_points, blocks);
  const int64_t least = !alone ? blocks : clouds.starts ? 4 * kWarp : 1;
  const int64_t warps = divide_up(std::max(each, least), kWarp);
  const int threads = static_cast<int>(std::min<int64_t>(warps * kWarp, kMostThreads));
  const ByTeams<T, Work> body{clouds, work, blocks,
                              alone ? nullptr : ex.scratch<Team::Mailbox>(blocks), new_seal()};
  launch<kMostThreads>(ex.stream, blocks, threads, body,
                       alone ? Start::kAsUsual : Start::kTogether);
}

}  // namespace jg::gpu
