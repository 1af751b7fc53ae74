#pragma once

// Include this, never glog itself. libtorch defines LOG, VLOG and CHECK too, and the later
// definition wins without a warning, so the project logs through names that only glog backs.
#include <glog/logging.h>

#include <string>
#include <string_view>

#define AINODE_LOG(severity) COMPACT_GOOGLE_LOG_##severity.stream()

namespace ainode {

// Sends glog's lines to standard error. Call it once, first.
void start_logging(const char* program);

// "[Inference][Device-cpu][Pool-0]"
std::string pool_tag(std::string_view device, int pool);

// "[ID-1f3a]", which follows the pool's tag on lines about a job.
std::string job_tag(std::string_view job_id);

}  // namespace ainode
