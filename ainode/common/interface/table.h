#pragma once

// The one table of ainode's interface: every argument, result column and SQL function. The node's
// checks, the Thrift conversion, both database extensions and the command line's flags are made
// from it, and tests hold docs/sql.md to it. It has only macros, so that C can include it too.
//
// Users give arguments and read columns by position too, so a new one goes at the end of its list.

// clang-format off

// X(name, field in JobOptions of thrift/ainode.thrift, type, topics, placeholder, default, help)
//
// interface.h explains the types and the topics. A Word's placeholder lists its choices. The
// database itself acts on the first three arguments, and the node on the others.
#define AINODE_HOST_ARGUMENTS(X) \
  X(time_col, time_col, Text, kColumns, "NAME", "", "The column of dates, times or integers") \
  X(value_col, value_col, Text, kColumns, "NAME", "", "The column to forecast") \
  X(id_cols, id_cols, Names, kColumns, "A,B", "", "The columns that tell series apart; '' for one series")

#define AINODE_NODE_ARGUMENTS(X) \
  X(horizon, horizon, Count, kHorizon, "N", "", "How many steps to forecast") \
  X(until, until_time, Time, kUntil, "TIME", "", "The last time to forecast, in place of a horizon") \
  X(model, model, Text, kModel, "ID", "chronos-2", "auto, a model's id, or several with commas between to average them") \
  X(level, level, Number, kModel, "P", "0.8", "The probability that the prediction interval should cover") \
  X(quantiles, quantiles, Numbers, kQuantiles, "P,Q", "", "Further quantiles, such as 0.05,0.95") \
  X(freq, freq, Interval, kTimes, "STEP", "inferred", "Such as '15 minutes', '1 month' or 'business day'") \
  X(timezone, timezone, Text, kTimes, "ZONE", "", "For times with an offset, such as Europe/Berlin") \
  X(align, align, Word, kTimes, "nearest|floor", "", "How a row finds its step") \
  X(duplicates, duplicates, Word, kTimes, "error|sum|count|avg|min|max|first|last", "error", "What to do with several rows in one step") \
  X(fill, fill, Word, kAlways, "missing|zero|linear|previous|error", "missing", "What to do with a step that has no value") \
  X(as_of, as_of, Time, kTimes, "TIME", "", "The last time to read, such as 2025-03-31") \
  X(context, context, Count, kModel, "N", "", "The most steps of history that the model reads") \
  X(future_covariate_cols, future_covariate_cols, Names, kColumns, "A,B", "", "Covariates known in advance, from later rows with no value") \
  X(past_covariate_cols, past_covariate_cols, Names, kColumns, "A,B", "", "Covariates known only up to the last value") \
  X(min_value, min_value, Number, kModel, "X", "0 for counts", "The lowest possible value") \
  X(max_value, max_value, Number, kModel, "X", "", "The highest possible value") \
  X(on_error, on_error, Word, kAlways, "status|fail|fallback", "status", "What to do with a series that cannot be forecast") \
  X(timeout, timeout, Number, kAlways, "SECONDS", "", "The most time that a call may take") \
  X(options, options, Text, kModel, "JSON", "", "The model's options, such as '{\"season\": 7}'") \
  X(windows, windows, Count, kWindows, "N", "1", "How many windows; the last one ends with the series") \
  X(stride, stride, Span, kWindows, "N", "the horizon", "From one window to the next: a number of steps, or a duration such as '1 day'") \
  X(last_n, last_n, Count, kPoints, "N", "", "How many of the latest points to judge") \
  X(since, since, Time, kPoints, "TIME", "", "The first time to judge") \
  X(raw, raw, Flag, kAlways, "", "", "The model's own numbers, with none of the node's corrections") \
  X(value_cols, value_cols, Names, kColumns, "A,B", "", "Several columns to forecast, jointly if the model can") \
  X(group_cols, group_cols, Names, kColumns | kModel, "A,B", "", "Some of the key columns; series that share them inform each other") \
  X(holidays, holidays, Text, kTimes, "CODE", "", "A country, subdivision or market, such as US, DE-BY or NYSE") \
  X(counter, counter, Flag, kAlways, "", "", "The values are a counter that may reset; the series is its increase in each step") \
  X(sensitivity, sensitivity, Number, kPoints, "X", "0.5", "From 0, for the fewest alerts, to 1, for the most") \
  X(direction, direction, Word, kPoints, "both|up|down", "both", "The side of expected on which a value can be an anomaly") \
  X(min_deviation, min_deviation, Number, kPoints, "X", "0", "The distance from expected within which no value is an anomaly") \
  X(calibrate, calibrate, Flag, kModel | kHorizon, "", "", "Widen or narrow each band until it holds its level in the series' own backtests") \
  X(gap, gap, Count, kWindows, "N", "0", "The steps between the cut-off and the first one that is scored") \
  X(cumulative, cumulative, Flag, kModel | kHorizon, "", "", "Make each row the total of steps 1 to its own, such as demand over a lead time") \
  X(grouping_sets, grouping_sets, Sets, kColumns | kTotals, "SETS", "", "Totals to forecast too, each named by the key columns that it keeps") \
  X(reconcile, reconcile, Word, kColumns | kTotals, "bottom_up|ols|wls_struct|wls_var|mint_shrink|none", "", "How the series and their totals are made to add up")

// X(field, type): the other fields of JobOptions, which a client sets and a user does not.
#define AINODE_CLIENT_FIELDS(X) \
  X(operation, Text) X(time_type, Text) X(lease_ms, Count) X(partial_results, Flag) X(owner, Text) \
  X(latest_times, Text) X(zone_changes, Text) X(zone_offsets, Text) X(stride_duration, Text)

