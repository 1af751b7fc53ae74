#include "udf/common/hierarchy/total.h"

#include <algorithm>
#include <ranges>

#include "ainode/common/base/gaps.h"
#include "ainode/common/base/packed.h"

namespace ainode::udf {
namespace {

void add_history(const Part& part, std::span<const int64_t> times, std::span<double> sums) {
  std::span<const double> known = part.history;
  while (part.window->basis.has_ended && !known.empty() && !is_present(known.back()))
    known = known.first(known.size() - 1);
  if (std::ranges::none_of(known, is_present)) return;
  const std::vector<double> values = without_gaps(known);
  const auto own_times = part.times.first(known.size()).last(values.size());
  auto time = std::ranges::lower_bound(times, own_times.front());
  for (size_t i = 0; i < values.size(); ++i) {
    while (time != times.end() && *time < own_times[i]) ++time;
    if (time != times.end() && *time == own_times[i]) sums[time - times.begin()] += values[i];
  }
}

// The node has forecast the steps of a backtest's gap too.
void drop_gap(api::SeriesResult& own, int64_t gap, size_t quantile_count) {
  for (std::string* array : {&own.times, &own.forecast, &own.mean, &own.lower, &own.upper})
    array->erase(0, gap * sizeof(double));
  own.quantiles.erase(0, gap * quantile_count * sizeof(double));
}

// Reconciliation will make it the sum of its series.
api::SeriesResult without_forecast(const api::SeriesResult& own, const api::SeriesResult& like) {
  api::SeriesResult window;
  window.status = "ok";
  window.message = formatted("it has no forecast of its own, and so no band ({})",
                             own.mean.empty() ? formatted("{}: {}", own.status, own.message)
                                              : "its history has other steps than its series'");
  window.times = like.times;
  const auto unknown = [](const std::string& array) {
    return pack(std::vector<double>(array.size() / sizeof(double), NAN));
  };
  window.forecast = window.mean = window.lower = window.upper = unknown(like.mean);
  window.quantiles = unknown(like.quantiles);
  window.basis.deviations = window.basis.naive = unknown(like.basis.deviations);
  window.basis.mase_scale = window.basis.rmsse_scale = NAN;
  return window;
}

}  // namespace

Total::Total(std::span<const Part> parts, std::span<const int32_t> members) {
  for (const int32_t member : members) {
    const Part& part = parts[member];
    if (!part.has_forecast()) {
      (part.is_yet_to_start ? yet_to_start_ : left_out_).push_back(&part);
      continue;
    }
    summed_.push_back(&part);
    if (earliest_ == nullptr || part.times.size() > earliest_->times.size()) earliest_ = &part;
  }
}

std::optional<api::Series> Total::history() const {
  if (summed_.empty()) return std::nullopt;
  const std::vector<int64_t> times(earliest_->times.begin(), earliest_->times.end());
  std::vector<double> sums(times.size());
  for (const Part* part : summed_) add_history(*part, times, sums);
  api::Series series;
  series.__set_times(pack(times));
  series.__set_values(pack(sums));
  return series;
}

api::SeriesResult Total::make_window(api::SeriesResult own, size_t quantile_count,
                                     bool notes_late_starts) const {
  if (summed_.empty()) return make_refusal();
  const api::SeriesResult& like = *earliest_->window;
  drop_gap(own, like.gap, quantile_count);
  api::SeriesResult window = own.times == like.times ? std::move(own) : without_forecast(own, like);
  window.freq = like.freq;
  window.gap = like.gap;
  if (like.__isset.cutoff) window.__set_cutoff(like.cutoff);
  std::vector<double> actual(like.actual.size() / sizeof(double));
  api::Basis& basis = window.basis;
  basis.lowest = basis.highest = 0;
  for (const Part* part : summed_) {
    std::ranges::transform(actual, unpack<double>(part->window->actual, "actual"), actual.begin(),
                           std::plus());
    basis.lowest += part->window->basis.lowest;
    basis.highest += part->window->basis.highest;
  }
  window.actual = pack(actual);
  add_notes(window, notes_late_starts);
  return window;
}

std::string Total::describe(std::span<const Part* const> some) const {
  constexpr size_t kLongestKey = 200;
  return formatted("{} of its {} series ({}{})", some.size(),
                   summed_.size() + left_out_.size() + yet_to_start_.size(),
                   some.size() > 1 ? "such as " : "", shorten(some.front()->key, kLongestKey));
}

api::SeriesResult Total::make_refusal() const {
  const api::SeriesResult* first = (left_out_.empty() ? yet_to_start_ : left_out_).front()->window;
  api::SeriesResult refusal;
  refusal.status = first == nullptr ? "too_short" : first->status;
  refusal.message = "none of its series has a forecast";
  if (first != nullptr && first->__isset.cutoff) refusal.__set_cutoff(first->cutoff);
  return refusal;
}

void Total::add_notes(api::SeriesResult& window, bool notes_late_starts) const {
  const std::string own_notes = std::exchange(window.message, "");
  if (!left_out_.empty()) {
    window.status = "partial";
    add_note(window, formatted("it leaves out {} for lack of a forecast", describe(left_out_)));
  }
  if (!yet_to_start_.empty())
    add_note(window, formatted("it leaves out {} as not yet started", describe(yet_to_start_)));
  const auto note_those = [&](const auto& holds, std::string_view what) {
    std::vector<const Part*> some;
    std::ranges::copy_if(summed_, std::back_inserter(some), holds);
    if (!some.empty()) add_note(window, formatted("it has {} {}", describe(some), what));
  };
  const auto has_ended = [](const Part* part) { return part->window->basis.has_ended; };
  note_those(has_ended, "at 0 from an early end on");
  note_those([](const Part* part) { return part->window->status == "fallback"; },
             "from a fallback");
  note_those(
      [&](const Part* part) {
        return notes_late_starts && part->times.size() < earliest_->times.size();
      },
      "at 0 before a late start");
  note_those(
      [&](const Part* part) {
        return !has_ended(part) && !std::ranges::all_of(part->history, is_present);
      },
      "with gaps that are interpolated in its history");
  add_note(window, own_notes);
}

}  // namespace ainode::udf
