// The CPU's FFI handler and its Python module.

#include "cpu/denormals.h"
#include "cpu/executor.h"
#include "cpu/settings.h"
#include "ops/binding.h"

namespace jg {
namespace {

ffi::Error run(ffi::ThreadPool pool, ffi::RemainingArgs args, ffi::RemainingRets results,
               ffi::Dictionary attributes) {
  return handle(args, results, attributes, [&](Call& call) {
    for (const Buffer& output : call.outputs()) prefer_huge_pages(output.data, output.bytes());
    const KeepDenormals mode;
    const Schedule schedule = [&](std::function<void()> task) { pool.Schedule(std::move(task)); };
    Executor ex(schedule, std::clamp<int>(static_cast<int>(pool.num_threads()), 1, max_threads));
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
