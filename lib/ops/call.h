// One call of a kernel: its operands, results and attributes by name, and its faults.
#pragma once

#include <stdexcept>
#include <string>
#include <string_view>
#include <variant>
#include <vector>

#include "core/batch.h"
#include "core/status.h"

namespace jg {

class Executor;

// A mistake in what the caller passed, as opposed to a failure of the machine.
struct BadArgument : std::runtime_error {
  using std::runtime_error::runtime_error;
};

struct Buffer {
  std::string_view name;
  void* data;
  int width;  // Bytes in an element.
  Span<const int64_t> dims;

  size_t bytes() const {
    size_t total = width;
    for (int axis = 0; axis < dims.size; ++axis) total *= dims[axis];
    return total;
  }
};

struct Attribute {
  std::string_view name;
  std::variant<int64_t, std::string_view, Span<const int64_t>> value;
};

// A message may hold {value} or {real}, which the kernel reports, and {argument} and {limit}.
struct FaultMessage {
  const char* text = nullptr;
  std::string_view argument;
  int64_t limit = 0;
};

// The whole batch. Results have every batch axis; "status" is the first of them.
class Call {
 public:
  Call(std::vector<Buffer> inputs, std::vector<Buffer> outputs, std::vector<Attribute> attributes);

  int64_t items() const { return items_; }
  std::vector<Buffer>& inputs() { return inputs_; }
  std::vector<Buffer>& outputs() { return outputs_; }

  int64_t integer(std::string_view name) const { return attribute<int64_t>(name); }
  bool flag(std::string_view name) const { return integer(name) != 0; }
  std::string_view text(std::string_view name) const { return attribute<std::string_view>(name); }
  Span<const int64_t> integers(std::string_view name) const {
    return attribute<Span<const int64_t>>(name);
  }

  // `nth` picks among buffers that share a name. One that is absent is not `given`.
  template <class T>
  Batched<const T> in(std::string_view name, int nth = 0) const {
    return typed<const T>(find(inputs_, name, nth));
  }
  template <class T>
  Batched<T> out(std::string_view name, int nth = 0) const {
    return typed<T>(find(outputs_, name, nth));
  }
  BatchedIds in_ids(std::string_view name, int nth = 0) const {
    return ids(find(inputs_, name, nth));
  }
  BatchedIds out_ids(std::string_view name) const { return ids(find(outputs_, name, 0)); }

  // Of an operand, or else a result. The width of an absent one is 0; axes skip the batch.
  int width(std::string_view name) const;
  int64_t dim(std::string_view name, int axis) const;

  // Declares a fault of item 0; `of(item)` gives that of another.
  Fault fault(FaultMessage message) { return declare(declared_++, 0, message); }

  // Runs the kernel that the attributes name. Throws BadArgument for a fault, under "check".
  void run(Executor& ex);

  // A kernel declares a fault or two for each buffer, at most.
  int64_t most_faults() const { return 32 + 2 * (inputs_.size() + outputs_.size()); }

 private:
  friend class Item;

  static const Buffer* find(const std::vector<Buffer>& buffers, std::string_view name, int nth);
  const Attribute& find_attribute(std::string_view name) const;
  int64_t item_size(const Buffer& buffer) const;
  BatchMap batch_map(const Buffer& buffer) const;
  BatchedIds ids(const Buffer* buffer) const;
  void require_width(const Buffer& buffer, int width) const;
  Fault declare(int index, int64_t item, FaultMessage message);

  template <class T>
  T attribute(std::string_view name) const {
    return std::get<T>(find_attribute(name).value);
  }
  template <class T>
  Batched<T> typed(const Buffer* buffer) const {
    if (!buffer) return {};
    require_width(*buffer, sizeof(T));
    return {{static_cast<T*>(buffer->data), item_size(*buffer), true}, batch_map(*buffer)};
  }

  std::vector<Buffer> inputs_, outputs_;
  std::vector<Attribute> attributes_;
  int batch_rank_;
  int64_t items_ = 1;
  FaultRecord* records_ = nullptr;
  std::vector<FaultMessage> messages_;
  int declared_ = 0;
};

// One item of the batch. Every item of a call must declare the same faults in the same order.
class Item {
 public:
  Item(Call& call, int64_t index) : call(call), index_(index) {}

  template <class T>
  Span<const T> in(std::string_view name, int nth = 0) const {
    return call.in<T>(name, nth)[index_];
  }
  template <class T>
  Span<T> out(std::string_view name, int nth = 0) const {
    return call.out<T>(name, nth)[index_];
  }
  Ids in_ids(std::string_view name, int nth = 0) const { return call.in_ids(name, nth)[index_]; }
  Ids out_ids(std::string_view name) const { return call.out_ids(name)[index_]; }

  Fault fault(FaultMessage message) { return call.declare(declared_++, index_, message); }
  IdSpace id_space(std::string_view argument, int64_t size);
  Capacity capacity(std::string_view argument, int64_t size);

  Call& call;

 private:
  int64_t index_;
  int declared_ = 0;
};

// Messages that ops over a whole batch share with Item.
FaultMessage bad_id_message(std::string_view argument, int64_t size);
FaultMessage capacity_message(std::string_view argument, int64_t size);

// Defining one of these at namespace scope registers a kernel. The width of the buffer named
// `switch_on` chooses between its 32-bit and 64-bit forms. A kernel takes either one item, and is
// looped over the batch, or the whole call.
struct Kernel {
  using OfItem = void (*)(Executor&, Item&);
  using OfCall = void (*)(Executor&, Call&);

  Kernel(std::string_view name, std::string_view switch_on, OfItem narrow, OfItem wide);
  Kernel(std::string_view name, std::string_view switch_on, OfCall narrow, OfCall wide);

  static std::vector<const Kernel*>& all();

  std::string_view name, switch_on;
  std::variant<OfItem, OfCall> narrow, wide;
};

}  // namespace jg
