#pragma once

#include <memory>
#include <string>
#include <string_view>

#include "ainode/common/base/precision.h"
#include "ainode/common/model_info/model_spec.h"

namespace ainode {

// Chooses the family from the text of a config.json, and checks its values. `source` names the
// file in errors.
std::shared_ptr<const ModelSpec> parse_model_spec(std::string_view config,
                                                  const std::string& source);
// The same from a folder, whose weights it does not look at.
std::shared_ptr<const ModelSpec> read_model_spec(const std::string& folder);

// Those in which the family's published weights keep their accuracy; bench/run measures it.
std::vector<Precision> precisions_of_family(std::string_view family);

// The spec of the model in `folder`, whose weights are checked against it.
std::shared_ptr<const ModelSpec> read_checked_model_spec(const std::string& folder);

}  // namespace ainode
