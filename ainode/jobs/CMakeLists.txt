ainode_library(jobs
  SOURCES forecast_plan.cc job.cc job_options.cc job_work.cc jobs.cc model_admin.cc model_input.cc series_result.cc
          series_task.cc
  USES series registry pool)
