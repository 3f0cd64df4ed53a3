#include "ops/call.h"

#include <cstdio>

#include "executor.h"

namespace jg {
namespace {

std::string describe(const FaultMessage& message, int64_t value) {
  char real[32];
  std::snprintf(real, sizeof real, "%g", bit_cast<double>(value));
  const std::pair<std::string_view, std::string> fields[] = {
      {"{argument}", std::string(message.argument)},
      {"{value}", std::to_string(value)},
      {"{real}", real},
      {"{limit}", std::to_string(message.limit)}};
  std::string text = message.text;
  for (const auto& [field, filling] : fields) {
    for (size_t at; (at = text.find(field)) != std::string::npos;) {
      text.replace(at, field.size(), filling);
    }
  }
  return text;
}

const Kernel& find_kernel(std::string_view name) {
  for (const Kernel* kernel : Kernel::all()) {
    if (kernel->name == name) return *kernel;
  }
  throw std::logic_error("no kernel is named " + std::string(name) + "; rebuild jaxgraph");
}

// An item starts out ok if every status that it was given is.
FaultRecord* start_statuses(Executor& ex, const Call& call) {
  const int64_t faults = call.most_faults();
  FaultRecord* records = ex.scratch<FaultRecord>(faults);
  int32_t* statuses = call.out<int32_t>("status").first.data;
  const Batched<const int32_t> given = call.in<int32_t>("status");
  if (given.first.given && given.first.size != kStatusWords) {
    throw BadArgument("an argument's status has the wrong shape; build it with its constructor");
  }
  const int64_t items = call.items();
  ex.for_each(std::max<int64_t>(items, faults), [=] JG_DEVICE(int64_t i) {
    if (i < faults) records[i] = {};
    if (i >= items) return;
    int32_t* status = statuses + i * kStatusWords;
    status[kOk] = !given.first.given || given[i][kOk];
    status[kNeededNodes] = status[kNeededEdges] = 0;
  });
  return records;
}

}  // namespace

Call::Call(std::vector<Buffer> inputs, std::vector<Buffer> outputs,
           std::vector<Attribute> attributes)
    : inputs_(std::move(inputs)),
      outputs_(std::move(outputs)),
      attributes_(std::move(attributes)),
      batch_rank_(static_cast<int>(outputs_[0].dims.size) - 1) {
  for (int axis = 0; axis < batch_rank_; ++axis) items_ *= outputs_[0].dims[axis];
}

void Call::run(Executor& ex) {
  if (items_ == 0) return;
  const Kernel& kernel = find_kernel(text("kernel"));
  records_ = start_statuses(ex, *this);
  const auto& form = width(kernel.switch_on) == 8 ? kernel.wide : kernel.narrow;
  if (const auto* of_call = std::get_if<Kernel::OfCall>(&form)) {
    (*of_call)(ex, *this);
  } else {
    int64_t elements = 0;
    for (const Buffer& output : outputs_) elements += item_size(output);
    ex.for_each_task(items_, 500 + 2 * elements, [&](Executor& own, int64_t index) {
      Item item(*this, index);
      std::get<Kernel::OfItem>(form)(own, item);
    });
  }
  if (!flag("check") || messages_.empty()) return;
  const std::vector<FaultRecord> records = ex.read_back(records_, messages_.size());
  for (size_t i = 0; i < records.size(); ++i) {
    if (records[i].raised) throw BadArgument(describe(messages_[i], records[i].value()));
  }
}

const Buffer* Call::find(const std::vector<Buffer>& buffers, std::string_view name, int nth) {
  for (const Buffer& buffer : buffers) {
    if (buffer.name == name && nth-- == 0) return &buffer;
  }
  return nullptr;
}

const Attribute& Call::find_attribute(std::string_view name) const {
  for (const Attribute& attribute : attributes_) {
    if (attribute.name == name) return attribute;
  }
  throw std::logic_error("the attribute " + std::string(name) + " is missing; rebuild jaxgraph");
}

int Call::width(std::string_view name) const {
  const Buffer* buffer = find(inputs_, name, 0);
  if (!buffer) buffer = find(outputs_, name, 0);
  return buffer ? buffer->width : 0;
}

int64_t Call::dim(std::string_view name, int axis) const {
  const Buffer* buffer = find(inputs_, name, 0);
  if (!buffer) buffer = find(outputs_, name, 0);
  if (!buffer) throw std::logic_error("the buffer " + std::string(name) + " is missing");
  return buffer->dims[batch_rank_ + axis];
}

int64_t Call::item_size(const Buffer& buffer) const {
  int64_t size = 1;
  for (int axis = batch_rank_; axis < buffer.dims.size; ++axis) size *= buffer.dims[axis];
  return size;
}

BatchMap Call::batch_map(const Buffer& buffer) const {
  BatchMap map;
  bool in_run = false;
  int64_t step = 1;
  for (int axis = batch_rank_ - 1; axis >= 0; --axis) {
    const int64_t length = outputs_[0].dims[axis];
    if (length == 1) continue;
    const bool full = buffer.dims[axis] == length;
    if (full && !in_run) {
      if (map.runs == BatchMap::kMaxRuns) {
        throw BadArgument("too many nested vmaps alternate between mapping and sharing " +
                          std::string(buffer.name) + "; merge some of them with a reshape");
      }
      map.step[map.runs] = step;
      map.length[map.runs++] = 1;
    }
    if (full) map.length[map.runs - 1] *= length;
    in_run = full;
    step *= length;
  }
  return map;
}

BatchedIds Call::ids(const Buffer* buffer) const {
  if (!buffer) return {};
  if (buffer->width != 8) require_width(*buffer, 4);
  return {{buffer->data, item_size(*buffer), true, buffer->width == 8}, batch_map(*buffer)};
}

void Call::require_width(const Buffer& buffer, int width) const {
  if (buffer.width == width) return;
  throw BadArgument(std::string(buffer.name) + " has " + std::to_string(8 * buffer.width) +
                    "-bit elements where " + std::to_string(8 * width) +
                    "-bit ones are needed; build graphs with their constructors");
}

Fault Call::declare(int index, int64_t item, FaultMessage message) {
  if (index >= most_faults()) throw std::logic_error("a kernel declared too many faults");
  if (item == 0) messages_.push_back(message);
  return {static_cast<int32_t*>(outputs_[0].data) + item * kStatusWords, records_ + index};
}

FaultMessage bad_id_message(std::string_view argument, int64_t size) {
  return {
      "{argument} holds {value}, which is out of range; use ids in [0, {limit}), or {limit} "
      "for padding",
      argument, size};
}

FaultMessage capacity_message(std::string_view argument, int64_t size) {
  return {"{argument} is {limit}, but the result needs {value}; raise it to at least that",
          argument, size};
}

IdSpace Item::id_space(std::string_view argument, int64_t size) {
  return {size, fault(bad_id_message(argument, size))};
}

Capacity Item::capacity(std::string_view argument, int64_t size) {
  return {size, fault(capacity_message(argument, size))};
}

Kernel::Kernel(std::string_view name, std::string_view switch_on, OfItem narrow, OfItem wide)
    : name(name), switch_on(switch_on), narrow(narrow), wide(wide) {
  all().push_back(this);
}

Kernel::Kernel(std::string_view name, std::string_view switch_on, OfCall narrow, OfCall wide)
    : name(name), switch_on(switch_on), narrow(narrow), wide(wide) {
  all().push_back(this);
}

std::vector<const Kernel*>& Kernel::all() {
  static std::vector<const Kernel*> kernels;
  return kernels;
}

}  // namespace jg
