// The pairs within a radius in one cloud. The first pass counts the rows and stashes them. The
// second copies them out, and searches again for any that the stash could not take.

#include "cpu/vector/pair_candidates.h"
#include "cpu/vector_steps.h"

namespace jg {
JG_VECTOR_BEGIN

template <class T, int kDims>
class GroupSearch {
 public:
  GroupSearch(Executor& ex, const PairIndex<T, kDims>& index, const PairStash& stash)
      : ex_(ex),
        index_(index),
        stash_(stash),
        tally_(index.job.tally),
        ids_(index.tree.ids),
        first_row_(index.cloud.item * index.cloud.padding),
        candidates_(ex, index) {}

  void count(int64_t begin, int64_t end) {
    if (tally_.given_up(index_.cloud.item)) return;
    candidates_.start_group(begin, end);
    bool stashing = !stash_.full() && candidates_.shifts_fit();
    int64_t counts[kGroupSize] = {};
    do {
      // A cell far smaller than the radius would otherwise make the list huge.
      candidates_.gather(kMany, stashing);
      stashing &= candidates_.exhausted();
      for (int64_t first = begin, place = begin; first < end; first = place) {
        int64_t total = 0;
        for (; place < end && total < kMany; ++place) {
          const int64_t found = candidates_.sift(place, hits_behind(total));
          counts[place - begin] += found, total += found;
        }
        if (total >= kReported && !tally_.add(index_.cloud.item, total)) {
          place = end, stashing = false;
        }
        record(first, place, counts + (first - begin),
               stashing ? stash_.claim(total) : PairStash::kMissing);
      }
    } while (!candidates_.exhausted() && !tally_.given_up(index_.cloud.item));
  }

  void write_missing(int64_t begin, int64_t end, const PairRows& rows) {
    bool gathered = false;
    for (int64_t place = begin; place < end; ++place) {
      const int32_t receiver = ids_[place];
      const PairRows::Row row = rows.row(index_.cloud.item, receiver);
      if (row.size == 0 || stash_.firsts[first_row_ + receiver] != PairStash::kMissing) continue;
      if (!std::exchange(gathered, true)) {
        candidates_.start_group(begin, end);
        candidates_.gather(INT64_MAX, true);
      }
      int32_t* hits = hits_behind(0);
      candidates_.sift(place, hits);
      for (int64_t i = 0, edge = row.first; i < row.size; ++i, ++edge) {
        const int32_t sender = tally_.senders[edge] = candidates_.sender(hits[i]);
        if (!tally_.shift_axes) continue;
        index_.job.template shift_between<kDims>(index_.cloud, sender, receiver,
                                                 candidates_.image(hits[i]),
                                                 tally_.shifts + edge * tally_.shift_axes);
      }
    }
  }

 private:
  static constexpr int64_t kMany = 1 << 14, kReported = 1 << 12;

  JG_INLINE int32_t* hits_behind(int64_t used) {
    return hits_.reserve(ex_, used + candidates_.size() + kLanes<int32_t>, used) + used;
  }

  // Notes the counts of some receivers, whose hits go to the stash from `at` on.
  void record(int64_t begin, int64_t end, const int64_t* counts, int64_t at) {
    if (at == PairStash::kMissing)
      atomic_store(stash_.incomplete + index_.job.number(index_.cloud), true);
    const int32_t* hits = hits_.data;
    const uint64_t* words = candidates_.words();
    const int axes = index_.tree.dims();
    for (int64_t place = begin; place < end; ++place) {
      const int64_t row = first_row_ + ids_[place], count = counts[place - begin];
      tally_.counts[row] = count, stash_.firsts[row] = at;
      if (at == PairStash::kMissing) continue;
      // The receiver's own word holds its wraps with the opposite sign.
      const uint64_t own = tally_.shift_axes ? ids_[place] - index_.words[place] +
                                                   PairStash::pack(Images::Shift{}.data(), axes,
                                                                   PairStash::bias(axes))
                                             : 0;
      uint64_t* to = stash_.words + at;
      for (int64_t i = 0; i < count; ++i) to[i] = words[hits[i]] + own;
      hits += count, at += count;
    }
  }

