// Packs edges a vector at a time.

#include "cpu/edge_steps.h"
#include "cpu/vector/vector.h"

namespace jg {
JG_VECTOR_BEGIN

template <class Id>
int64_t count(const EdgeCopy<Id> job, int64_t begin, int64_t end) {
  using Unsigned = std::make_unsigned_t<Id>;
  const EdgeList<Id>& edges = job.edges;
  Unsigned kept = 0, senders = 0, receivers = 0;
  for (int64_t e = begin; e < end; ++e) {
    kept += edges.real(e) & !(job.dropped && job.dropped[e]);
    senders = greater<Unsigned>(senders, edges.senders[e]);
    receivers = greater<Unsigned>(receivers, edges.receivers[e]);
  }
  const bool sound = in_range(senders, edges.sender_ids.size + 1) &&
                     in_range(receivers, edges.receiver_ids.size + 1);
  for (int64_t e = begin; !sound && e < end; ++e) job.keeps(e);  // It reports the fault.
  return kept;
}

template <class Id>
void copy(const EdgeCopy<Id> job, int64_t e, int64_t end, int64_t place, int64_t stop) {
  const EdgeOffsets offsets = job.offsets();
  Id* ids = static_cast<Id*>(job.out.edge_ids.data);
  const auto below = [](Vector<Id> values, int64_t size) {
    constexpr Id kSign = std::numeric_limits<Id>::min();
    return lanes_below(values ^ kSign, splat<Id>(static_cast<Id>(size) ^ kSign));
  };
  const auto moved = [](Vector<Id> values, int64_t offset) {  // What is not kept may overflow.
    using Unsigned = std::make_unsigned_t<Id>;
    return (Vector<Id>)((Vector<Unsigned>)values + static_cast<Unsigned>(offset));
  };
  for (; place + kLanes<Id> <= stop; e += kLanes<Id>) {
    const Vector<Id> senders = load(job.edges.senders + e),
                     receivers = load(job.edges.receivers + e);
    uint32_t lanes =
        below(senders, job.edges.sender_ids.size) & below(receivers, job.edges.receiver_ids.size);
    if (job.dropped) lanes &= zero_bytes<kLanes<Id>>(job.dropped + e);
    const int64_t at = offsets.place + place;
    store_chosen(job.out.senders + at, moved(senders, offsets.sender), lanes);
    store_chosen(job.out.receivers + at, moved(receivers, offsets.receiver), lanes);
    if (ids) store_chosen(ids + at, moved(lane_numbers<Id>(), e), lanes);
    place += count_bits(lanes);
  }
  for (; e < end && place < stop; ++e) {
    if (job.keeps(e)) job.write(e, place++, offsets);
  }
}

JG_VECTOR_END

template <int kBytes, class Id>
int64_t count_kept(const EdgeCopy<Id>& job, int64_t begin, int64_t end) {
  return count(job, begin, end);
}

template <int kBytes, class Id>
void copy_kept(const EdgeCopy<Id>& job, int64_t begin, int64_t end, int64_t place, int64_t kept) {
  copy(job, begin, end, place, place + kept);
}

template int64_t count_kept<JG_VECTOR_BYTES>(const EdgeCopy<int32_t>&, int64_t, int64_t);
template int64_t count_kept<JG_VECTOR_BYTES>(const EdgeCopy<int64_t>&, int64_t, int64_t);
template void copy_kept<JG_VECTOR_BYTES>(const EdgeCopy<int32_t>&, int64_t, int64_t, int64_t,
                                         int64_t);
template void copy_kept<JG_VECTOR_BYTES>(const EdgeCopy<int64_t>&, int64_t, int64_t, int64_t,
                                         int64_t);

}  // namespace jg
