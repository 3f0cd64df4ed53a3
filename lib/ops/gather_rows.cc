// Copies `values[ids]`, with zeros for padding. XLA's gather does not fetch rows ahead on a CPU.

#include "ops/call.h"
#include "ops/item_ranges.h"

namespace jg {
namespace {

template <class T>
void gather_rows(Executor& ex, Call& call) {
  const Batched<const T> values = call.in<T>("values");
  const BatchedIds all_ids = call.in_ids("ids");
  const int64_t slots = call.dim("values", 0), width = call.dim("values", 1);
  const int64_t count = all_ids.first.size;
  const Fault bad_id = call.fault(bad_id_message("ids", slots));
  T* result = call.out<T>("result").first.data;
  // The loop is over elements, so that a GPU's threads read neighboring ones.
  const auto copy = [=] JG_DEVICE(int64_t item, int64_t i, int64_t end) {
    constexpr int64_t kAhead = 8;
    const Ids ids = all_ids[item];
    const IdSpace rows{slots, bad_id.of(item)};
    const T* __restrict table = values[item].data;
    T* __restrict out = result + item * count * width;
    for (int64_t place = i / width; i < end; ++place) {
      if (i + kAhead * width < end && in_range(ids[place + kAhead], slots)) {
        prefetch_row(table + ids[place + kAhead] * width, width);
      }
      const int64_t id = ids[place], stop = std::min(end, (place + 1) * width);
      if (rows.real(id)) {
        for (const int64_t shift = (id - place) * width; i < stop; ++i) out[i] = table[i + shift];
      } else {
        for (; i < stop; ++i) out[i] = 0;
      }
    }
  };
  for_each_range_of_items(ex, call.items(), count * width, copy, 1);
}

const Kernel kernel("gather_rows", "values", gather_rows<float>, gather_rows<double>);

}  // namespace
}  // namespace jg