  Executor& ex_;
  const PairIndex<T, kDims>& index_;
  const PairStash stash_;
  const PairTally& tally_;
  const int32_t* ids_;
  const int64_t first_row_;
  Candidates<T, kDims> candidates_;
  Growing<int32_t> hits_;
};

template <int kDims>
void copy_rows(const PairTally& tally, const PairStash& stash, const PairRows& rows, int64_t item,
               int64_t begin, int64_t end) {
  constexpr int kAhead = 4;
  const int64_t* firsts = stash.firsts + item * tally.num_points;
  const int axes = kDims ? kDims : tally.shift_axes;
  for (int64_t id = begin; id < end; ++id) {
    if (const int64_t size = id + kAhead < end ? rows.row(item, id + kAhead).size : 0) {
      prefetch_row(stash.words + greater<int64_t>(firsts[id + kAhead], 0), size);
    }
    const PairRows::Row row = rows.row(item, id);
    if (row.size == 0 || firsts[id] == PairStash::kMissing) continue;
    const uint64_t* words = stash.words + firsts[id];
    int32_t* senders = tally.senders + row.first;
    for (int64_t i = 0; i < row.size; ++i) senders[i] = static_cast<int32_t>(words[i]);
    if (!tally.shift_axes) continue;
    int32_t* shifts = tally.shifts + row.first * axes;
    for (int64_t i = 0; i < row.size; ++i) {
      for (int x = 0; x < axes; ++x)
        shifts[i * axes + x] = PairStash::shift(words[i] >> 32, x, axes);
    }
  }
}

template <int kDims, class T>
void search_groups(Executor& ex, const PairJob<T>& job, const PairStash& stash,
                   const PairRows* rows, const Cloud<T>& cloud) {
  if (rows) {
    ex.for_each_range(
        cloud.size(),
        [&](int64_t begin, int64_t end) {
          copy_rows<kDims>(job.tally, stash, *rows, cloud.item, cloud.begin + begin,
                           cloud.begin + end);
        },
        10 + rows->kept[cloud.item] / cloud.padding);
    if (!stash.incomplete[job.number(cloud)]) return;
  }
  const PairIndex<T, kDims> index(ex, job, cloud);
  const int64_t size = index.tree.size, groups = divide_up(size, kGroupSize);
  const int64_t run = kGroupSize * std::clamp<int64_t>(groups / (16 * ex.threads()), 4, 32);
  ex.for_each_task(divide_up(size, run), 200 * run, [&](Executor& own, int64_t task) {
    GroupSearch<T, kDims> search(own, index, stash);
    const int64_t stop = std::min((task + 1) * run, size);
    for (int64_t begin = task * run; begin < stop; begin += kGroupSize) {
      const int64_t end = std::min(begin + kGroupSize, stop);
      rows ? search.write_missing(begin, end, *rows) : search.count(begin, end);
    }
  });
}

JG_VECTOR_END

template <int kBytes, class T>
void pair_cloud(Executor& ex, const PairJob<T>& job, const PairStash& stash, const PairRows* rows,
                int64_t c) {
  const Cloud<T> cloud = job.wrapped[c];
  if (cloud.size() == 0 || (rows && rows->kept[cloud.item] == 0)) return;
  (cloud.dims == 3 ? search_groups<3, T> : search_groups<0, T>)(ex, job, stash, rows, cloud);
}

template void pair_cloud<JG_VECTOR_BYTES>(Executor&, const PairJob<float>&, const PairStash&,
                                          const PairRows*, int64_t);
template void pair_cloud<JG_VECTOR_BYTES>(Executor&, const PairJob<double>&, const PairStash&,
                                          const PairRows*, int64_t);

}  // namespace jg
