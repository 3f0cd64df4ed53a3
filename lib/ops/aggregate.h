// Reducing each receiver's messages: what the back ends' steps are given.
#pragma once

#include "executor.h"
#include "ops/messages.h"

namespace jg {

// A long row is reduced in tiles of this many messages, counted from its own start. Its result is
// that of the tiles, in order, and then of the remainder. That spreads a hub over threads, keeps
// its sum accurate, and leaves the order of additions the same on every device.
constexpr int64_t kTile = 256;

// Integers are summed as unsigned ones, which wrap, and compared as signed ones.
template <class T>
constexpr bool kMayBeSummed = std::is_floating_point_v<T> || std::is_unsigned_v<T>;

#define JG_FOR_EACH_SUMMED_TYPE(F) F(float) F(double) F(uint32_t) F(uint64_t)
#define JG_FOR_EACH_REDUCED_TYPE(F) JG_FOR_EACH_SUMMED_TYPE(F) F(int32_t) F(int64_t)

// The real edges in order of (item, receiver, edge id). Shared edges are listed once for all items.
struct ListedEdges {
  Count size;
  const int64_t* senders;
  const int64_t* ids;  // Null if nothing depends on them.
};

// `[spans, width]` results. A maximum also notes the first edge that attains it.
template <class T>
struct Reduced {
  T* values;
  BitsOf<T>* winners;
};

// What one result is made of: tiles [tile, tile_end), and then the listed edges [edge, edge_end).
struct Terms {
  int64_t item, receiver, tile, tile_end, edge, edge_end;

  JG_INLINE int64_t count() const { return (tile_end - tile) * kTile + edge_end - edge; }
};

// A job has `spans` results for each item: one a tile, or one a receiver.
template <class T>
struct ReductionJob {
  BatchMessages<T> messages;
  ListedEdges edges;
  int64_t items, spans;
  bool shared;
  const Terms* tile_terms;  // Null once the tiles are reduced.
  const int64_t* offsets;   // Where each receiver's edges begin.
  int64_t tiles_an_item;
  Reduced<T> tiles, out;  // An empty span gets 0, and `no_edge` as its winner.
  BitsOf<T> no_edge;
  T* counts;  // Given for a mean.

  // The tiles of edges that are not shared are one list, and each names its own item.
  JG_INLINE Terms terms(int64_t item, int64_t span) const {
    if (tile_terms) {
      Terms tile = tile_terms[span];
      tile.item += item;
      return tile;
    }
    const int64_t* row = offsets + (shared ? 0 : item * spans) + span;
    const int64_t whole = (row[1] - row[0]) / kTile;
    const int64_t tile = (shared ? item * tiles_an_item : 0) + row[0] / kTile;
    return {item, span, tile, tile + whole, row[0] + whole * kTile, row[1]};
  }
};

// In a maximum the first NaN wins, as does the first among equals.
template <class T>
void reduce_spans(Executor& ex, const ReductionJob<T>& job);

// Writes the same sums or means straight from the edges, if that is faster than grouping them.
template <class T>
bool try_scatter(Executor& ex, const BatchEdges& edges, const ReductionJob<T>& job);

#define JG_DEFINE_REDUCE_SPANS(T) template void reduce_spans(Executor&, const ReductionJob<T>&);
#define JG_DEFINE_TRY_SCATTER(T) \
  template bool try_scatter(Executor&, const BatchEdges&, const ReductionJob<T>&);

}  // namespace jg
