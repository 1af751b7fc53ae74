#include "ainode/node/scheduler/waiting_queue.h"

#include <algorithm>
#include <utility>

#include "ainode/common/base/error.h"

namespace ainode {

WaitingQueue::Line& WaitingQueue::line_of(JobId job) {
  return lines_.try_emplace(job, Line{.due = share_}).first->second;
}

void WaitingQueue::push(const Ticket& ticket) { line_of(ticket.job).tickets.push_back(ticket); }

void WaitingQueue::put_back(const Ticket& ticket) {
  line_of(ticket.job).tickets.push_front(ticket);
}

const Ticket* WaitingQueue::head(const std::set<JobId>& passed_over) const {
  const auto rank = [](const Line& line) { return std::pair(line.due, line.tickets.front().id); };
  const Line* best = nullptr;
  for (const auto& [job, line] : lines_) {
    if (line.paused || passed_over.contains(job)) continue;
    if (best == nullptr || rank(line) < rank(*best)) best = &line;
  }
  return best == nullptr ? nullptr : &best->tickets.front();
}

Ticket WaitingQueue::pop(const std::set<JobId>& passed_over) {
  const Ticket* next = head(passed_over);
  AINODE_ASSERT(next != nullptr);
  const Ticket ticket = *next;
  const auto tokens = static_cast<double>(ticket.work.total_effort());
  const auto sharing =
      std::ranges::count_if(lines_, [](const auto& entry) { return !entry.second.paused; });

  Line& line = lines_.at(ticket.job);
  // Never behind the job being served, or newcomers could pass a job that is due without end.
  share_ = std::max(share_, line.due) + tokens / static_cast<double>(sharing);
  line.due += tokens;
  line.tickets.pop_front();
  if (line.tickets.empty()) lines_.erase(ticket.job);
  return ticket;
}

void WaitingQueue::set_paused(JobId job, bool paused) {
  const auto found = lines_.find(job);
  if (found == lines_.end()) return;
  Line& line = found->second;
  // A job saves up no share while it is paused.
  if (line.paused) line.due = std::max(line.due, share_);
  line.paused = paused;
}

void WaitingQueue::remove_job(JobId job) { lines_.erase(job); }

int64_t WaitingQueue::size() const {
  int64_t count = 0;
  for (const auto& [job, line] : lines_) count += std::ssize(line.tickets);
  return count;
}

}  // namespace ainode
