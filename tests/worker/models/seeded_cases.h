#pragma once

#include <nlohmann/json.hpp>

#include "ainode/common/model_info/request.h"

// For tests of the cases that make_seeded_cases.py describes. seeded_test.cc defines these.
namespace ainode::test {

Request seeded_request(const nlohmann::json& example);
double worst_seeded_error(const nlohmann::json& example, const Prediction& prediction);

}  // namespace ainode::test
