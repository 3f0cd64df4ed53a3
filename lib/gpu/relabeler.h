#pragma once

#include "ops/hash_relabeler.h"

namespace jg {

template <class Id>
using Relabeler = HashRelabeler<Id>;

}  // namespace jg
