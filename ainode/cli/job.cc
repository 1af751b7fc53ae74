#include <cmath>
#include <iostream>

#include "ainode/cli/commands.h"
#include "ainode/cli/json.h"
#include "ainode/client/admin.h"
#include "ainode/common/base/model_name.h"
#include "ainode/common/base/table.h"
#include "ainode/common/base/units.h"

namespace ainode {
namespace {

std::string format_seconds(double seconds) {
  return formatted("{:.12g}s", std::round(seconds * 100) / 100);
}

std::string as_text(const std::vector<ListedJob>& jobs, bool shows_nodes) {
  if (jobs.empty()) return "No jobs since the node started.\n";
  std::vector<std::vector<std::string>> rows = {
      {"JOB", "OPERATION", "MODEL", "STATE", "SERIES", "QUEUED", "RAN", "PEAK"}};
  if (shows_nodes) rows[0].insert(rows[0].begin(), "NODE");
  std::string failures;
  for (const ListedJob& job : jobs) {
    rows.push_back({job.job_id, job.operation, join(model_ids(job.model), ","),
                    job.__isset.queue_position ? formatted("{} #{}", job.state, job.queue_position)
                                               : job.state,
                    formatted("{}/{}", job.answered, job.series), format_seconds(job.queue_seconds),
                    format_seconds(job.run_seconds), format_bytes(job.peak_bytes)});
    if (shows_nodes) rows.back().insert(rows.back().begin(), job.node);
    if (job.state == "failed")
      failures += formatted("\nJob {}: {}", job.job_id, printable(job.error.message));
  }
  return format_table(rows, /*first_number_column=*/shows_nodes ? 5 : 4) + failures +
         (failures.empty() ? "" : "\n");
}

}  // namespace

void job_list(bool wants_json) {
  const Endpoint endpoint = Endpoint::from_environment();
  const std::vector<ListedJob> jobs = list_jobs(endpoint);
  std::cout << (wants_json ? format_json(as_json(rows_of(jobs)))
                           : as_text(jobs, endpoint.cluster.has_value()));
}

void job_cancel(const std::string& job_id) {
  const api::JobStatus job = cancel_job(Endpoint::from_environment(), job_id);
  std::cout << "Job " << job.job_id << (job.state == "cancelled" ? " is " : " had already ")
            << job.state << ".\n";
}

}  // namespace ainode
