#include "ainode/client/listings.h"

#include <cmath>

namespace ainode {

Row row_of(const ListedPool& pool) {
  return {{"id", int64_t{pool.id}},
          {"model", pool.model},
          {"device", pool.device},
          {"state", pool.state},
          {"pids", pool.pids},
          {"budget_bytes", pool.budget_bytes},
          {"reserved_bytes", pool.reserved_bytes},
          {"peak_bytes", pool.peak_bytes},
          {"weight_bytes", pool.weight_bytes},
          {"bytes_per_token", pool.bytes_per_token},
          {"max_step_tokens", pool.max_step_tokens},
          {"tokens_per_second", static_cast<int64_t>(std::llround(pool.tokens_per_second))},
          {"waiting", pool.waiting},
          {"running", pool.running},
          {"restarts", pool.restarts},
          {"on_demand", pool.on_demand},
          {"message", pool.message, pool.__isset.message},
          {"precision", pool.precision},
          {"node", pool.node}};
}

Row row_of(const ListedJob& job) {
  return {{"id", job.job_id},
          {"operation", job.operation},
          {"model", job.model, job.__isset.model},
          {"state", job.state},
          {"queue_position", job.queue_position, job.__isset.queue_position},
          {"series", job.series},
          {"answered", job.answered},
          {"opened_at", Timestamp{job.opened_at}},
          {"queue_seconds", job.queue_seconds},
          {"run_seconds", job.run_seconds},
          {"peak_bytes", job.peak_bytes},
          {"message", job.error.message, job.__isset.error},
          {"node", job.node}};
}

Row row_of(const api::ModelInfo& model) {
  return {{"id", model.id},
          {"family", model.family, model.__isset.family},
          {"revision", model.revision, model.__isset.revision},
          {"state", model.state},
          {"built_in", model.built_in},
          {"source", model.source, model.__isset.source},
          {"licence", model.licence, model.__isset.licence},
          {"size_bytes", model.size_bytes, model.__isset.size_bytes},
          {"output", model.output, model.__isset.output},
          {"max_context", model.max_context, model.__isset.max_context},
          {"covariates", model.covariates, model.__isset.covariates},
          {"note", model.note, model.__isset.note},
          {"checked", model.checked, model.__isset.checked}};
}

}  // namespace ainode
