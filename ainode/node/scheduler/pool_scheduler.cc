#include "ainode/node/scheduler/pool_scheduler.h"

#include <algorithm>
#include <ranges>
#include <utility>

#include "ainode/common/base/error.h"

namespace ainode {

int64_t PoolScheduler::state_bytes() const {
  int64_t bytes = 0;
  for (const Running& request : running_) bytes += request.ticket.work.state_bytes;
  return bytes;
}

int64_t PoolScheduler::held_bytes() const {
  int64_t bytes = state_bytes();
  for (const Running& request : running_) {
    if (request.holds_pass) bytes += cost_.bytes(request.next_pass());
  }
  return bytes;
}

int64_t PoolScheduler::in_flight_bytes() const {
  return batch_bytes_.empty() ? 0 : std::ranges::max(batch_bytes_);
}

int64_t PoolScheduler::message_bytes(int64_t value_bytes) const {
  return value_bytes + limits_.message_bytes_per_request;
}

bool PoolScheduler::is_within_token_limit(const PassSize& size) const {
  return size.effort() <= limits_.max_batch_tokens ||
         (limits_.parallel_requests > 0 && size.rows <= limits_.parallel_requests);
}

bool PoolScheduler::is_oversized(const Running& request) const {
  return !is_within_token_limit(request.next_pass());
}

bool PoolScheduler::fits_one_batch(const PassSize& size, int64_t room_bytes) const {
  return is_within_token_limit(size) &&
         cost_.bytes(size) <= std::min(room_bytes, batch_ceiling_bytes_);
}

bool PoolScheduler::has_running_request(JobId job) const {
  return std::ranges::any_of(running_,
                             [&](const Running& request) { return request.ticket.job == job; });
}

bool PoolScheduler::has_room_for(const Ticket& ticket) const {
  int64_t largest_pass = cost_.bytes(ticket.work.largest_pass());
  for (const Running& request : running_) {
    if (ticket.needs_whole_pool || request.ticket.needs_whole_pool) return false;
    largest_pass = std::max(largest_pass, cost_.bytes(request.ticket.work.largest_pass()));
  }
  return running() < limits_.max_running &&
         ticket.work.state_bytes + std::max(state_bytes() + largest_pass, reserved_bytes()) <=
             limits_.work_bytes;
}

// One batch's worth is admitted, which leaves the rest to other pools and to jobs that come later.
// Beyond that every job gets one seat, so that long rollouts do not hold up a short request.
bool PoolScheduler::has_slot_for(const Ticket& ticket) const {
  PassSize size = ticket.work.first_pass;
  bool job_is_running = false;
  for (const Running& request : running_) {
    if (request.batch != kNoBatch) continue;
    size = size + request.next_pass();
    job_is_running = job_is_running || request.ticket.job == ticket.job;
  }
  return !job_is_running ||
         fits_one_batch(size, limits_.work_bytes - state_bytes() - ticket.work.state_bytes);
}

void PoolScheduler::activate(WaitingQueue& waiting, bool may_refuse) {
  std::set<JobId> passed_over;
  while (const Ticket* head = waiting.head(passed_over)) {
    const Work& work = head->work;
    const int64_t bytes_alone = work.state_bytes + cost_.bytes(work.largest_pass());
    const int64_t bytes_sent = message_bytes(std::max(work.input_bytes, work.output_bytes));
    if (bytes_sent > limits_.message_bytes) {
      finished_.push_back({waiting.pop(passed_over).id, Ending::kOverMessage, bytes_sent});
    } else if (bytes_alone > limits_.work_bytes && may_refuse) {
      finished_.push_back({waiting.pop(passed_over).id, Ending::kOverBudget, bytes_alone});
    } else if (!has_room_for(*head)) {
      if (!has_running_request(head->job)) return;
      passed_over.insert(head->job);
    } else if (has_slot_for(*head)) {
      // It came while those ran, so its turn is before theirs.
      const auto place = std::ranges::find(running_, true, &Running::ran_last);
      const JobId job = running_.insert(place, {waiting.pop(passed_over)})->ticket.job;
      if (!passed_over.empty()) passed_over.insert(job);
    } else {
      for (const Running& request : running_) passed_over.insert(request.ticket.job);
    }
  }
}

// The first in the rotation. If that one must wait for memory, only passes that hold some go on.
PoolScheduler::Running* PoolScheduler::choose_leader() {
  // A suspect runs with nothing else in flight, so that the blame falls where it belongs.
  const auto is_suspect_in_batch = [](const Running& request) {
    return request.batch != kNoBatch && request.ticket.blame > 0;
  };
  if (std::ranges::any_of(running_, is_suspect_in_batch)) return nullptr;
  const int64_t room_bytes = limits_.work_bytes - held_bytes();
  bool is_blocked = false;
  for (Running& request : running_) {
    if (request.batch != kNoBatch) continue;
    const int64_t beside_bytes = is_oversized(request) ? in_flight_bytes() : 0;
    is_blocked = is_blocked || cost_.bytes(request.next_pass()) + beside_bytes > room_bytes;
    if (is_blocked && !request.holds_pass) continue;
    return request.ticket.blame > 0 && !batch_bytes_.empty() ? nullptr : &request;
  }
  return nullptr;
}

void PoolScheduler::add_to_batch(Running& request, BatchPlan& plan) const {
  (request.is_begun ? plan.continuing : plan.starting).push_back(request.ticket.id);
  plan.size = plan.size + request.next_pass();
  request.batch = batches_in_flight();
  request.is_begun = true;
}

void PoolScheduler::add_company(Running& leader, BatchPlan& plan) {
  const int64_t room_bytes = limits_.work_bytes - held_bytes();
  int64_t input_bytes = message_bytes(leader.ticket.work.input_bytes);
  int64_t output_bytes = message_bytes(leader.ticket.work.output_bytes);
  for (Running& request : running_) {
    if (request.batch != kNoBatch || request.ticket.blame > 0) continue;
    const Work& work = request.ticket.work;
    const int64_t input = input_bytes + message_bytes(request.is_begun ? 0 : work.input_bytes);
    const int64_t output = output_bytes + message_bytes(work.output_bytes);
    if (std::max(input, output) > limits_.message_bytes ||
        !fits_one_batch(plan.size + request.next_pass(), room_bytes)) {
      continue;
    }
    add_to_batch(request, plan);
    input_bytes = input;
    output_bytes = output;
  }
}

BatchPlan PoolScheduler::plan_batch() {
  Running* const leader =
      batches_in_flight() < limits_.max_batches_in_flight ? choose_leader() : nullptr;
  if (leader == nullptr) return {};
  BatchPlan plan{.may_yield = is_oversized(*leader)};
  for (const Running& request : running_) {
    if (request.is_begun) plan.kept.push_back(request.ticket.id);
  }
  add_to_batch(*leader, plan);
  leader->holds_pass = plan.may_yield;
  if (!plan.may_yield && leader->ticket.blame == 0) add_company(*leader, plan);
  batch_bytes_.push_back(plan.may_yield ? 0 : cost_.bytes(plan.size));
  AINODE_ASSERT(reserved_bytes() <= limits_.work_bytes);
  return plan;
}

void PoolScheduler::end_batch() {
  batch_bytes_.pop_front();
  for (Running& request : running_) {
    request.ran_last = request.batch == 0;
    request.batch = std::max(request.batch - 1, kNoBatch);
  }
  std::erase_if(running_,
                [](const Running& request) { return request.cancelled && request.ran_last; });
  std::ranges::stable_partition(running_, [](const Running& request) { return !request.ran_last; });
}

void PoolScheduler::batch_done() {
  batch_ceiling_bytes_ =
      std::min(limits_.work_bytes, batch_ceiling_bytes_ + 1 + batch_ceiling_bytes_ / 64);
  end_batch();
  for (Running& request : running_) {
    if (!request.ran_last) continue;
    request.holds_pass = false;
    if (++request.passes_done == request.ticket.work.passes)
      finished_.push_back({request.ticket.id});
  }
  std::erase_if(running_, [](const Running& request) {
    return request.passes_done == request.ticket.work.passes;
  });
}

void PoolScheduler::batch_yielded() { end_batch(); }

void PoolScheduler::batch_cancelled() {
  end_batch();
  for (Running& request : running_) {
    if (!request.ran_last) continue;
    request.holds_pass = false;
    request.is_begun = request.passes_done > 0;
  }
}

void PoolScheduler::batch_out_of_memory(WaitingQueue& waiting) {
  if (std::ranges::count(running_, 0, &Running::batch) > 1) {
    batch_ceiling_bytes_ = batch_bytes_.front() / 4 * 3;
  } else if (Running& lone = *std::ranges::find(running_, 0, &Running::batch);
             !std::exchange(lone.cancelled, true)) {
    if (std::exchange(lone.ticket.needs_whole_pool, true)) {
      finished_.push_back({lone.ticket.id, Ending::kOutOfMemory});
    } else {
      waiting.put_back(lone.ticket);
    }
  }
  batch_cancelled();
}

void PoolScheduler::worker_died(WaitingQueue& waiting, Death death) {
  for (Running& request : std::views::reverse(running_)) {
    if (request.cancelled) continue;
    if (request.batch != kNoBatch) request.ticket.blame += static_cast<int>(death);
    if (request.ticket.blame >= kMostBlame) {
      finished_.push_back({request.ticket.id, Ending::kKillsWorkers});
    } else {
      waiting.put_back(request.ticket);
    }
  }
  running_.clear();
  batch_bytes_.clear();
}

void PoolScheduler::cancel_job(JobId job) {
  for (Running& request : running_) {
    request.cancelled = request.cancelled || request.ticket.job == job;
  }
  // The worker drops the others before its next batch.
  std::erase_if(running_, [](const Running& request) {
    return request.cancelled && request.batch == kNoBatch;
  });
}

bool PoolScheduler::batch_is_unwanted(int64_t place) const {
  return std::ranges::all_of(running_, [&](const Running& request) {
    return request.cancelled || request.batch != place;
  });
}

std::vector<FinishedRequest> PoolScheduler::take_finished() { return std::exchange(finished_, {}); }

}  // namespace ainode
