// The bridge from XLA's FFI and from Python to Call. Only a back end's module.cc includes it.
#pragma once

#include <nanobind/nanobind.h>

#include <cstdio>

#include "ops/call.h"
#include "xla/ffi/api/ffi.h"

namespace jg {

namespace ffi = xla::ffi;

// `names` lists the buffers, each followed by a space.
inline Buffer next_buffer(std::string_view& names, const ffi::AnyBuffer& buffer) {
  const std::string_view name = names.substr(0, names.find(' '));
  names.remove_prefix(std::min(names.size(), name.size() + 1));
  const auto dims = buffer.dimensions();
  return {name,
          buffer.untyped_data(),
          static_cast<int>(ffi::ByteWidth(buffer.element_type())),
          {dims.begin(), static_cast<int64_t>(dims.size()), true}};
}

inline Call decode(ffi::RemainingArgs args, ffi::RemainingRets results, ffi::Dictionary values) {
  std::vector<Attribute> attributes;
  attributes.reserve(values.size());
  for (auto it = values.begin(); it != values.end(); ++it) {
    if (values.isa<int64_t>(it)) {
      attributes.push_back({*it, *values.get<int64_t>(*it)});
    } else if (values.isa<std::string_view>(it)) {
      attributes.push_back({*it, *values.get<std::string_view>(*it)});
    } else {
      const auto list = values.get<ffi::Span<const int64_t>>(*it).value();
      attributes.push_back(
          {*it, Span<const int64_t>{list.begin(), static_cast<int64_t>(list.size()), true}});
    }
  }
  std::string_view names = values.get<std::string_view>("buffers").value();
  std::vector<Buffer> inputs(args.size()), outputs(results.size());
  for (size_t i = 0; i < inputs.size(); ++i) {
    inputs[i] = next_buffer(names, args.get<ffi::AnyBuffer>(i).value());
  }
  for (size_t i = 0; i < outputs.size(); ++i) {
    outputs[i] = next_buffer(names, *results.get<ffi::AnyBuffer>(i).value());
  }
  return Call(std::move(inputs), std::move(outputs), std::move(attributes));
}

// Calls `run(call)`, and turns whatever it throws into an error that names the public op.
template <class Run>
ffi::Error handle(ffi::RemainingArgs args, ffi::RemainingRets results, ffi::Dictionary attributes,
                  Run run) {
  const auto fail = [&](ffi::ErrorCode code, const char* reason) {
    const auto op = attributes.get<std::string_view>("op");
    const std::string message = "jaxgraph." + std::string(op ? *op : "?") + ": " + reason;
    // When another device waits in a collective, XLA aborts before it can deliver the error.
    if (attributes.contains("echo")) std::fprintf(stderr, "%s\n", message.c_str());
    return ffi::Error(code, message);
  };
  try {
    Call call = decode(args, results, attributes);
    run(call);
    return ffi::Error::Success();
  } catch (const BadArgument& error) {
    return fail(ffi::ErrorCode::kInvalidArgument, error.what());
  } catch (const std::bad_alloc&) {
    return fail(ffi::ErrorCode::kResourceExhausted,
                "out of memory for scratch space; use smaller inputs or capacities");
  } catch (const std::exception& error) {
    return fail(ffi::ErrorCode::kInternal, error.what());
  }
}

inline void export_kernels(nanobind::module_& python, XLA_FFI_Handler* handler) {
  nanobind::list names;
  for (const Kernel* kernel : Kernel::all()) {
    names.append(nanobind::str(kernel->name.data(), kernel->name.size()));
  }
  python.attr("kernels") = names;
  python.attr("handler") = nanobind::capsule(reinterpret_cast<void*>(handler));
  python.attr("built_with_jaxlib") = JG_JAXLIB;
}

}  // namespace jg

// NB_MODULE pastes its name, so the name has to be expanded first.
#define JG_DEFINE_MODULE(name, variable) NB_MODULE(name, variable)
