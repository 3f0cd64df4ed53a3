// The derivative of `edge_sums` in its weights.

#include "ops/edge_dots.h"

namespace jg {
namespace {

template <class T>
void edge_dots(Executor& ex, Call& call) {
  const BatchEdges edges(call, call.dim("values", 0), call.dim("others", 0));
  multiply_rows<T>(ex, {edges, BatchMessages<T>(call), call.in<T>("others"), call.items(),
                        call.out<T>("result").first.data});
}

const Kernel kernel("edge_dots", "result", edge_dots<float>, edge_dots<double>);

}  // namespace
}  // namespace jg
