#include "ainode/node/service/convert.h"

#include "ainode/common/base/packed.h"

namespace ainode {
namespace {

api::Basis to_wire(const Basis& basis) {
  api::Basis wire;
  wire.__set_history_times(pack(basis.history_times));
  wire.__set_history(pack(basis.history));
  wire.__set_deviations(pack(basis.deviations));
  wire.__set_errors(pack(basis.errors));
  wire.__set_lowest(basis.bounds.lowest);
  wire.__set_highest(basis.bounds.highest);
  wire.__set_has_counts(basis.has_counts);
  wire.__set_has_ended(basis.has_ended);
  wire.__set_naive(pack(basis.yardstick.baseline));
  wire.__set_mase_scale(basis.yardstick.scale.mean_absolute);
  wire.__set_rmsse_scale(basis.yardstick.scale.root_mean_square);
  return wire;
}

api::SeriesResult to_wire(const WindowResult& window) {
  api::SeriesResult wire;
  wire.__set_status(std::string(name_of(window.status)));
  if (!window.message.empty()) wire.__set_message(window.message);
  if (!window.freq.empty()) wire.__set_freq(window.freq);
  if (!window.model.empty()) wire.__set_model(window.model);
  if (window.cutoff) wire.__set_cutoff(*window.cutoff);
  if (window.gap > 0) wire.__set_gap(window.gap);
  if (window.event_start) wire.__set_event_start(*window.event_start);
  if (!window.kind.empty()) wire.__set_kind(std::string(window.kind));
  if (!window.covariate.empty()) wire.__set_covariate(window.covariate);
  if (window.basis) wire.__set_basis(to_wire(*window.basis));
  // Thrift's setters copy.
#define AINODE_PACK(name, ...)   \
  wire.name = pack(window.name); \
  wire.__isset.name = !window.name.empty();
  AINODE_PACK(times, "")
  AINODE_PACK(quantiles, "")
  AINODE_STEP_COLUMNS(AINODE_PACK)
#undef AINODE_PACK
  return wire;
}

api::Scores to_wire(const Scores& scores) {
  api::Scores wire;
#define AINODE_SET(name, ...) wire.__set_##name(scores.name);
  AINODE_SCORE_COLUMNS(AINODE_SET)
#undef AINODE_SET
  return wire;
}

api::Summary to_wire(const Summary& summary) {
  api::Summary wire;
#define AINODE_SET(name, field, ...) \
  if (const std::optional<int64_t> number = summary.field) wire.__set_##field(*number);
  AINODE_SUMMARY_COLUMNS(AINODE_SET)
#undef AINODE_SET
  return wire;
}

Series series_of(const api::Series& sent) {
  if (sent.__isset.members) fail_invalid("a member of a group cannot have members of its own");
  Series series{sent.key, unpack<int64_t>(sent.times, "times"),
                unpack<double>(sent.values, "values")};
  for (const api::Covariate& covariate : sent.covariates) {
    series.covariates.push_back({unpack<double>(covariate.numbers, "numbers"),
                                 unpack<int32_t>(covariate.codes, "codes"), covariate.categories});
  }
  for (const std::string& target : sent.targets)
    series.targets.push_back(unpack<double>(target, "targets"));
  return series;
}

}  // namespace

std::vector<std::string> job_option_names() {
#define AINODE_FIELD(field, ...) #field,
#define AINODE_ARGUMENT(name, field, ...) #field,
  return {AINODE_NODE_ARGUMENTS(AINODE_ARGUMENT) AINODE_CLIENT_FIELDS(AINODE_FIELD)};
#undef AINODE_FIELD
#undef AINODE_ARGUMENT
}

JobOptions from_wire(const api::JobOptions& wire) {
  JobOptions options;
#define AINODE_FIELD(field, ...) \
  if (wire.__isset.field) options.field = wire.field;
#define AINODE_ARGUMENT(name, field, ...) AINODE_FIELD(field, name)
  AINODE_NODE_ARGUMENTS(AINODE_ARGUMENT)
  AINODE_CLIENT_FIELDS(AINODE_FIELD)
#undef AINODE_FIELD
#undef AINODE_ARGUMENT
  return options;
}

std::vector<SeriesGroup> from_wire(const std::vector<api::Series>& wire) {
  std::vector<SeriesGroup> groups;
  groups.reserve(wire.size());
  for (const api::Series& sent : wire) {
    SeriesGroup& group = groups.emplace_back(SeriesGroup{.is_explicit = sent.__isset.members});
    if (!group.is_explicit) group.members.push_back(series_of(sent));
    for (const api::Series& member : sent.members) group.members.push_back(series_of(member));
  }
  return groups;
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
  wire.__set_checked(is_checked(entry));
  if (!entry.origin.empty()) {
    wire.__set_source((entry.kind == CatalogueEntry::Kind::kHub ? "hf://" : "") + entry.origin);
  }
  if (!entry.licence.empty()) wire.__set_licence(entry.licence);
  wire.__set_size_bytes(entry.is_pinned() ? entry.size_bytes() : entry.traits.weight_bytes);
  wire.__set_output(std::string(name_of(entry.traits.output)));
  wire.__set_max_context(entry.traits.context_limit);
  wire.__set_covariates(entry.traits.takes_covariates);
  if (entry.kind != CatalogueEntry::Kind::kHub || model.spec)
    wire.__set_options(option_keys(entry.id, model.spec.get()));
  if (!model.spec) return wire;
  wire.__set_min_context(std::max(model.spec->least_context, kFewestValues));
  if (!model.spec->is_fitted) wire.__set_steps_per_pass(model.spec->steps_per_pass);
  wire.__set_quantiles(model.spec->output == Output::kPoint ? std::vector<double>()
                                                            : model.spec->levels);
  return wire;
}

// NOLINTNEXTLINE(misc-no-recursion): a member has no members.
api::SeriesResult to_wire(const SeriesResult& result) {
  api::SeriesResult wire = to_wire(static_cast<const WindowResult&>(result));
  wire.__set_index(result.index);
  wire.__isset.windows = !result.windows.empty();
  wire.windows.reserve(result.windows.size());
  for (const WindowResult& window : result.windows) wire.windows.push_back(to_wire(window));
  wire.__isset.members = !result.members.empty();
  for (const SeriesResult& member : result.members) wire.members.push_back(to_wire(member));
  if (!result.target.empty()) wire.__set_target(result.target);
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
