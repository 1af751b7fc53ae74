#include "udf/common/hierarchy/total.h"

#include <algorithm>
#include <ranges>

#include "ainode/common/base/gaps.h"
#include "ainode/common/base/packed.h"
#include "ainode/forecasting/reconcile/summed_history.h"

namespace ainode::udf {
namespace {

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
  const auto rank_of = [](const Part& part) {
    return std::pair(part.has_ended(), part.times.front());
  };
  for (const int32_t member : members) {
    const Part& part = parts[member];
    if (!part.has_forecast()) {
      (part.is_yet_to_start ? yet_to_start_ : left_out_).push_back(&part);
      continue;
    }
    summed_.push_back(&part);
    if (earliest_ == nullptr || rank_of(part) < rank_of(*earliest_)) earliest_ = &part;
  }
}

std::optional<api::Series> Total::history() const {
  if (summed_.empty() || earliest_->has_ended()) return std::nullopt;
  SummedHistory sum(earliest_->times);
  for (const Part* part : summed_) {
    if (!part->has_ended()) sum.add(part->times, part->history);
  }
  const std::vector<double> values = sum.like_for_like();
  api::Series series;
  series.__set_times(
      pack(std::vector(earliest_->times.end() - std::ssize(values), earliest_->times.end())));
  series.__set_values(pack(values));
  return series;
}

api::SeriesResult Total::make_window(api::SeriesResult own, size_t quantile_count,
                                     bool notes_late_starts) const {
  if (summed_.empty()) return make_refusal();
  const api::SeriesResult& like = *earliest_->window;
  // All its series have ended, so it is 0 as each of them is.
  if (earliest_->has_ended()) {
    own = like;
    own.message.clear();
  } else {
    drop_gap(own, like.gap, quantile_count);
  }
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

std::string Total::note_on(std::string_view what, std::span<const Part* const> some) const {
  constexpr size_t kLongestKey = 200;
  if (some.empty()) return "";
  return formatted("{}: {} of {} series ({}{})", what, some.size(),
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
  if (!left_out_.empty()) window.status = "partial";
  add_note(window, note_on("left out for lack of a forecast", left_out_));
  add_note(window, note_on("left out as not yet started", yet_to_start_));
  const auto note_those = [&](std::string_view what, const auto& holds) {
    std::vector<const Part*> some;
    std::ranges::copy_if(summed_, std::back_inserter(some), holds);
    add_note(window, note_on(what, some));
  };
  note_those("ended, and so forecast as 0", &Part::has_ended);
  note_those("forecast by a fallback",
             [](const Part* part) { return part->window->status == "fallback"; });
  note_those("started late", [&](const Part* part) {
    return notes_late_starts && !part->has_ended() &&
           part->times.front() > earliest_->times.front();
  });
  note_those("missing values are interpolated", [](const Part* part) {
    return !part->has_ended() && !std::ranges::all_of(part->history, is_present);
  });
  add_note(window, own_notes);
}

}  // namespace ainode::udf
