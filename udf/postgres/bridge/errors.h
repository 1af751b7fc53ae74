#pragma once

#include "udf/postgres/bridge/bridge.h"

namespace ainode::postgres {

// Words the exception being handled as PostgreSQL would, with a SQLSTATE and a hint.
void remember_exception() noexcept;
AinodeError last_error();

// Returns whether `work` threw nothing.
template <typename Work>
bool guarded(const Work& work) noexcept {
  try {
    work();
    return true;
  } catch (...) {
    remember_exception();
    return false;
  }
}

}  // namespace ainode::postgres
