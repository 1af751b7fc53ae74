ainode_library(jobs
  SOURCES corrections.cc forecast_plan.cc input_notes.cc job.cc job_options.cc job_work.cc jobs.cc
          model_admin.cc model_input.cc series_result.cc series_task.cc step_writer.cc
  USES series registry pool)
