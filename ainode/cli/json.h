#pragma once

#include <nlohmann/json.hpp>
#include <string>

#include "ainode/client/listings.h"

namespace ainode {

using Json = nlohmann::ordered_json;

// A listing as --json prints it: an object for each row, with times in ISO 8601.
Json as_json(const std::vector<Row>& rows);

// Indented, and ending in a newline.
std::string format_json(const Json& json);

}  // namespace ainode
