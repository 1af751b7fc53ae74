#pragma once

#include <cstdint>
#include <memory>
#include <string>
#include <vector>

#include "ainode/common/base/error.h"
#include "ainode/common/model_info/model_spec.h"
#include "ainode/node/scheduler/waiting_queue.h"

namespace ainode {

// The outcome of one request: a prediction, or the reason why there is none.
struct Answer {
  enum class Kind : uint8_t { kPredicted, kPartial, kTooLarge, kFailed };
  // The number that the job gave the request.
  int64_t number = 0;
  Kind kind = Kind::kPredicted;
  Prediction prediction;
  std::string reason;
};

// How a job hears from the pools. The calls come on the event loop, so they must be brief.
class AnswerSink {
 public:
  virtual ~AnswerSink() = default;
  // The job's place, from 1, among the model's jobs that have not yet run.
  virtual void on_queued(int64_t position) = 0;
  virtual void on_running() = 0;
  // What the job's requests took of a worker's memory in a batch.
  virtual void on_batch(int64_t bytes) = 0;
  // Once for each request, unless the job is cancelled or fails. kPartial answers may come before.
  virtual void on_answer(Answer answer) = 0;
  // No pool can run the model. The job's requests are gone.
  virtual void on_failure(const Error& error) = 0;
};

// A request, with the number by which its job will know the Answer.
struct NumberedRequest {
  int64_t number = 0;
  Request request;
};

// Some of a job's requests, all for one model. A job may submit many times, and to several models.
struct Submission {
  JobId job = 0;
  std::weak_ptr<AnswerSink> sink;
  LocalModel model;
  std::vector<NumberedRequest> requests;
  bool wants_partials = false;
};

// A job's id as clients and logs show it.
inline std::string format_job_id(JobId job) {
  return to_hex({reinterpret_cast<const char*>(&job), sizeof(job)});
}

}  // namespace ainode
