// The CPU's FFI handler and its Python module.

#include "cpu/denormals.h"
#include "cpu/executor.h"
#include "cpu/settings.h"
#include "ops/binding.h"

namespace jg {
namespace {

// A large result is often fresh memory. Threads that met on a page would each clear one.
void map_output(Executor& ex, const Buffer& output) {
  prefer_huge_pages(output.data, output.bytes());
  if (output.bytes() < 2 * kHugePage) return;
  const auto begin = reinterpret_cast<uintptr_t>(output.data), end = begin + output.bytes();
  const uintptr_t first = begin / kHugePage;
  ex.for_each((end - 1) / kHugePage + 1 - first,
              [=](int64_t i) {
                populate(std::max(begin, (first + i) * kHugePage),
                         std::min(end, (first + i + 1) * kHugePage));
              },
              100000);
}

ffi::Error run(ffi::ThreadPool pool, ffi::RemainingArgs args, ffi::RemainingRets results,
               ffi::Dictionary attributes) {
  return handle(args, results, attributes, [&](Call& call) {
    const KeepDenormals mode;
    const Schedule schedule = [&](std::function<void()> task) { pool.Schedule(std::move(task)); };
    Executor ex(schedule, std::clamp<int>(static_cast<int>(pool.num_threads()), 1, max_threads));
    for (const Buffer& output : call.outputs()) map_output(ex, output);
    call.run(ex);
  });
}

XLA_FFI_DEFINE_HANDLER(
    handler, run, ffi::Ffi::Bind().Ctx<ffi::ThreadPool>().RemainingArgs().RemainingRets().Attrs());

}  // namespace
}  // namespace jg

JG_DEFINE_MODULE(JG_MODULE, python) {
  jg::export_kernels(python, jg::handler);
  python.def("limit_threads", [](int threads) { jg::max_threads = std::max(threads, 1); });
  python.def("limit_vector_bytes", [](int bytes) {
    jg::max_vector_bytes = bytes;
    return jg::vector_bytes();
  });
}
