#include "ainode/node/jobs/group_runner.h"

#include <algorithm>

#include "ainode/common/channel/messages.h"
#include "ainode/node/operations/joint_asks.h"

namespace ainode {
namespace {

// Small enough for the processor's cache, and for malloc to reuse the memory of one reply for the
// next.
constexpr int64_t kReplyBytes = 384 * kKiB;

static_assert(kMostJointBytes < message::kMostRequestBytes);

// The result of a backtest is ok whatever became of its windows.
SeriesStatus status_for_metrics(const SeriesResult& result) {
  const bool has_failed =
      std::ranges::count(result.windows, SeriesStatus::kFailed, &WindowResult::status) > 0;
  return has_failed ? SeriesStatus::kFailed : result.status;
}

}  // namespace

GroupRunner::GroupRunner(const JobSettings& settings, std::vector<ChosenModel> models,
                         MemoryBudget& node_memory, int64_t job_bytes, ThreadPool& threads,
                         Callbacks callbacks)
    : settings_(settings),
      models_(std::move(models)),
      operation_(make_operation(settings, models_)),
      estimator_(settings, models_),
      callbacks_(std::move(callbacks)),
      threads_(threads),
      node_memory_(node_memory),
      place_(node_memory),
      group_memory_(job_bytes),
      request_memory_(job_bytes) {}

MemoryBudget::Claim GroupRunner::claim_for(const GroupMemory& needed) const {
  const int64_t bytes =
      needed.held_bytes + std::max<int64_t>(needed.scratch_bytes - scratch_bytes_, 0);
  const int64_t own_bytes = group_memory_.held_bytes() + request_memory_.held_bytes();
  // A job's first group may be any light claim. Further ones are light up to a quarter of that in
  // all, so that a job of small groups keeps moving while large ones queue, but cannot fill the
  // reserve.
  const int64_t light_bytes = node_memory_.light_bytes() / (own_bytes == 0 ? 1 : 4);
  return {bytes, own_bytes + bytes <= light_bytes};
}

bool GroupRunner::accept(SeriesGroup& group, int64_t index) {
  const std::optional<GroupMemory> estimate = estimator_.memory_for(group);
  const GroupMemory needed = next_.emplace(estimate.value_or(GroupMemory()));
  if (!has_own_room()) {
    place_.leave();
    return false;
  }
  // It covers the group until the reservations below do.
  const MemoryBudget::Hold admission = place_.try_hold(claim_for(needed));
  if (!admission) return false;
  next_.reset();
  if (needed.scratch_bytes > scratch_bytes_) {
    scratch_bytes_ = needed.scratch_bytes;
    scratch_ = node_memory_.hold(scratch_bytes_);
  }
  ++accepted_;
  accepted_bytes_ += needed.held_bytes;
  OpenGroup& open = open_
                        .emplace_hint(open_.end(), index,
                                      OpenGroup{index, std::move(group), estimate.has_value(),
                                                reserve(group_memory_, needed.held_bytes)})
                        ->second;
  awaiting_turn_.insert(awaiting_turn_.end(), index);
  // Nothing is reserved for the rows of a group that is refused, so they must go at once.
  if (!open.fits) {
    Allowance now{Clock::time_point::max(), 1};
    std::vector<std::vector<NumberedRequest>> none;
    advance(open, now);
    collect(open, none);
  }
  return true;
}

void GroupRunner::expect(int64_t group_bytes) {
  if (group_bytes > 0) next_ = estimator_.memory_for(group_bytes).value_or(GroupMemory());
}

bool GroupRunner::awaits_room() { return next_ && has_own_room() && credit() == 0; }

int64_t GroupRunner::credit() {
  constexpr int64_t kGuessedGroupBytes = 64 * kKiB;
  const int64_t group_bytes = accepted_ == 0 ? kGuessedGroupBytes : accepted_bytes_ / accepted_;
  int64_t free_bytes = 0;
  if (has_own_room()) free_bytes = place_.ask(claim_for(next_.value_or(GroupMemory{group_bytes})));
  if (!has_own_room() || !next_) place_.leave();
  // A client that has not said what comes next must get to offer it, or it would never be in line.
  if (!next_ && group_memory_.held_bytes() == 0) free_bytes = std::max<int64_t>(free_bytes, 1);
  return divide_up(std::clamp<int64_t>(group_memory_.free_bytes(), 0, free_bytes), group_bytes);
}

// The scratch covers one round. Further ones leave the node's reserve to light claims.
int64_t GroupRunner::request_room() const {
  const int64_t bytes = std::min(request_memory_.free_bytes(), node_memory_.spare_bytes());
  return asked_.empty() ? std::max<int64_t>(bytes, 1) : bytes;
}

std::vector<GroupRunner::OpenGroup*> GroupRunner::choose_groups() {
  // Few enough that the first requests reach the pools soon.
  constexpr size_t kNewGroupsPerThread = 64;
  std::set<int64_t> indexes = std::exchange(answered_, {});
  const size_t most = may_ask() ? indexes.size() + kNewGroupsPerThread * threads_.threads() : 0;
  while (indexes.size() < most && !awaiting_turn_.empty())
    indexes.insert(awaiting_turn_.extract(awaiting_turn_.begin()));
  std::vector<OpenGroup*> groups;
  groups.reserve(indexes.size());
  for (const int64_t index : indexes) groups.push_back(&open_.at(index));
  return groups;
}

void GroupRunner::work(Clock::time_point deadline) {
  // Waking a thread is not worth it for less.
  constexpr int64_t kLeastBytesPerThread = 128 * kKiB;
  while (can_work()) {
    const std::vector<OpenGroup*> groups = choose_groups();
    int64_t bytes = 0;
    for (const OpenGroup* open : groups) bytes += open->memory.own.get_deleter().bytes;
    // Each further thread needs scratch of its own.
    const int64_t affordable =
        std::max<int64_t>(node_memory_.spare_bytes(), 0) / 2 / (scratch_bytes_ + 1);
    const int64_t helpers =
        std::min({bytes / kLeastBytesPerThread, affordable, std::ssize(groups) - 1,
                  static_cast<int64_t>(threads_.threads()) - 1});
    const MemoryBudget::Hold scratch = node_memory_.hold(helpers * scratch_bytes_);
    Allowance allowance{deadline, request_room()};
    threads_.for_each(groups.size(), 1 + helpers,
                      [&](size_t i) { advance(*groups[i], allowance); });

    std::vector<std::vector<NumberedRequest>> requests(models_.size());
    for (OpenGroup* open : groups) collect(*open, requests);
    for (size_t model = 0; model < requests.size(); ++model) {
      if (!requests[model].empty()) callbacks_.submit(model, std::move(requests[model]));
    }
    if (Clock::now() >= deadline) return;
  }
}

void GroupRunner::advance(OpenGroup& open, Allowance& allowance) const try {
  const auto take_asked = [&] {
    for (std::shared_ptr<Round>& round : open.group->rounds.take_asked()) {
      int64_t bytes = 0;
      for (const Ask& ask : round->asks) {
        const Work work = models_[ask.model].spec->work(ask.request.shape);
        bytes += kKiB + work.input_bytes + work.output_bytes;
      }
      allowance.bytes -= bytes;
      open.asked_with_bytes.emplace_back(std::move(round), bytes);
    }
  };
  for (const std::shared_ptr<PendingRound>& pending : std::exchange(open.answered, {})) {
    if (pending->round->waiter) pending->round->waiter.resume();
    take_asked();
  }
  while (!open.task || (!open.task->is_done() && open.group->rounds.wants_turn())) {
    if (allowance.bytes <= 0 || Clock::now() >= allowance.deadline) return;
    if (open.task) {
      open.group->rounds.give_turn();
    } else {
      open.group = std::make_unique<Group>(std::move(open.input), open.index, settings_, open.fits);
      open.task.emplace(operation_(*open.group));
    }
    take_asked();
  }
  if (!open.task->is_done()) return;
  open.task->rethrow_failure();
  open.result = std::make_shared<SeriesResult>(open.group->take_result());
  open.task.reset();
  open.group.reset();
} catch (...) {
  open.failure = std::current_exception();
}

void GroupRunner::collect(OpenGroup& open, std::vector<std::vector<NumberedRequest>>& requests) {
  if (open.failure) std::rethrow_exception(open.failure);
  if (!open.result && (!open.group || open.group->rounds.wants_turn())) {
    awaiting_turn_.insert(open.index);
  } else {
    awaiting_turn_.erase(open.index);
  }
  if (open.result) {
    add_result(std::move(open.result));
    return;
  }
  if (open.group) open.memory = reserve(group_memory_, open.group->size_bytes());
  for (auto& [round, bytes] : std::exchange(open.asked_with_bytes, {})) {
    const auto pending = std::make_shared<PendingRound>(&open, round, round->asks.size(),
                                                        reserve(request_memory_, bytes));
    for (size_t place = 0; place < round->asks.size(); ++place) {
      Ask& ask = round->asks[place];
      asked_.try_emplace(next_request_, pending, place);
      requests[ask.model].push_back({next_request_++, std::move(ask.request)});
    }
  }
}

void GroupRunner::deliver(Answer answer) {
  const auto found = asked_.find(answer.number);
  if (found == asked_.end()) return;
  const auto [pending, place] = found->second;
  OpenGroup& open = *pending->open;
  if (answer.kind == Answer::Kind::kPartial) {
    if (pending->round->on_partial) pending->round->on_partial(std::move(answer.prediction));
    if (const std::shared_ptr<SeriesResult> partial = std::move(open.group->partial_result)) {
      partial->index = open.index;
      partials_[open.index] = partial;
    }
    return;
  }
  asked_.erase(found);
  Ask& ask = pending->round->asks[place];
  ask.prediction = std::move(answer.prediction);
  if (answer.kind != Answer::Kind::kPredicted) {
    ask.error = SeriesError(
        answer.kind == Answer::Kind::kTooLarge ? SeriesStatus::kTooLarge : SeriesStatus::kFailed,
        "{}", answer.reason);
  }
  if (--pending->unanswered > 0) return;
  open.answered.push_back(pending);
  answered_.insert(open.index);
}

void GroupRunner::add_result(std::shared_ptr<SeriesResult> result) {
  open_.erase(result->index);
  partials_.erase(result->index);
  if (open_.empty()) {
    scratch_bytes_ = 0;
    scratch_.reset();
  }
  if (result->members.empty()) callbacks_.on_series(status_for_metrics(*result));
  for (const SeriesResult& member : result->members)
    callbacks_.on_series(status_for_metrics(member));
  Reservation memory = reserve(group_memory_, kKiB + result->size_bytes());
  results_.push_back({std::move(result), std::move(memory)});
}

void GroupRunner::stop() {
  // With no time left, only the answers that have come are taken up.
  if (!answered_.empty()) work({});
  next_.reset();
  place_.leave();
  asked_.clear();
  awaiting_turn_.clear();
  while (!open_.empty()) {
    add_result(std::make_shared<SeriesResult>(
        WindowResult{.status = SeriesStatus::kStopped, .message = "the client stopped the job"},
        open_.begin()->first));
  }
}

std::vector<GroupRunner::Result> GroupRunner::take_partials(const HasRoom& has_room) {
  std::vector<Result> taken;
  for (int64_t bytes = 0; bytes < kReplyBytes && !partials_.empty();
       bytes += taken.back()->size_bytes()) {
    if (!has_room(partials_.begin()->second->size_bytes())) break;
    taken.push_back(std::move(partials_.extract(partials_.begin()).mapped()));
  }
  return taken;
}

std::vector<GroupRunner::Result> GroupRunner::first_results(const HasRoom& has_room) const {
  std::vector<Result> results;
  int64_t bytes = 0;
  for (const Done& done : results_) {
    const int64_t result_bytes = done.result->size_bytes();
    if (bytes >= kReplyBytes || !has_room(result_bytes)) break;
    bytes += result_bytes;
    results.push_back(done.result);
  }
  return results;
}

}  // namespace ainode
