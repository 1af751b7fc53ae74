#pragma once

#include "ainode/common/channel/rank_link.h"
#include "ainode/worker/models/model.h"

namespace ainode {

// `spec`, `backend` and `link` outlive the model. `on_progress` is called as each tensor is read.
std::unique_ptr<Model> load_model(
    const ModelSpec& spec, const std::string& folder, const Backend& backend,
    Precision precision = Precision::kFloat32, const std::function<void()>& on_progress = [] {},
    RankLink& link = RankLink::alone());

}  // namespace ainode
