// Copies `values[ids]`, with zeros for padding. XLA's gather does not fetch rows ahead on a CPU.

#include "executor.h"
#include "ops/call.h"

namespace jg {
namespace {

template <class T>
void gather_rows(Executor& ex, Call& call) {
  const Batched<const T> values = call.in<T>("values");
  const BatchedIds all_ids = call.in_ids("ids");
  const int64_t slots = call.dim("values", 0), width = call.dim("values", 1);
  const int64_t count = all_ids.first.size;
  const Fault bad_id = call.fault(bad_id_message("ids", slots));
  T* out = call.out<T>("result").first.data;
  // The items are elements, so that a GPU's threads read neighboring ones.
  ex.for_each_range(call.items() * count * width, [=] JG_HD(int64_t i, int64_t end) {
    constexpr int64_t kAhead = 8;
    for (int64_t row = i / width; i < end; ++row) {
      const int64_t item = row / count, place = row % count;
      const Ids ids = all_ids[item];
      const T* table = values[item].data;
      if (place + kAhead < count && in_range(ids[place + kAhead], slots)) {
        prefetch_row(table + ids[place + kAhead] * width, width);
      }
      const int64_t stop = std::min(end, (row + 1) * width);
      if (IdSpace{slots, Call::fault_of(bad_id, item)}.real(ids[place])) {
        for (const int64_t shift = (ids[place] - row) * width; i < stop; ++i) {
          out[i] = table[i + shift];
        }
      } else {
        for (; i < stop; ++i) out[i] = 0;
      }
    }
  });
}

const Kernel kernel("gather_rows", "values", gather_rows<float>, gather_rows<double>);

}  // namespace
}  // namespace jg
