#pragma once

#include <optional>

#include "ainode/common/model_info/model_spec.h"
#include "tests/support/files.h"

namespace ainode::test {

// Downloads it if need be. Nothing if the hub cannot be reached.
std::optional<LocalModel> find_weights(const std::string& model);

}  // namespace ainode::test

#define SKIP_WITHOUT_MODEL(model) \
  if (!::ainode::test::find_weights(model)) GTEST_SKIP() << "cannot download " << (model)