// X(name, help): a number for each step, in the field of that name in SeriesResult.
#define AINODE_STEP_COLUMNS(X) \
  X(forecast, "The median") \
  X(mean, "The expected value, which is the one to add up") \
  X(lower, "The lower edge of the prediction interval, or of the normal range") \
  X(upper, "The upper edge of the prediction interval, or of the normal range") \
  X(actual, "What happened") \
  X(score, "The distance from expected, where the edge of the normal range is 1") \
  X(effect, "How much the covariate adds to baseline") \
  X(baseline, "The median with every known covariate at its baseline")

// X(name, type, help): a number for each series, in the field of that name in Scores.
#define AINODE_SCORE_COLUMNS(X) \
  X(windows, Count, "How many windows were scored") \
  X(points, Count, "How many steps were scored") \
  X(sum_abs_actual, Number, "The sum of the absolute actual values") \
  X(mae, Number, "The mean absolute error") \
  X(rmse, Number, "The root mean squared error") \
  X(mase, Number, "The mean absolute scaled error") \
  X(wape, Number, "The weighted absolute percentage error, as a fraction") \
  X(wql, Number, "The weighted quantile loss") \
  X(bias, Number, "The mean error, positive if the forecasts were too high") \
  X(coverage, Number, "The share of actual values within the prediction interval") \
  X(baseline_mase, Number, "The mase of seasonal-naive on the same steps") \
  X(sum_abs_error, Number, "The sum of the absolute errors") \
  X(sum_quantile_loss, Number, "The sum of twice the pinball loss, averaged over the deciles") \
  X(mape, Number, "The mean absolute percentage error, as a fraction") \
  X(mean_bias, Number, "The mean error of mean") \
  X(rmsse, Number, "The root mean squared scaled error of mean")

// X(name, field in Summary, type, help). A function lists these as summary.name.
#define AINODE_SUMMARY_COLUMNS(X) \
  X(first_ts, first_time, Time, "The first step that is read") \
  X(last_ts, last_time, Time, "The last step that has a value") \
  X(points, points, Count, "How many steps have a value") \
  X(gaps, gaps, Count, "How many steps have no row") \
  X(duplicates, duplicates, Count, "How many rows share their step with an earlier row")

// X(name, type, help): read by the function read_<name> in udf/common/result_columns.cc.
#define AINODE_OTHER_COLUMNS(X) \
  X(ts, Time, "The time of the step") \
  X(step, Step, "How far ahead the step is, counted from 1") \
  X(quantiles, Numbers, "The quantiles that were asked for") \
  X(model, Text, "The model that was used, as id@revision") \
  X(freq, Text, "The frequency of the series") \
  X(status, Text, "ok, or why the series has no result") \
  X(message, Text, "What went wrong, was corrected or looks odd") \
  X(cutoff, Time, "The last step that the forecast could see") \
  X(expected, Number, "The median of the forecast of the point") \
  X(is_anomaly, Flag, "Whether the score is above 1 or below -1") \
  X(event_start, Time, "The first time of the event that the anomaly is in; an alert is a row where this equals ts") \
  X(kind, Text, "spike, shift, noisy, stuck or silent") \
  X(target, Text, "Which of value_cols the row is about") \
  X(covariate, Text, "Which covariate the row is about") \
  X(grouped_by, Text, "The keys that the row has, with commas between; it is a total over the others")

// X(name, topics, columns, help): the functions that read a table. The logic of each is in
// ainode/node/operations/<name>.cc. Where it can, a host leaves out `target` without value_cols,
// and `grouped_by` without grouping_sets.
#define AINODE_FUNCTIONS(X) \
  X(forecast, kColumns | kTimes | kModel | kHorizon | kUntil | kQuantiles | kTotals, \
    "ts step forecast mean lower upper quantiles model freq status message target grouped_by", \
    "The next steps of each series in a table or query. Needs time_col, value_col, and horizon or until; id_cols tells the series apart.") \
  X(backtest, kColumns | kTimes | kModel | kHorizon | kWindows | kQuantiles | kTotals, \
    "ts step forecast mean lower upper quantiles model freq status message cutoff actual target grouped_by", \
    "Forecasts of the past, beside what happened. Takes the arguments of forecast, and windows, stride and gap.") \
  X(evaluate, kColumns | kTimes | kModel | kHorizon | kWindows | kTotals, \
    "model windows points sum_abs_actual mae rmse mase wape wql bias coverage baseline_mase status message " \
    "sum_abs_error sum_quantile_loss mape mean_bias rmsse target grouped_by", \
    "The scores of a backtest, a row for each series. Takes the arguments of backtest.") \
  X(detect_anomalies, kColumns | kTimes | kModel | kPoints, \
    "ts actual expected lower upper score is_anomaly status message target event_start kind", \
    "Each recent point against what was expected of it, with anomalies merged into events. Needs time_col, value_col, and last_n or since.") \
  X(inspect, kColumns | kTimes, \
    "summary.first_ts summary.last_ts summary.points freq summary.gaps summary.duplicates status message target", \
    "How each series is read: its step, gaps and duplicates. Needs time_col and value_col.") \
  X(explain, kColumns | kTimes | kModel | kHorizon | kUntil | kEffects, \
    "ts step covariate effect baseline forecast status message target", \
    "How much each covariate that is known in advance adds to each step of a forecast. Takes the arguments of forecast.")

// The same for the function that reads an array. A host runs it as a forecast.
#define AINODE_ARRAY_FUNCTION(X) \
  X(forecast_values, kModel | kHorizon | kQuantiles, "step forecast mean lower upper quantiles", \
    "The next steps of an array. Needs horizon.")

// clang-format on
