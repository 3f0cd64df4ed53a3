// Which slot of a list holds each node, for lists in which most look-ups miss.
#pragma once

#include "ops/hash_relabeler.h"

namespace jg {

// A bit for each value of an id's low bits answers a miss with no branch. If every id has its own
// bit, the bits before it number its entry, and all of this is small enough to stay in cache.
// Otherwise the entries are in a hash table.
template <class Id>
struct NodeSlots {
  using Slot = typename IdTable<Id>::Label;
  static constexpr Slot kNone = IdTable<Id>::kUnseen;

  uint32_t* bits;
  int64_t low_bits;
  Id* bits_before;  // For each word, or null with a hash table.
  IdTable<Id> table;
  int64_t* distinct = nullptr;  // How many ids it holds, if it is exact.

  JG_INLINE bool exact() const { return bits_before; }
  JG_INLINE bool may_hold(int64_t id) const { return bits[(id & low_bits) >> 5] >> (id & 31) & 1; }

  // Of an id that the list holds.
  JG_INLINE Slot* entry(int64_t id) const {
    if (!exact()) return table.entry(static_cast<Id>(id));
    return table.labels + bits_before[id >> 5] +
           count_bits(bits[id >> 5] & ((1u << (id & 31)) - 1));
  }

  // The first slot that holds an id, or kNone.
  JG_INLINE Slot find(int64_t id) const {
    return !may_hold(id) ? kNone : exact() ? *entry(id) : table.find(static_cast<Id>(id));
  }
};

// Ids from `num_ids` on are padding.
template <class Id>
NodeSlots<Id> index_nodes(Executor& ex, Span<Id> nodes, int64_t num_ids) {
  const int bits = std::max(bits_for(std::min(num_ids + 1, 256 * nodes.size)), 5);
  const int64_t words = std::min(int64_t{1} << (bits - 5), num_ids / 32 + 1);
  NodeSlots<Id> built{
      ex.scratch<uint32_t>(words), static_cast<int64_t>(low_bits(bits)), nullptr, {}};
  if (num_ids <= built.low_bits) {
    built.bits_before = ex.scratch<Id>(words);
    built.distinct = ex.scratch<int64_t>(1);
    built.table = {nullptr, ex.scratch<typename NodeSlots<Id>::Slot>(nodes.size), nodes.size};
  } else {
    built.table = HashRelabeler<Id>(ex, num_ids, 2 * nodes.size).table();
  }
  const NodeSlots<Id> slots = built;
  const bool alone = fill_alone(ex, nodes.size, nodes.size * sizeof(Id));
  const int64_t cost = alone ? 0 : 2;
  fill(ex, slots.bits, words, 0);
  ex.for_each(
      nodes.size,
      [=] JG_DEVICE(int64_t i) {
        if (nodes[i] < num_ids) claim_bit(slots.bits, nodes[i] & slots.low_bits, alone);
      },
      cost);
  if (slots.exact()) {
    if (!alone) fill(ex, slots.table.labels, nodes.size, slots.kNone);
    ex.scan(
        words, [=] JG_DEVICE(int64_t w) -> int64_t { return count_bits(slots.bits[w]); },
        [=] JG_DEVICE(int64_t w, int64_t before, int64_t) {
          slots.bits_before[w] = static_cast<Id>(before);
        },
        [=] JG_DEVICE(int64_t total) { *slots.distinct = total; }, cost);
  }
  ex.for_each(
      nodes.size,
      [=] JG_DEVICE(int64_t back) {
        const int64_t i = nodes.size - 1 - back;  // So that the first slot is written last.
        if (nodes[i] >= num_ids) return;
        alone ? void(*slots.entry(nodes[i]) = i) : void(atomic_min(slots.entry(nodes[i]), i));
      },
      cost);
  return slots;
}

}  // namespace jg
