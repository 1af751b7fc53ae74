#include "ainode/node/service/convert.h"

#include "ainode/common/base/packed.h"

// One list serves both the conversion and the handshake, so that they cannot disagree.
#define AINODE_FOR_EACH_JOB_OPTION(DO) \
  DO(operation)                        \
  DO(until_time)                       \
  DO(timezone)                         \
  DO(align)                            \
  DO(duplicates)                       \
  DO(fill)                             \
  DO(as_of)                            \
  DO(windows)                          \
  DO(stride)                           \
  DO(last_n)                           \
  DO(since)                            \
  DO(model)                            \
  DO(horizon)                          \
  DO(time_type)                        \
  DO(level)                            \
  DO(quantiles)                        \
  DO(freq)                             \
  DO(context)                          \
  DO(future_covariate_cols)            \
  DO(past_covariate_cols)              \
  DO(min_value)                        \
  DO(max_value)                        \
  DO(on_error)                         \
  DO(timeout)                          \
  DO(options)                          \
  DO(partial_results)                  \
  DO(owner)                            \
  DO(raw)                              \
  DO(latest_times)                     \
  DO(zone_changes)                     \
  DO(zone_offsets)                     \
  DO(lease_ms)

namespace ainode {
namespace {

api::SeriesResult to_wire(const Forecast& forecast) {
  api::SeriesResult wire;
  wire.__set_status(std::string(name_of(forecast.status)));
  if (!forecast.message.empty()) wire.__set_message(forecast.message);
  if (!forecast.freq.empty()) wire.__set_freq(forecast.freq);
  if (!forecast.model.empty()) wire.__set_model(forecast.model);
  if (forecast.cutoff) wire.__set_cutoff(*forecast.cutoff);
  if (!forecast.times.empty()) wire.__set_times(pack(forecast.times));
  if (!forecast.actual.empty()) wire.__set_actual(pack(forecast.actual));
  if (!forecast.has_numbers()) return wire;
  wire.__set_forecast(pack(forecast.forecast));
  wire.__set_mean(pack(forecast.mean));
  wire.__set_lower(pack(forecast.lower));
  wire.__set_upper(pack(forecast.upper));
  if (!forecast.quantiles.empty()) wire.__set_quantiles(pack(forecast.quantiles));
  if (!forecast.score.empty()) wire.__set_score(pack(forecast.score));
  return wire;
}

api::Scores to_wire(const Scores& scores) {
  api::Scores wire;
  wire.__set_windows(scores.windows);
  wire.__set_points(scores.points);
  wire.__set_sum_abs_actual(scores.sum_abs_actual);
  wire.__set_mae(scores.mae);
  wire.__set_rmse(scores.rmse);
  wire.__set_mase(scores.mase);
  wire.__set_wape(scores.wape);
  wire.__set_wql(scores.wql);
  wire.__set_bias(scores.bias);
  wire.__set_coverage(scores.coverage);
  wire.__set_baseline_mase(scores.baseline_mase);
  wire.__set_sum_abs_error(scores.sum_abs_error);
  wire.__set_sum_quantile_loss(scores.sum_quantile_loss);
  wire.__set_mape(scores.mape);
  wire.__set_mean_bias(scores.mean_bias);
  wire.__set_rmsse(scores.rmsse);
  return wire;
}

api::Summary to_wire(const Summary& summary) {
  api::Summary wire;
  if (summary.first_time) wire.__set_first_time(*summary.first_time);
  if (summary.last_time) wire.__set_last_time(*summary.last_time);
  wire.__set_points(summary.points);
  if (summary.gaps) wire.__set_gaps(*summary.gaps);
  wire.__set_duplicates(summary.duplicates);
  return wire;
}

}  // namespace

std::vector<std::string> job_option_names() {
#define AINODE_NAME(field) #field,
  return {AINODE_FOR_EACH_JOB_OPTION(AINODE_NAME)};
#undef AINODE_NAME
}

JobOptions from_wire(const api::JobOptions& wire) {
  JobOptions options;
#define AINODE_COPY(field) \
  if (wire.__isset.field) options.field = wire.field;
  AINODE_FOR_EACH_JOB_OPTION(AINODE_COPY)
#undef AINODE_COPY
  return options;
}

std::vector<Series> from_wire(const std::vector<api::Series>& wire) {
  std::vector<Series> all;
  all.reserve(wire.size());
  for (const api::Series& sent : wire) {
    Series series{sent.key, unpack<int64_t>(sent.times, "times"),
                  unpack<double>(sent.values, "values")};
    for (const api::Covariate& covariate : sent.covariates) {
      series.covariates.push_back({unpack<double>(covariate.numbers, "numbers"),
                                   unpack<int32_t>(covariate.codes, "codes"),
                                   covariate.categories});
    }
    all.push_back(std::move(series));
  }
  return all;
}

api::NodeError to_wire(const Error& error) {
  api::NodeError wire;
  wire.__set_code(std::string(name_of(error.code())));
  wire.__set_message(error.what());
  return wire;
}

api::JobStatus to_wire(const JobStatus& status) {
  api::JobStatus wire;
  wire.__set_job_id(status.job_id);
  wire.__set_state(std::string(name_of(status.state)));
  if (!status.model.empty()) wire.__set_model(status.model);
  if (status.error) wire.__set_error(to_wire(*status.error));
  wire.__set_operation(status.operation);
  if (status.queue_position) wire.__set_queue_position(*status.queue_position);
  wire.__set_series(status.series);
  wire.__set_answered(status.answered);
  wire.__set_queue_seconds(status.queue_seconds);
  wire.__set_run_seconds(status.run_seconds);
  wire.__set_peak_bytes(status.peak_bytes);
  wire.__set_opened_at(status.opened_at);
  if (!status.owner.empty()) wire.__set_owner(status.owner);
  if (status.progress) wire.__set_progress(to_wire(*status.progress));
  return wire;
}

api::Progress to_wire(const Progress& progress) {
  api::Progress wire;
  wire.__set_activity(progress.activity);
  wire.__set_done_bytes(progress.done_bytes);
  wire.__set_total_bytes(progress.total_bytes);
  return wire;
}

api::ModelInfo to_wire(const ModelInfo& model) {
  const CatalogueEntry& entry = model.entry;
  api::ModelInfo wire;
  wire.__set_id(entry.id);
  wire.__set_state(model.state);
  wire.__set_built_in(model.is_built_in);
  if (!model.note.empty()) wire.__set_note(model.note);
  if (model.progress) wire.__set_progress(to_wire(*model.progress));
  if (entry.traits.family.empty()) return wire;
  wire.__set_family(entry.traits.family);
  wire.__set_revision(entry.revision);
  if (!entry.origin.empty()) {
    wire.__set_source((entry.kind == CatalogueEntry::Kind::kHub ? "hf://" : "") + entry.origin);
  }
  if (!entry.licence.empty()) wire.__set_licence(entry.licence);
  wire.__set_size_bytes(entry.is_pinned() ? entry.size_bytes() : entry.traits.weight_bytes);
  wire.__set_output(std::string(name_of(entry.traits.output)));
  wire.__set_max_context(entry.traits.context_limit);
  wire.__set_covariates(entry.traits.takes_covariates);
  if (model.spec || entry.kind == CatalogueEntry::Kind::kBaseline)
    wire.__set_options(option_keys(model.spec.get()));
  if (!model.spec) return wire;
  wire.__set_min_context(std::max(model.spec->least_context, kFewestValues));
  if (!model.spec->is_fitted) wire.__set_steps_per_pass(model.spec->steps_per_pass);
  wire.__set_quantiles(model.spec->levels);
  return wire;
}

api::SeriesResult to_wire(const SeriesResult& result) {
  api::SeriesResult wire = to_wire(static_cast<const Forecast&>(result));
  wire.__set_index(result.index);
  wire.__isset.windows = !result.windows.empty();
  wire.windows.reserve(result.windows.size());
  for (const Forecast& window : result.windows) wire.windows.push_back(to_wire(window));
  if (result.scores) wire.__set_scores(to_wire(*result.scores));
  if (result.summary) wire.__set_summary(to_wire(*result.summary));
  return wire;
}

api::DeviceStatus to_wire(const DeviceStatus& device) {
  api::DeviceStatus wire;
  wire.__set_name(device.options.name);
  wire.__set_cores(device.options.cores);
  wire.__set_budget_bytes(device.options.memory_bytes);
  wire.__set_reserved_bytes(device.reserved_bytes);
  return wire;
}

api::PoolStatus to_wire(const PoolStatus& pool) {
  api::PoolStatus wire;
  wire.__set_id(pool.id);
  wire.__set_model(pool.model);
  wire.__set_device(pool.device);
  wire.__set_state(pool.state);
  wire.__set_pids(pool.pids);
  wire.__set_budget_bytes(pool.budget_bytes);
  wire.__set_reserved_bytes(pool.reserved_bytes);
  wire.__set_peak_bytes(pool.peak_bytes);
  wire.__set_bytes_per_token(pool.bytes_per_token);
  wire.__set_waiting(pool.waiting);
  wire.__set_running(pool.running);
  wire.__set_restarts(pool.restarts);
  wire.__set_weight_bytes(pool.weight_bytes);
  wire.__set_max_step_tokens(pool.max_step_tokens);
  wire.__set_tokens_per_second(pool.tokens_per_second);
  wire.__set_on_demand(pool.on_demand);
  wire.__set_precision(std::string(name_of(pool.precision)));
  if (!pool.message.empty()) wire.__set_message(pool.message);
  return wire;
}

}  // namespace ainode
