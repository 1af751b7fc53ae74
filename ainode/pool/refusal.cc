#include "ainode/pool/refusal.h"

#include "ainode/base/units.h"
#include "ainode/channel/messages.h"

namespace ainode {

Answer explain_refusal(const FinishedRequest& request, int64_t budget_bytes, int64_t work_bytes) {
  constexpr std::string_view kSmaller = "use a shorter context or horizon, or fewer covariates";
  const auto too_large = [](const auto&... reason) {
    return Answer{.kind = Answer::Kind::kTooLarge, .reason = cat(reason...)};
  };
  const auto failed = [](const auto&... reason) {
    return Answer{.kind = Answer::Kind::kFailed, .reason = cat(reason...)};
  };
  switch (request.ending) {
    case Ending::kOverBudget:
      return too_large("the series needs ", format_bytes(request.needed_bytes), " (",
                       request.needed_bytes, " bytes), and a pool of ", format_bytes(budget_bytes),
                       " has ", format_bytes(work_bytes), " beside the model; ", kSmaller,
                       ", or give a [[pool]] more memory", kInTheConfig);
    case Ending::kOverMessage:
      return too_large("the model's input or output would be ", format_bytes(request.needed_bytes),
                       ", and a worker takes ", format_bytes(message::kStepPayloadBytes), "; ",
                       kSmaller);
    case Ending::kOutOfMemory:
      return failed("the series ran out of memory with the pool to itself; see whether another ",
                    "program has filled the device, or ", kSmaller);
    case Ending::kKillsWorkers:
      return failed("the worker died each time that it ran this series; see the node's log");
    case Ending::kAnswered:
      break;
  }
  return failed("the worker left this series out of its answer");
}

}  // namespace ainode
