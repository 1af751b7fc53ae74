#include <algorithm>
#include <deque>
#include <list>
#include <map>

#include "ainode/forecasting/anomalies/scan.h"
#include "ainode/forecasting/calendar/time_text.h"
#include "ainode/node/operations/band_test.h"
#include "ainode/node/operations/forecaster.h"

namespace ainode {
namespace {

// One member's scan, and the rows that it has given.
struct ScannedMember {
  ScannedMember(Member& of, const JobSettings& settings, const Selection& selection)
      : member(of),
        scan(Points(*of.history, settings.rules, selection), selection, settings.criteria) {}

  Member& member;
  Scan scan;
  int64_t result_bytes = 0;
};
using Scans = std::list<ScannedMember>;

// The forecasts from one time, with the number of the block that each is for.
using Cutoff = std::pair<int64_t, int64_t>;
using WantedBlocks = std::map<const ScannedMember*, size_t>;

SeriesError nothing_to_judge(const Points& points) {
  return SeriesError(
      SeriesStatus::kNoData, "the series has no values to judge{}",
      points.size() == 0
          ? ""
          : "; its last is at " + format_time(points.times.back(), points.rules.timeline.type));
}

Scans start_scans(const JobSettings& settings, Group& group) {
  const Selection selection{settings.options.last_n, settings.since,
                            kMostScannedPoints / std::ssize(group.members)};
  Scans scans;
  for (Member& member : group.members) {
    try {
      if (!member.history) continue;
      const Scan& scan = scans.emplace_back(member, settings, selection).scan;
      member.other_bytes = scan.size_bytes();
      // It stays among the scans, since a joint model reads it whatever is selected.
      if (scan.is_done()) throw nothing_to_judge(scan.points());
    } catch (const SeriesError& error) {
      group.refuse(member, error, member.result);
    }
    member.history.reset();
  }
  return scans;
}

// A joint model reads the whole group, whether or not the others have a block that starts here.
Task forecast_cutoff(const JobSettings& settings, const Forecaster& forecaster, Group& group,
                     Scans& scans, Cutoff cutoff, const WantedBlocks& wanted) {
  std::deque<Window> windows;
  std::vector<Window*> all;
  std::vector<ScannedMember*> owners;
  for (ScannedMember& each : scans) {
    const bool is_wanted = wanted.contains(&each);
    if (!is_wanted && !forecaster.is_joint()) continue;
    const auto cut = [&points = each.scan.points(), cutoff, &settings] {
      return history_before(points, cutoff.first, cutoff.second,
                            settings.options.context.value_or(0));
    };
    all.push_back(&windows.emplace_back(
        Window{.member = &each.member, .only_informs = !is_wanted, .may_fail = true, .cut = cut}));
    owners.push_back(&each);
  }
  co_await forecaster.forecast(group, std::move(all));
  for (size_t i = 0; i < windows.size(); ++i) {
    if (windows[i].only_informs) continue;
    Scan& scan = owners[i]->scan;
    const size_t block = wanted.at(owners[i]);
    WindowResult result = windows[i].take_result();
    if (!result.has_numbers()) {
      scan.set_failure(block, SeriesError(result.status, "{}", result.message));
      continue;
    }
    // How a forecast was corrected is of no interest here, but that a model failed is.
    const bool has_lost_a_model = windows[i].has_lost_a_model;
    scan.set_forecast(block, result.times, result.forecast, result.status,
                      has_lost_a_model ? std::move(result.message) : "");
  }
}

Task forecast_blocks(const JobSettings& settings, const Forecaster& forecaster, Group& group,
                     Scans& scans) {
  std::map<Cutoff, WantedBlocks> cutoffs;
  for (ScannedMember& each : scans) {
    for (const size_t number : each.scan.take_unasked()) {
      const Block& block = each.scan.block(number);
      cutoffs[{block.cutoff, block.steps}][&each] = number;
    }
  }
  TaskQueue under_way;
  for (const auto& [cutoff, wanted] : cutoffs) {
    if (cutoff != cutoffs.begin()->first) co_await group.rounds.turn();
    under_way.add(forecast_cutoff(settings, forecaster, group, scans, cutoff, wanted));
  }
  for (const Task& task : under_way.unfinished()) co_await task;
}

// Says what was done with the rows of a point.
void add_notes(const JobSettings& settings, const Points& points, int64_t time, WindowResult& row) {
  row.add_note(settings.note);
  if (std::ranges::binary_search(points.reset_times, time)) row.add_note("the counter was reset");
  if (!settings.options.duplicates && std::ranges::binary_search(points.merged_times, time)) {
    row.add_note(
        settings.rules.is_counter
            ? "rows with different values are merged, so check id_cols or set duplicates"
            : "rows with different values are averaged, so check id_cols or set duplicates");
  }
  if (time != points.times.back()) return;
  for (const std::string& note : points.notes) row.add_note(note);
}

void add_row(const JobSettings& settings, const Group& group, ScannedMember& to, Verdict verdict) {
  WindowResult row{.status = verdict.status,
                   .message = std::move(verdict.message),
                   .event_start = verdict.event_start,
                   .kind = name_of(verdict.kind)};
  if (is_present(verdict.score)) {
    add_notes(settings, to.scan.points(), verdict.time, row);
  } else if (row.status != SeriesStatus::kTooShort ||
             to.scan.points().size() <= kFewestPointsBefore) {
    // The first points of a series that is long enough are no fault, and fail no job.
    row.cutoff = verdict.time;
    group.refuse(to.member, SeriesError(row.status, "{}", row.message), row);
    row.cutoff.reset();
  }
  std::vector<WindowResult>& runs = to.member.result.windows;
  const auto labels = [](const WindowResult& run) {
    return std::tie(run.status, run.message, run.event_start, run.kind);
  };
  if (runs.empty() || labels(runs.back()) != labels(row)) {
    to.member.other_bytes += settings.window_bytes(0);
    to.result_bytes += settings.window_bytes(0);
    runs.push_back(std::move(row));
  }
  WindowResult& run = runs.back();
  run.times.push_back(verdict.time);
  run.actual.push_back(verdict.actual);
  run.forecast.push_back(verdict.expected);
  run.lower.push_back(verdict.lower);
  run.upper.push_back(verdict.upper);
  run.score.push_back(verdict.score);
  to.result_bytes += settings.window_bytes(1) - settings.window_bytes(0);
}

// Returns whether the member needs no more judging.
bool judge_a_block(const JobSettings& settings, const Group& group, ScannedMember& each) {
  const int64_t most_bytes = kMostResultBytes / std::ssize(group.members);
  if (each.result_bytes > most_bytes) return true;
  each.scan.advance([&](Verdict verdict) { add_row(settings, group, each, std::move(verdict)); });
  if (each.result_bytes <= most_bytes) return each.scan.is_done();
  each.member.result.windows.clear();
  group.refuse(each.member,
               SeriesError(SeriesStatus::kTooLarge,
                           "the rows of the series would take over {}; give a later since or a "
                           "smaller last_n",
                           format_bytes(most_bytes)),
               each.member.result);
  return true;
}

Task scan_group(const JobSettings& settings, const Forecaster& forecaster, Group& group) {
  Scans scans = start_scans(settings, group);
  for (bool is_done = scans.empty(); !is_done;) {
    co_await forecast_blocks(settings, forecaster, group, scans);
    is_done = true;
    for (ScannedMember& each : scans) is_done = judge_a_block(settings, group, each) && is_done;
    if (!is_done) co_await group.rounds.turn();
  }
}

}  // namespace

// Each recent point against the series' own past, with the anomalies merged into events.
Operation make_detect_anomalies(const JobSettings& settings,
                                const std::vector<ChosenModel>& models) {
  if (settings.options.level) return make_band_test(settings, models);
  return [&settings, forecaster = Forecaster(settings, models)](Group& group) {
    return scan_group(settings, forecaster, group);
  };
}

}  // namespace ainode
