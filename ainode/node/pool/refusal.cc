#include "ainode/node/pool/refusal.h"

#include "ainode/common/base/units.h"
#include "ainode/common/channel/messages.h"

namespace ainode {

Answer explain_refusal(const FinishedRequest& request, int64_t budget_bytes, int64_t work_bytes) {
  constexpr std::string_view kSmaller = "use a shorter context or horizon, or fewer covariates";
  using enum Answer::Kind;
  switch (request.ending) {
    case Ending::kOverBudget:
      return {.kind = kTooLarge,
              .reason = formatted("the series needs {} ({} bytes), and a pool of {} has {} beside "
                                  "the model; {}, or give a [[pool]] more memory{}",
                                  format_bytes(request.needed_bytes), request.needed_bytes,
                                  format_bytes(budget_bytes), format_bytes(work_bytes), kSmaller,
                                  kInTheConfig)};
    case Ending::kOverMessage:
      return {.kind = kTooLarge,
              .reason = formatted(
                  "the model's input or output would be {} ({} bytes), and a worker takes {}; {}",
                  format_bytes(request.needed_bytes), request.needed_bytes,
                  format_bytes(message::kMostRequestBytes), kSmaller)};
    case Ending::kOutOfMemory:
      return {.kind = kFailed,
              .reason = formatted("the series ran out of memory with the pool to itself; see "
                                  "whether another program has filled the device, or {}",
                                  kSmaller)};
    case Ending::kKillsWorkers:
      return {.kind = kFailed,
              .reason = "the worker died each time that it ran this series; see the node's log"};
    case Ending::kAnswered:
      break;
  }
  return {.kind = kFailed, .reason = "the worker left this series out of its answer"};
}

}  // namespace ainode
