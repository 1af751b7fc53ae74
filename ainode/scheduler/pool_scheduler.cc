#include "ainode/scheduler/pool_scheduler.h"

#include <algorithm>
#include <ranges>
#include <utility>

#include "ainode/base/error.h"

namespace ainode {
namespace {

// Once in company and twice alone, so that a kill from outside is not blamed on a request.
constexpr int kMostDeaths = 3;

}  // namespace

int64_t PoolScheduler::state_bytes() const {
  int64_t bytes = 0;
  for (const Running& request : running_) bytes += request.ticket.work.state_bytes;
  return bytes;
}

int64_t PoolScheduler::message_bytes(int64_t value_bytes) const {
  return value_bytes + limits_.message_bytes_per_request;
}

int64_t PoolScheduler::bytes_to_finish_all(const Work& newcomer) const {
  int64_t largest_step = cost_.bytes(newcomer.largest_pass());
  for (const Running& request : running_) {
    largest_step = std::max(largest_step, cost_.bytes(request.ticket.work.largest_pass()));
  }
  return state_bytes() + newcomer.state_bytes + largest_step;
}

// One step's worth is admitted, which leaves the rest to other pools and to jobs that come later.
// Beyond that every job gets one seat, so that long rollouts do not hold up a short request.
bool PoolScheduler::has_seat_for(const Ticket& ticket) const {
  PassSize size = ticket.work.first_pass;
  bool job_is_seated = false;
  for (const Running& request : running_) {
    size = size + request.next_pass();
    job_is_seated = job_is_seated || request.ticket.job == ticket.job;
  }
  return !job_is_seated ||
         (size.tokens <= limits_.max_step_tokens &&
          state_bytes() + ticket.work.state_bytes + cost_.bytes(size) <= limits_.work_bytes);
}

void PoolScheduler::activate(WaitingQueue& waiting, bool may_refuse) {
  AINODE_ASSERT(step_bytes_ == 0);
  std::vector<JobId> seated;
  while (const Ticket* head = waiting.head(seated)) {
    const Work& work = head->work;
    const int64_t bytes_alone = work.state_bytes + cost_.bytes(work.largest_pass());
    const int64_t bytes_sent = message_bytes(std::max(work.input_bytes, work.output_bytes));
    if (bytes_sent > limits_.message_bytes) {
      finished_.push_back({waiting.pop(seated).id, Ending::kOverMessage, bytes_sent});
    } else if (bytes_alone > limits_.work_bytes && may_refuse) {
      finished_.push_back({waiting.pop(seated).id, Ending::kOverBudget, bytes_alone});
    } else if (running() >= limits_.max_running || bytes_to_finish_all(work) > limits_.work_bytes) {
      return;
    } else if (has_seat_for(*head)) {
      running_.push_back({waiting.pop(seated)});
      if (!seated.empty()) seated.push_back(running_.back().ticket.job);
    } else {
      for (const Running& request : running_) seated.push_back(request.ticket.job);
    }
  }
}

StepPlan PoolScheduler::plan_step() {
  AINODE_ASSERT(step_bytes_ == 0);
  const int64_t room_bytes = limits_.work_bytes - state_bytes();
  StepPlan plan;
  int64_t input_bytes = 0;
  int64_t output_bytes = 0;
  for (Running& request : running_) {
    const Ticket& ticket = request.ticket;
    const bool starts = request.passes_done == 0;
    if (!starts) plan.kept.push_back(ticket.id);

    const PassSize size = plan.size + request.next_pass();
    const int64_t input = input_bytes + message_bytes(starts ? ticket.work.input_bytes : 0);
    const int64_t output = output_bytes + message_bytes(ticket.work.output_bytes);
    const bool may_join = ticket.deaths == 0 && running_.front().ticket.deaths == 0 &&
                          size.tokens <= limits_.max_step_tokens &&
                          cost_.bytes(size) <= room_bytes &&
                          std::max(input, output) <= limits_.message_bytes;
    if (!plan.empty() && !may_join) continue;

    request.in_step = true;
    (starts ? plan.starting : plan.continuing).push_back(ticket.id);
    plan.size = size;
    input_bytes = input;
    output_bytes = output;
  }
  if (!plan.empty()) step_bytes_ = cost_.bytes(plan.size);
  AINODE_ASSERT(step_bytes_ <= room_bytes);
  return plan;
}

void PoolScheduler::end_step() {
  std::erase_if(running_, [](const Running& request) { return request.cancelled; });
  for (Running& request : running_) request.in_step = false;
  step_bytes_ = 0;
}

void PoolScheduler::step_done() {
  for (Running& request : running_) request.passes_done += request.in_step ? 1 : 0;
  std::ranges::stable_partition(running_, [](const Running& request) { return !request.in_step; });
  end_step();
  std::erase_if(running_, [&](const Running& request) {
    const bool answered = request.passes_done == request.ticket.work.passes;
    if (answered) finished_.push_back({request.ticket.id});
    return answered;
  });
}

void PoolScheduler::step_cancelled() { end_step(); }

void PoolScheduler::step_out_of_memory(WaitingQueue& waiting) {
  constexpr double kBeyondRoom = 1.1;
  const int64_t room_bytes = limits_.work_bytes - state_bytes();
  // A lone request says little of the others, so it leaves the estimate as it is.
  if (std::ranges::count(running_, true, &Running::in_step) == 1) {
    Running& lone = *std::ranges::find(running_, true, &Running::in_step);
    if (!lone.cancelled) {
      const double needed = kBeyondRoom * static_cast<double>(limits_.work_bytes);
      finished_.push_back({lone.ticket.id, Ending::kOverBudget, static_cast<int64_t>(needed)});
    }
    lone.cancelled = true;
  } else {
    const double factor = kBeyondRoom * static_cast<double>(room_bytes - cost_.fixed_bytes) /
                          static_cast<double>(step_bytes_ - cost_.fixed_bytes);
    cost_.bytes_per_token *= factor;
    cost_.bytes_per_token_pair *= factor;
  }
  end_step();
  while (!running_.empty() && bytes_to_finish_all({}) > limits_.work_bytes) {
    waiting.put_back(running_.back().ticket);
    running_.pop_back();
  }
}

void PoolScheduler::worker_died(WaitingQueue& waiting) {
  for (Running& request : std::views::reverse(running_)) {
    if (request.cancelled) continue;
    if (request.in_step && ++request.ticket.deaths == kMostDeaths) {
      finished_.push_back({request.ticket.id, Ending::kKillsWorkers});
    } else {
      waiting.put_back(request.ticket);
    }
  }
  running_.clear();
  step_bytes_ = 0;
}

void PoolScheduler::cancel_job(JobId job) {
  for (Running& request : running_) {
    request.cancelled = request.cancelled || request.ticket.job == job;
  }
  // While a step is under way the worker still holds them all.
  if (step_bytes_ == 0) end_step();
}

bool PoolScheduler::step_is_unwanted() const {
  return step_bytes_ > 0 && std::ranges::all_of(running_, [](const Running& request) {
           return request.cancelled || !request.in_step;
         });
}

std::vector<FinishedRequest> PoolScheduler::take_finished() { return std::exchange(finished_, {}); }

}  // namespace ainode
