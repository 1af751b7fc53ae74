#include "udf/common/hierarchy/hierarchy_call.h"

#include <algorithm>
#include <ranges>

#include "ainode/client/job_stream.h"
#include "ainode/common/base/gaps.h"
#include "ainode/common/base/packed.h"
#include "ainode/forecasting/scoring/scores.h"
#include "udf/common/arguments.h"
#include "udf/common/hierarchy/alignment.h"
#include "udf/common/hierarchy/reconciled_scores.h"
#include "udf/common/hierarchy/total.h"

namespace ainode::udf {
namespace {

// They are held in the database's own process.
constexpr int64_t kMostHeldBytes = 4 * kGiB;

// The node has checked the word.
Reconciliation choose_method(const api::JobOptions& options) {
  // A total's own forecast knows of no promotion, and would water it down.
  if (!options.__isset.reconcile)
    return options.future_covariate_cols.empty() ? Reconciliation::kWlsVar
                                                 : Reconciliation::kBottomUp;
  const std::vector<std::string_view> words =
      split(interface::argument_named("reconcile").placeholder, '|');
  return static_cast<Reconciliation>(std::ranges::find(words, lower_case(trim(options.reconcile))) -
                                     words.begin());
}

// A total is a plain series, whose rows are its steps. Each ends at its own cut-off.
api::JobOptions options_for_totals(const api::JobOptions& given, const api::SeriesResult* like) {
  api::JobOptions options;
#define AINODE_KEEP(field) \
  (options.field = given.field, options.__isset.field = given.__isset.field)
  AINODE_KEEP(model), AINODE_KEEP(options), AINODE_KEEP(context), AINODE_KEEP(raw);
  AINODE_KEEP(horizon), AINODE_KEEP(until_time), AINODE_KEEP(level), AINODE_KEEP(quantiles);
  AINODE_KEEP(calibrate), AINODE_KEEP(cumulative), AINODE_KEEP(holidays);
  AINODE_KEEP(grouping_sets), AINODE_KEEP(reconcile), AINODE_KEEP(time_type);
  AINODE_KEEP(timezone), AINODE_KEEP(zone_changes), AINODE_KEEP(zone_offsets);
  AINODE_KEEP(timeout), AINODE_KEEP(lease_ms), AINODE_KEEP(owner);
#undef AINODE_KEEP
  options.horizon += given.gap;
  if (given.operation == "evaluate") options.__set_quantiles({kDeciles.begin(), kDeciles.end()});
  if (given.__isset.on_error && !fails_on_error(given)) options.__set_on_error(given.on_error);
  if (like != nullptr) options.__set_freq(like->freq);
  return options;
}

}  // namespace

HierarchyCall::HierarchyCall(const api::JobOptions& options)
    : options_(options), is_scored_(options.operation == "evaluate") {}

void HierarchyCall::hold(int64_t bytes) {
  held_bytes_ += bytes;
  if (held_bytes_ <= kMostHeldBytes) return;
  fail(ErrorCode::kResourceExhausted,
       "grouping_sets holds every history and forecast at once, and they take over {}; use fewer "
       "series, windows, steps or rows",
       format_bytes(kMostHeldBytes));
}

void HierarchyCall::add_series(int64_t number, std::string key, std::vector<int64_t> totals) {
  arriving_[number] = {number, std::move(key), std::move(totals)};
}

void HierarchyCall::answer_series(int64_t number, api::SeriesResult result) {
  Target& target = arriving_.at(number).targets.emplace_back();
  const auto [calendar, is_new] =
      calendars_.insert(unpack<int64_t>(result.basis.history_times, "history_times"));
  target.times = *calendar;
  target.history = unpack<double>(result.basis.history, "history");
  if (target.history.size() != target.times.size())
    fail(ErrorCode::kInternal, "the node's reply has a history that does not match its times");
  // Assigning an empty string would keep the memory.
  std::string().swap(result.basis.history_times);
  std::string().swap(result.basis.history);
  hold(size_bytes(result) + (is_new ? 16 : 8) * std::ssize(target.history));
  target.is_one_result = result.windows.empty();
  target.windows = std::move(result.windows);
  if (target.is_one_result) target.windows.push_back(std::move(result));
}

void HierarchyCall::find_totals() {
  for (auto& [number, series] : arriving_) series_.push_back(std::move(series));
  arriving_.clear();
  std::ranges::stable_sort(series_, {}, &Series::key);
  hierarchy_.bottom_count = series_.size();
  std::map<std::pair<size_t, int64_t>, size_t> indexes;
  for (int32_t i = 0; i < std::ssize(series_); ++i) {
    for (size_t set = 0; set < series_[i].totals.size(); ++set) {
      const auto [found, is_new] =
          indexes.try_emplace({set, series_[i].totals[set]}, indexes.size());
      if (is_new) {
        hierarchy_.totals.emplace_back();
        set_of_total_.push_back(set);
      }
      hierarchy_.totals[found->second].push_back(i);
    }
  }
}

HierarchyCall::Section HierarchyCall::make_section(size_t target, size_t age) {
  Section section{.target = target};
  section.totals.resize(hierarchy_.totals.size());
  for (Series& series : series_) {
    Target& own = series.targets[target];
    Part& part = section.parts.emplace_back(Part{.key = series.key});
    if (own.is_one_result) {
      part.window = &own.windows.front();
    } else if (age < own.windows.size()) {
      part.window = &own.windows[own.windows.size() - 1 - age];
    }
    const bool is_cut = part.window != nullptr && part.window->__isset.cutoff;
    const size_t known =
        std::ranges::upper_bound(own.times, is_cut ? part.window->cutoff : INT64_MAX) -
        own.times.begin();
    part.times = own.times.first(known);
    part.history = std::span(own.history).first(known);
    part.is_yet_to_start = part.window == nullptr || (known == 0 && !own.times.empty());
    if (part.has_forecast() && known == 0) {
      refuse(*part.window, "too_large",
             "the history up to this cut-off is too long to send; use fewer windows, or smaller "
             "groups");
      part.is_yet_to_start = false;
    }
  }
  return section;
}

api::JobOptions HierarchyCall::begin_totals(const api::JobOptions& series_options) {
  method_ = choose_method(options_);
  find_totals();
  const api::SeriesResult* latest = nullptr;
  for (size_t target = 0; target < std::max<size_t>(options_.value_cols.size(), 1); ++target) {
    size_t windows = 0;
    for (const Series& series : series_)
      windows = std::max(windows, series.targets[target].windows.size());
    hold(static_cast<int64_t>(windows * hierarchy_.totals.size()) * kKiB);
    for (size_t age = windows; age-- > 0;) {
      const std::vector<Part>& parts = sections_.emplace_back(make_section(target, age)).parts;
      refuse_a_common_end(parts, fails_on_error(options_));
      if (const auto* usual = keep_to_one_grid(parts, fails_on_error(options_))) latest = usual;
    }
  }
  return options_for_totals(series_options, latest);
}

std::optional<api::Series> HierarchyCall::next_total() {
  const size_t count = hierarchy_.totals.size();
  while (next_place_ < sections_.size() * count) {
    const size_t place = next_place_++;
    std::optional<api::Series> series =
        Total(sections_[place / count].parts, hierarchy_.totals[place % count]).history();
    if (series) {
      sent_places_.push_back(place);
      return series;
    }
    set_window(place, {});
  }
  return std::nullopt;
}

void HierarchyCall::answer_total(api::SeriesResult result) {
  std::string().swap(result.basis.history_times);
  std::string().swap(result.basis.history);
  hold(size_bytes(result) - kKiB);
  const size_t place = sent_places_.at(result.index);
  set_window(place, std::move(result));
}

void HierarchyCall::set_window(size_t place, api::SeriesResult own) {
  const size_t count = hierarchy_.totals.size();
  Section& section = sections_[place / count];
  // Where events are summed, a series with no row yet really is 0.
  section.totals[place % count] =
      Total(section.parts, hierarchy_.totals[place % count])
          .make_window(std::move(own), is_scored_ ? kDeciles.size() : options_.quantiles.size(),
                       /*notes_late_starts=*/!sums_events(options_));
}

bool HierarchyCall::reconcile_a_step() {
  if (method_ == Reconciliation::kNone || next_section_ == sections_.size()) return false;
  Section& section = sections_[next_section_];
  if (!reconciler_ && std::ranges::any_of(section.parts, &Part::has_forecast)) {
    std::vector<api::SeriesResult*> windows;
    windows.reserve(hierarchy_.size());
    for (const Part& part : section.parts)
      windows.push_back(part.has_forecast() ? part.window : nullptr);
    for (api::SeriesResult& total : section.totals)
      windows.push_back(total.mean.empty() ? nullptr : &total);
    reconciler_.emplace(hierarchy_, std::move(windows), method_, options_.cumulative);
  }
  if (!reconciler_ || !reconciler_->advance()) {
    reconciler_.reset();
    ++next_section_;
  }
  return true;
}

void HierarchyCall::add_parts(std::vector<api::SeriesResult> windows, size_t set, size_t target,
                              Results& results) const {
  // A total that has no cut-off at all gets one row, as a series does.
  const auto is_bare = [](const api::SeriesResult& window) {
    return window.mean.empty() && !window.__isset.cutoff;
  };
  windows.erase(std::remove_if(windows.begin(), windows.end() - 1, is_bare), windows.end() - 1);
  for (api::SeriesResult& window : windows) {
    const std::vector<double> means = unpack<double>(window.mean, "mean");
    if (std::ranges::any_of(means, [](double mean) { return std::isinf(mean); })) {
      refuse(window, "failed", "the total is not finite; scale the values down");
    } else if (!std::ranges::all_of(means, is_present)) {
      // It has no forecast of its own, and was not reconciled.
      refuse(window, "failed", window.message);
    }
  }
  if (is_scored_) windows = {score_reconciled(windows)};
  for (api::SeriesResult& window : windows) {
    window.__set_grouped_by(options_.grouping_sets[set]);
    if (!options_.value_cols.empty()) window.target = options_.value_cols[target];
    results.parts.push_back(std::move(window));
  }
}

HierarchyCall::Results HierarchyCall::take_results() {
  const size_t taken = next_taken_++;
  Series& series = series_[taken];
  Results results{series.number};
  for (size_t& total = next_taken_total_;
       total < hierarchy_.totals.size() && std::cmp_equal(hierarchy_.totals[total].front(), taken);
       ++total) {
    std::vector<std::vector<api::SeriesResult>> by_target(series.targets.size());
    for (Section& section : sections_)
      by_target[section.target].push_back(std::move(section.totals[total]));
    for (size_t target = 0; target < by_target.size(); ++target)
      add_parts(std::move(by_target[target]), set_of_total_[total], target, results);
  }
  for (size_t target = 0; target < series.targets.size(); ++target)
    add_parts(std::move(series.targets[target].windows), series.totals.size(), target, results);
  return results;
}

}  // namespace ainode::udf
