ainode_library(jobs SOURCES forecast_plan.cc job.cc job_options.cc jobs.cc USES series registry pool)
