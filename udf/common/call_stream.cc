#include "udf/common/call_stream.h"

#include "ainode/common/base/packed.h"
#include "ainode/common/net/serialize.h"

namespace ainode::udf {
namespace {

// Chronos-2's authors advise groups of about this size, so a larger one is sent in parts. A
// remainder of under half as many stays with the last part, where it has others to learn from.
constexpr size_t kPartSeries = 100;
// So that a part fits a frame, and the node's memory.
constexpr int64_t kMostPartBytes = 16 * kMiB;
// Of work on a hierarchy, between the database's looks for a cancel.
constexpr double kSliceSeconds = 0.008;

// Returns whether the type holds all of the result's steps.
bool store_times(const TimeType& type, api::SeriesResult& result) {
  // Returns whether the time is still set.
  const auto store = [&](bool is_set, int64_t& time) {
    const std::optional<int64_t> stored = is_set ? type.to_stored(time) : std::nullopt;
    time = stored.value_or(0);
    return stored.has_value();
  };
  api::Summary& summary = result.summary;
  result.__isset.cutoff = store(result.__isset.cutoff, result.cutoff);
  result.__isset.event_start = store(result.__isset.event_start, result.event_start);
  summary.__isset.first_time = store(summary.__isset.first_time, summary.first_time);
  summary.__isset.last_time = store(summary.__isset.last_time, summary.last_time);
  std::vector<int64_t> times = unpack<int64_t>(result.times, "times");
  for (int64_t& time : times) {
    if (!store(true, time)) return false;
  }
  result.times = pack(times);
  return true;
}

}  // namespace

CallStream::CallStream(Endpoint endpoint, const api::JobOptions& options, Clock::time_point start,
                       const TimeType& time_type, std::string time_col)
    : endpoint_(std::move(endpoint)),
      start_(start),
      options_(options),
      time_type_(time_type),
      time_col_(std::move(time_col)),
      job_(JobStream::open(endpoint_, options, start)) {
  if (!options.grouping_sets.empty()) hierarchy_ = std::make_unique<HierarchyCall>(options_);
}

void CallStream::add(int64_t number, api::Series series, std::vector<int64_t> totals) {
  if (hierarchy_) hierarchy_->add_series(number, series.key, std::move(totals));
  if (options_.group_cols.empty()) {
    numbers_[job_->add(series)] = {number};
    return;
  }
  const int64_t bytes = std::ssize(serialize(series));
  if (held_bytes_ + bytes > kMostPartBytes) end_group();
  held_.push_back({number, std::move(series), bytes});
  held_bytes_ += bytes;
  if (held_.size() == kPartSeries + kPartSeries / 2) send_first(kPartSeries);
}

void CallStream::add_oversized(int64_t number, const std::string& key, int64_t bytes,
                               std::vector<int64_t> totals) {
  if (hierarchy_) hierarchy_->add_series(number, key, std::move(totals));
  numbers_[job_->add_oversized(key, bytes)] = {number};
}

void CallStream::end_group() {
  if (!held_.empty()) send_first(held_.size());
}

void CallStream::end_input() {
  end_group();
  if (stage_ == Stage::kSeries) job_->end_input();
}

void CallStream::send_first(size_t count) {
  api::Series group;
  group.__set_key(formatted("{} with its group", held_.front().series.key));
  group.__isset.members = true;
  std::vector<int64_t> numbers;
  for (Held& each : std::span(held_).first(count)) {
    numbers.push_back(each.number);
    group.members.push_back(std::move(each.series));
    held_bytes_ -= each.bytes;
  }
  held_.erase(held_.begin(), held_.begin() + std::ssize(numbers));
  numbers_[job_->add(group)] = std::move(numbers);
}

std::vector<CallStream::Parts> CallStream::poll(Clock::time_point deadline) {
  if (stage_ == Stage::kSeries) return poll_series(deadline);
  if (stage_ != Stage::kTotals) return take_reconciled();
  poll_totals(deadline);
  return {};
}

std::vector<CallStream::Parts> CallStream::poll_series(Clock::time_point deadline) {
  std::vector<Parts> all;
  const size_t targets = std::max<size_t>(options_.value_cols.size(), 1);
  for (api::SeriesResult& result : job_->poll(deadline)) {
    const std::vector<int64_t> numbers = std::move(numbers_.extract(result.index).mapped());
    const size_t count = numbers.size() * targets;
    // A lone series' result, or a refusal that holds for every member.
    std::vector<api::SeriesResult> members = std::move(result.members);
    if (members.empty()) {
      members.assign(count - 1, result);
      members.push_back(std::move(result));
    }
    if (members.size() != count)
      fail(ErrorCode::kInternal, "the node's reply does not match the group sent");
    for (size_t i = 0; i < count; ++i) {
      if (hierarchy_) {
        hierarchy_->answer_series(numbers[i / targets], std::move(members[i]));
        continue;
      }
      if (i % targets == 0) all.emplace_back();
      if (!options_.value_cols.empty()) members[i].target = options_.value_cols[i % targets];
      add_parts(std::move(members[i]), numbers[i / targets], all.back());
    }
    answered_ += std::ssize(numbers);
  }
  if (hierarchy_ && job_->is_done()) begin_totals();
  return all;
}

void CallStream::begin_totals() {
  api::JobOptions options = options_;
  // With its revision.
  options.__set_model(job_->model());
  job_ = JobStream::open(endpoint_, hierarchy_->begin_totals(options), start_);
  stage_ = Stage::kTotals;
}

void CallStream::poll_totals(Clock::time_point deadline) {
  constexpr int64_t kMostUnansweredBytes = 8 * kMiB;
  const Clock::time_point summed_by = seconds_from_now(kSliceSeconds);
  while (!job_->input_has_ended() && job_->unanswered_bytes() < kMostUnansweredBytes &&
         Clock::now() < summed_by) {
    if (const std::optional<api::Series> total = hierarchy_->next_total()) {
      job_->add(*total);
    } else {
      job_->end_input();
    }
  }
  for (api::SeriesResult& result : job_->poll(deadline))
    hierarchy_->answer_total(std::move(result));
  if (job_->is_done()) stage_ = Stage::kResults;
}

std::vector<CallStream::Parts> CallStream::take_reconciled() {
  constexpr size_t kMostSeries = 256;
  for (const Clock::time_point end = seconds_from_now(kSliceSeconds);
       hierarchy_->reconcile_a_step();) {
    job_->check_timeout();
    if (Clock::now() >= end) return {};
  }
  std::vector<Parts> all;
  while (hierarchy_->has_results() && all.size() < kMostSeries) {
    auto [number, parts] = hierarchy_->take_results();
    all.emplace_back();
    for (api::SeriesResult& part : parts) add_parts(std::move(part), number, all.back());
  }
  if (!hierarchy_->has_results()) stage_ = Stage::kDone;
  return all;
}

void CallStream::add_parts(api::SeriesResult result, int64_t number, Parts& parts) const {
  const std::string target = result.target;
  Parts windows = std::move(result.windows);
  if (windows.empty()) windows.push_back(std::move(result));
  for (api::SeriesResult& part : windows) {
    if (!store_times(time_type_, part)) {
      api::SeriesResult refused;
      if (part.__isset.grouped_by) refused.__set_grouped_by(part.grouped_by);
      if (part.__isset.cutoff) refused.__set_cutoff(part.cutoff);
      refused.status = "too_large";
      refused.message = formatted(
          "the type of time_col '{}' cannot hold the forecast's times; cast it to a wider one",
          time_col_);
      if (fails_on_error(options_)) fail(ErrorCode::kBadSeries, "{}", refused.message);
      part = std::move(refused);
    }
    part.index = number;
    part.target = target;
    parts.push_back(std::move(part));
  }
}

}  // namespace ainode::udf
