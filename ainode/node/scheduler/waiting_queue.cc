#include "ainode/node/scheduler/waiting_queue.h"

#include <algorithm>
#include <utility>

#include "ainode/common/base/error.h"

namespace ainode {

void WaitingQueue::change_line(JobId job, const auto& change) {
  Line& line = lines_.try_emplace(job, Line{.due = share_}).first->second;
  const auto count = [&](int64_t sign) {
    size_ += sign * std::ssize(line.tickets);
    sharing_jobs_ += line.paused || line.tickets.empty() ? 0 : sign;
  };
  const auto rank = [&] { return Rank(line.due, line.tickets.front().id, job); };
  if (line.is_ranked()) ranks_.erase(rank());
  count(-1);
  change(line);
  count(1);
  if (line.is_ranked()) ranks_.insert(rank());
  if (line.tickets.empty()) lines_.erase(job);
}

void WaitingQueue::push(const Ticket& ticket) {
  change_line(ticket.job, [&](Line& line) { line.tickets.push_back(ticket); });
}

void WaitingQueue::put_back(const Ticket& ticket) {
  change_line(ticket.job, [&](Line& line) { line.tickets.push_front(ticket); });
}

const Ticket* WaitingQueue::head() const {
  return ranks_.empty() ? nullptr : &lines_.at(std::get<2>(*ranks_.begin())).tickets.front();
}

Ticket WaitingQueue::pop() {
  AINODE_ASSERT(head() != nullptr);
  const Ticket ticket = *head();
  const auto tokens = static_cast<double>(ticket.work.total_effort());
  const double tokens_each = tokens / static_cast<double>(sharing_jobs_);
  change_line(ticket.job, [&](Line& line) {
    // Never behind the job being served, or newcomers could pass a job that is due without end.
    share_ = std::max(share_, line.due) + tokens_each;
    line.due += tokens;
    line.tickets.pop_front();
  });
  return ticket;
}

void WaitingQueue::pass_over(JobId job) {
  if (!lines_.contains(job)) return;
  change_line(job, [](Line& line) { line.is_passed_over = true; });
  passed_over_.push_back(job);
}

void WaitingQueue::end_passing_over() {
  for (const JobId job : std::exchange(passed_over_, {}))
    change_line(job, [](Line& line) { line.is_passed_over = false; });
}

void WaitingQueue::set_paused(JobId job, bool paused) {
  change_line(job, [&](Line& line) {
    // A job saves up no share while it is paused.
    if (line.paused) line.due = std::max(line.due, share_);
    line.paused = paused;
  });
}

void WaitingQueue::remove_job(JobId job) {
  change_line(job, [](Line& line) { line.tickets.clear(); });
}

}  // namespace ainode
