#pragma once

#include <cmath>
#include <cstdint>
#include <string>
#include <variant>
#include <vector>

#include "ainode/common/base/error.h"
#include "ainode/common/base/precision.h"
#include "ainode/common/model_info/profile.h"
#include "ainode/common/model_info/request.h"

// The node sends Load, and the worker answers Ready or Refused. Before that it may answer
// AwaitsTurn any number of times, and go on at the node's Turn. Once it is ready, each Batch is
// answered by a BatchDone, in order. Progress may come before any answer.
namespace ainode::message {

// The most bytes of one message. A GPU's batches are larger: a full one of Chronos-2, at 64 steps
// ahead, returns 9 MiB.
inline constexpr int64_t kCpuSlotBytes = int64_t{4} << 20;
inline constexpr int64_t kGpuSlotBytes = int64_t{12} << 20;
// How much of a message a batch's requests may fill, each counted with kBytesPerRequest on top of
// its values.
constexpr int64_t payload_bytes(int64_t slot_bytes) { return slot_bytes - (int64_t{1} << 17); }
inline constexpr int64_t kBytesPerRequest = 104;
// For one request. It is the same on every device, so that all pools of a model take the same
// series.
inline constexpr int64_t kMostRequestBytes = payload_bytes(kCpuSlotBytes);
// The rest of the message holds two lists of this many ids, which bounds a pool's max_running.
inline constexpr int64_t kMostRunning = 4096;

// Tells a new worker which model to load, on which cores and within which budget.
struct Load {
  // Empty for the classical pool, which has no files.
  std::string folder;
  std::string log_tag;
  std::vector<int32_t> cores;
  bool is_gpu = false;
  int64_t budget_bytes = 0;
  // What an earlier worker of the pool measured, or zeros.
  Profile saved_profile;
  Precision precision = Precision::kFloat32;
  // With several ranks, the worker also inherits their RankLink's segment.
  int64_t ranks = 1;
  int64_t rank = 0;
  // On a GPU: use none of the CUDA backend's optimisations.
  bool is_portable = false;
};

// A starting worker needs the device to itself for a moment, as to time its warm-up.
struct AwaitsTurn {};
// The node has given it the device.
struct Turn {};

// The worker has loaded the model and warmed up.
struct Ready {
  Profile profile;
  int64_t peak_bytes = 0;
  // For the pool's status, if the worker does not run as it usually would.
  std::string note;
};

// The model cannot be served, and trying again will not help.
struct Refused {
  ErrorCode code = ErrorCode::kInternal;
  std::string reason;
};

// A request that this worker has not seen before.
struct NewRequest {
  RequestId id = 0;
  Request request;
  bool wants_partials = false;
};

// Asks for one pass of the model over some requests.
struct Batch {
  // Requests begun earlier whose state is still wanted. The worker drops all others first.
  std::vector<RequestId> kept;
  // The requests of `kept` that are in this pass.
  std::vector<RequestId> continuing;
  std::vector<NewRequest> starting;
  // A batch of one request yields between layers after this long, and a later batch continues it.
  double slice_seconds = HUGE_VAL;
};

// The worker is not hung.
struct Progress {};

// A request's forecast.
struct Predicted {
  RequestId id = 0;
  Prediction prediction;
};

enum class BatchOutcome : uint8_t { kDone, kYielded, kCancelled, kOutOfMemory };

// The reply to a Batch. After kCancelled or kOutOfMemory no request has advanced, and the starting
// ones are forgotten.
struct BatchDone {
  BatchOutcome outcome = BatchOutcome::kDone;
  std::vector<Predicted> finished;
  // The forecasts so far of the unfinished requests that have `wants_partials`.
  std::vector<Predicted> partial;
  // What the batch's own tensors took at their peak.
  int64_t batch_bytes = 0;
  // All that the worker held at the batch's peak, and after it.
  int64_t peak_bytes = 0;
  int64_t held_bytes = 0;
};

using Message = std::variant<Load, Ready, Refused, Batch, Progress, BatchDone, AwaitsTurn, Turn>;

}  // namespace ainode::message
