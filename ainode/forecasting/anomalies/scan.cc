#include "ainode/forecasting/anomalies/scan.h"

#include <algorithm>

#include "ainode/common/base/units.h"
#include "ainode/forecasting/anomalies/peaks.h"
#include "ainode/forecasting/anomalies/recurrence.h"
#include "ainode/forecasting/anomalies/silence.h"
#include "ainode/forecasting/calendar/time_text.h"

namespace ainode {
namespace {

// A level is the median of this many values.
constexpr size_t kLevelPoints = 512;
// The start of an event is looked for this far before the selected points.
constexpr size_t kLongestEvent = 16'384;
static_assert(kLongestEvent + kErrorMemory + kRecurrenceMemory + 2 * kLevelPoints <
              kMostPointsBack);

void add_levels(std::span<const Block> blocks, Track& track) {
  std::vector<double> latest;
  for (const Block& block : blocks) {
    const std::span<const double> values = track.values_before(block.begin, kLevelPoints);
    latest.assign(values.begin(), values.end());
    std::ranges::fill(std::span(track.levels).first(block.end).subspan(block.begin),
                      nth_largest(latest, latest.size() / 2));
  }
}

// The guesses that a block is judged by: the model's, or without those, the levels. But a model
// that reads 512 minutes cannot foresee a working day or a nightly job, and so would not miss them
// either. Where the profile has lately been far better than the model, it takes the model's place.
std::span<const double> choose_guesses(const Track& track, size_t begin) {
  // Of the sums of their squared errors.
  constexpr double kMostShare = 1.0 / 3;
  if (!is_present(track.forecasts[begin])) return track.levels;
  const size_t first = first_remembered_error(begin);
  size_t count = 0;
  double of_model = 0;
  double of_profile = 0;
  for (size_t i = first; i < begin; ++i) {
    if (!is_present(track.forecasts[i] + track.profiles[i])) continue;
    ++count;
    of_model += std::pow(track.points.values[i] - track.forecasts[i], 2);
    of_profile += std::pow(track.points.values[i] - track.profiles[i], 2);
  }
  const bool is_better = 2 * count > begin - first && of_profile < kMostShare * of_model;
  return is_better ? track.profiles : track.forecasts;
}

Verdict row_of(const Points::Bad& bad) {
  return {
      .time = bad.time, .status = bad.status, .message = std::string(explain_bad_slot(bad.status))};
}

}  // namespace

Scan::Scan(Points points, const Selection& selection, const Criteria& criteria)
    : criteria_(criteria),
      track_(std::move(points)),
      blocks_(plan_blocks(track_.points)),
      outcomes_(blocks_.size()),
      first_asked_(blocks_.size()) {
  add_levels(blocks_, track_);
  select(selection);
  start_at(first_selected_);
}

void Scan::select(const Selection& selection) {
  const Points& all = points();
  int64_t since = all.first_selected_time(selection);
  first_selected_ = selection.last_n ? all.size() - std::min<size_t>(*selection.last_n, all.size())
                                     : all.index_of(since);
  std::ranges::move(find_silences(all, blocks_, std::max<size_t>(first_selected_, 1) - 1),
                    std::back_inserter(others_));
  std::ranges::transform(all.bad, std::back_inserter(others_), row_of);
  std::ranges::stable_sort(others_, {}, &Verdict::time);
  if (selection.last_n) {
    std::vector<int64_t> times(all.times.begin() + static_cast<int64_t>(first_selected_),
                               all.times.end());
    std::ranges::transform(others_, std::back_inserter(times), &Verdict::time);
    std::ranges::sort(times);
    if (std::ssize(times) > *selection.last_n) since = *(times.end() - *selection.last_n);
    first_selected_ = std::max(first_selected_, all.index_of(since));
  }
  std::erase_if(others_, [&](const Verdict& row) { return row.time < since; });
  next_row_ = first_selected_;
}

void Scan::start_at(size_t first) {
  first_judged_ = next_judged_ = first;
  const bool is_start = first <= kFewestPointsBefore || first_selected_ - first >= kLongestEvent;
  events_ = std::make_unique<Events>(track_, first, is_start);
  stuck_ = std::make_unique<StuckValues>(track_, criteria_, first);
}

int64_t Scan::size_bytes() const {
  return (points().grid ? 0 : points().rows->size_bytes()) +
         kBytesPerPoint * std::ssize(points().times) +
         kBytesPerRow * static_cast<int64_t>(points().size() - first_selected_) +
         kKiB * std::ssize(others_);
}

std::vector<size_t> Scan::take_unasked() {
  std::vector<size_t> numbers;
  if (first_judged_ == points().size() || points().size() <= kFewestPointsBefore) return numbers;
  const size_t begin = blocks_[block_of(blocks_, first_judged_)].begin;
  for (size_t number = block_of(blocks_, first_remembered_error(begin)); number < first_asked_;
       ++number) {
    numbers.push_back(number);
    // Covariates can make a day unlike the others, and only the model knows of them.
    if (points().rules.is_raw || points().rules.holidays || !points().rules.covariate_names.empty())
      continue;
    for (size_t i = blocks_[number].begin; i < blocks_[number].end; ++i)
      track_.profiles[i] = profile_at(points(), i);
  }
  first_asked_ -= numbers.size();
  return numbers;
}

void Scan::set_forecast(size_t number, std::span<const int64_t> times,
                        std::span<const double> medians, SeriesStatus status, std::string message) {
  outcomes_[number] = {status, std::move(message)};
  size_t step = 0;
  for (size_t i = blocks_[number].begin; i < blocks_[number].end; ++i) {
    const int64_t time = points().times[i];
    while (step + 1 < times.size() && times[step + 1] - time < time - times[step]) ++step;
    track_.forecasts[i] = medians[step];
  }
}

void Scan::set_failure(size_t number, const SeriesError& error) {
  outcomes_[number] =
      error.status() == SeriesStatus::kTooShort
          ? Outcome{SeriesStatus::kOk,
                    "there are too few recent values for a forecast, so expected is their median"}
          : Outcome{error.status(), error.what()};
}

void Scan::advance(const std::function<void(Verdict)>& on_verdict) {
  const Points& all = points();
  for (; next_judged_ < std::min(kFewestPointsBefore, all.size()); ++next_judged_) {
    stuck_->score_of(next_judged_);
    if (next_judged_ < next_row_) continue;
    give({.time = all.times[next_judged_],
          .actual = all.values[next_judged_],
          .status = SeriesStatus::kTooShort,
          .message = formatted("a point needs {} values before it", kFewestPointsBefore)},
         on_verdict);
  }
  if (next_judged_ < all.size()) judge_block(blocks_[block_of(blocks_, next_judged_)], on_verdict);
  for (; next_row_ == all.size() && !others_.empty(); others_.pop_front())
    on_verdict(std::move(others_.front()));
}

void Scan::judge_block(const Block& block, const std::function<void(Verdict)>& on_verdict) {
  const std::span<const double> guesses = choose_guesses(track_, block.begin);
  const NormalRange range(track_, block.begin, guesses, criteria_);
  // For a point that has no profile.
  std::optional<NormalRange> model_range;
  for (; next_judged_ < block.end; ++next_judged_) {
    const bool has_guess = is_present(guesses[next_judged_]);
    if (!has_guess && !model_range)
      model_range.emplace(track_, block.begin, track_.forecasts, criteria_);
    track_.expected[next_judged_] = (has_guess ? guesses : track_.forecasts)[next_judged_];
    Verdict verdict = judge(next_judged_, has_guess ? range : model_range.value());
    if (next_judged_ < next_row_) continue;
    if (verdict.kind != Kind::kNone && !events_->is_certain()) {
      const size_t back = std::max(2 * (first_selected_ - first_judged_), kLongestLull + 1);
      start_at(first_selected_ - std::min({back, kLongestEvent, first_selected_}));
      return;
    }
    give(std::move(verdict), on_verdict);
  }
}

void Scan::give(Verdict verdict, const std::function<void(Verdict)>& on_verdict) {
  for (; !others_.empty() && others_.front().time < verdict.time; others_.pop_front())
    on_verdict(std::move(others_.front()));
  on_verdict(std::move(verdict));
  ++next_row_;
}

Verdict Scan::judge(size_t index, const NormalRange& range) {
  const Points& all = points();
  const Outcome& outcome = outcomes_[block_of(blocks_, index)];
  Verdict verdict{.time = all.times[index],
                  .actual = all.values[index],
                  .status = outcome.status,
                  .message = outcome.message};
  const std::optional<double> stuck = stuck_->score_of(index);
  if (outcome.status != SeriesStatus::kOk && outcome.status != SeriesStatus::kFallback)
    return verdict;
  range.judge(index, verdict);
  if (stuck) {
    verdict.kind = Kind::kStuck;
    if (std::abs(verdict.score) <= 1) verdict.score = std::min(*stuck, kHighestScore);
    verdict.message = "the value has not changed since " +
                      format_time(all.times[stuck_->run_start()], all.rules.timeline.type);
  }
  if (verdict.kind == Kind::kNone) return verdict;
  verdict.kind = events_->add(index, verdict, stuck_->run_start());
  verdict.event_start = all.times[events_->start()];
  return verdict;
}

}  // namespace ainode
