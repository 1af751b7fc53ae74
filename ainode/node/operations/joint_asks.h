#pragma once

#include <span>
#include <vector>

#include "ainode/node/operations/model_adapter.h"

namespace ainode {

// A window, and one model's attempt at it.
struct WindowAttempt {
  Window* window = nullptr;
  Attempt* attempt = nullptr;
};

// The most that a joint request and its prediction take. It is just under what a worker accepts.
inline constexpr int64_t kMostJointBytes = 4 * kMiB - 256 * kKiB;

// Sorts one model's attempts, which have requests, into those that go to it together. A model that
// reads several rows gets the windows that have the same steps ahead, as far as one pass takes
// them: rows are lined up by position, so any other window would show its past as the others'
// future. The choice depends on the group alone, and never on a pool or on what else is running.
// `are_a_part` says that the group's other windows are in another round.
std::vector<std::vector<WindowAttempt>> find_joint_sets(const ModelAdapter& adapter,
                                                        const Group& group,
                                                        std::vector<WindowAttempt> attempts,
                                                        bool are_a_part);

// Takes the requests out of the attempts.
Request take_joint_request(std::span<const WindowAttempt> set);

}  // namespace ainode
