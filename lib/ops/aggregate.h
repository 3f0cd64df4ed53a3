// Reducing each receiver's messages: what the back ends' loops are given.
#pragma once

#include "executor.h"

namespace jg {

// A long row is reduced in tiles of this many messages first, counted from its own start. That
// spreads a hub over threads, and leaves the order of additions the same on every device.
constexpr int64_t kTile = 256;

// Message p is `weight(p) * row(p)`. They are in order of (receiver, edge id).
template <class T>
struct Messages {
  Count size;
  int64_t width;
  const T* values;
  const int64_t* senders;
  const T* weights;           // Null if all are 1.
  const BitsOf<T>* edge_ids;  // Only for a maximum.

  JG_INLINE const T* row(int64_t p) const { return values + senders[p] * width; }
  JG_INLINE T weight(int64_t p) const { return weights ? weights[p] : T{1}; }
};

// `[spans, width]` results. A maximum also notes the first edge that attains it.
template <class T>
struct Reduced {
  T* values = nullptr;
  BitsOf<T>* winners = nullptr;
};

// Span i's tiles come first, and then the messages that are left.
struct Terms {
  int64_t tile, tile_end, message, message_end;
};

template <class T>
struct ReductionJob {
  Messages<T> messages;
  int64_t spans;
  const int64_t *begins, *ends;
  Reduced<T> tiles;  // Null while the tiles themselves are reduced.
  Reduced<T> out;    // An empty span gets 0, and `no_edge` as its winner.
  BitsOf<T> no_edge;

  JG_INLINE Terms terms(int64_t i) const {
    const int64_t begin = begins[i], whole = tiles.values ? (ends[i] - begin) / kTile : 0;
    return {begin / kTile, begin / kTile + whole, begin + whole * kTile, ends[i]};
  }
};

// Each back end's step. In a maximum the first NaN wins, as does the first among equals.
template <class T>
void reduce_spans(Executor& ex, const ReductionJob<T>& job);

}  // namespace jg
