#include "ainode/node/scheduler/pool_scheduler.h"

#include <algorithm>
#include <ranges>
#include <utility>

#include "ainode/common/base/error.h"
#include "ainode/common/base/units.h"

namespace ainode {

int64_t PoolScheduler::held_bytes(const Running& request) const {
  return request.ticket.work.state_bytes +
         (request.holds_pass ? cost_.bytes(request.next_pass()) : 0);
}

int64_t PoolScheduler::held_bytes() const {
  int64_t bytes = 0;
  for (const Running& request : running_) bytes += held_bytes(request);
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

// A batch takes only its share of `max_running`, or a second one could never be in flight.
bool PoolScheduler::fits_one_batch(int64_t requests, const PassSize& size,
                                   int64_t room_bytes) const {
  return requests <= divide_up(limits_.max_running, limits_.max_batches_in_flight) &&
         is_within_token_limit(size) &&
         cost_.bytes(size) <= std::min(room_bytes, batch_ceiling_bytes_);
}

void PoolScheduler::add_to_totals(const Running& request, Totals& totals) const {
  const Ticket& ticket = request.ticket;
  ++totals.requests;
  totals.state_bytes += ticket.work.state_bytes;
  totals.held_bytes += held_bytes(request);
  totals.largest_pass_bytes =
      std::max(totals.largest_pass_bytes, cost_.bytes(ticket.work.largest_pass()));
  totals.needs_whole_pool = totals.needs_whole_pool || ticket.needs_whole_pool;
  totals.jobs.insert(ticket.job);
  if (request.batch != kNoBatch) return;
  totals.next_batch = totals.next_batch + request.next_pass();
  ++totals.next_batch_requests;
  totals.next_batch_jobs.insert(ticket.job);
}

bool PoolScheduler::has_room_for(const Ticket& ticket, const Totals& totals) const {
  if (totals.requests > 0 && (ticket.needs_whole_pool || totals.needs_whole_pool)) return false;
  const int64_t largest_pass_bytes =
      std::max(totals.largest_pass_bytes, cost_.bytes(ticket.work.largest_pass()));
  const int64_t taken_bytes =
      std::max(totals.state_bytes + largest_pass_bytes, totals.held_bytes + in_flight_bytes());
  return totals.requests < limits_.max_running &&
         ticket.work.state_bytes + taken_bytes <= limits_.work_bytes;
}

// One batch's worth is admitted, which leaves the rest to other pools and to jobs that come later.
// Beyond that every job gets one request in, so that long rollouts do not hold up a short request.
bool PoolScheduler::has_slot_for(const Ticket& ticket, const Totals& totals) const {
  return !totals.next_batch_jobs.contains(ticket.job) ||
         fits_one_batch(totals.next_batch_requests + 1, totals.next_batch + ticket.work.first_pass,
                        limits_.work_bytes - totals.state_bytes - ticket.work.state_bytes);
}

void PoolScheduler::activate(WaitingQueue& waiting, bool may_refuse) {
  if (waiting.head() == nullptr) return;
  Totals totals;
  for (const Running& request : running_) add_to_totals(request, totals);
  const int64_t running_before = running();
  // Once one job has had to wait, each of the others may bring in just one request.
  bool is_full = false;
  while (const Ticket* head = waiting.head()) {
    const Work& work = head->work;
    const int64_t bytes_alone = work.state_bytes + cost_.bytes(work.largest_pass());
    const int64_t bytes_sent = message_bytes(std::max(work.input_bytes, work.output_bytes));
    if (bytes_sent > limits_.most_request_bytes) {
      finished_.push_back({waiting.pop().id, Ending::kOverMessage, bytes_sent});
    } else if (bytes_alone > limits_.work_bytes && may_refuse) {
      finished_.push_back({waiting.pop().id, Ending::kOverBudget, bytes_alone});
    } else if (!has_room_for(*head, totals) || (head->needs_whole_pool && !may_refuse)) {
      if (!totals.jobs.contains(head->job)) break;
      is_full = true;
      waiting.pass_over(head->job);
    } else if (has_slot_for(*head, totals)) {
      running_.push_back({waiting.pop()});
      add_to_totals(running_.back(), totals);
      if (is_full) waiting.pass_over(running_.back().ticket.job);
    } else {
      is_full = true;
      for (const JobId job : totals.jobs) waiting.pass_over(job);
    }
  }
  waiting.end_passing_over();
  // The newcomers waited while the last batch ran, so their turn is before that of its requests.
  const auto newcomers = running_.begin() + running_before;
  std::rotate(std::ranges::find(running_.begin(), newcomers, true, &Running::ran_last), newcomers,
              running_.end());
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
  int64_t requests = 1;
  int64_t input_bytes = message_bytes(leader.ticket.work.input_bytes);
  int64_t output_bytes = message_bytes(leader.ticket.work.output_bytes);
  for (Running& request : running_) {
    if (request.batch != kNoBatch || request.ticket.blame > 0) continue;
    const Work& work = request.ticket.work;
    const int64_t input = input_bytes + message_bytes(request.is_begun ? 0 : work.input_bytes);
    const int64_t output = output_bytes + message_bytes(work.output_bytes);
    if (std::max(input, output) > limits_.message_bytes ||
        !fits_one_batch(requests + 1, plan.size + request.next_pass(), room_bytes)) {
      continue;
    }
    add_to_batch(request, plan);
    ++requests;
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
