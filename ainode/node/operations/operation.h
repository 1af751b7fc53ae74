#pragma once

#include <functional>
#include <memory>
#include <string>
#include <vector>

#include "ainode/common/model_info/model_spec.h"
#include "ainode/node/operations/group.h"
#include "ainode/node/operations/settings.h"
#include "ainode/node/operations/task.h"

namespace ainode {

// One of the models that a call names.
struct ChosenModel {
  std::string id;
  // id@revision
  std::string label;
  // Null for a model that is worked out in the node, as a baseline is.
  std::shared_ptr<const ModelSpec> spec;
  // The call names `auto`, and this is one of the models that it draws on.
  bool is_for_auto = false;
};

// One SQL function's logic, applied to one group. It asks `group.rounds` for forecasts as often as
// it likes, and leaves a result in each member. It runs on many groups at once, on any threads, so
// it changes nothing but its group. It awaits every Task that it starts.
using Operation = std::function<Task(Group& group)>;

// Each function of the table has one of these, in the file of its name. `settings` outlive the
// operation. They throw an Error for settings that the models do not take.
#define AINODE_DECLARE(name, ...) \
  Operation make_##name(const JobSettings& settings, const std::vector<ChosenModel>& models);
AINODE_FUNCTIONS(AINODE_DECLARE)
#undef AINODE_DECLARE

// That of `settings.function`.
inline Operation make_operation(const JobSettings& settings,
                                const std::vector<ChosenModel>& models) {
#define AINODE_MAKE(each, ...) \
  if (settings.function.name == #each) return make_##each(settings, models);
  AINODE_FUNCTIONS(AINODE_MAKE)
#undef AINODE_MAKE
  return nullptr;
}

}  // namespace ainode
