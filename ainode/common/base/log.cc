#include "ainode/common/base/log.h"

#include "ainode/common/base/text.h"

namespace ainode {

void start_logging(const char* program) {
  FLAGS_logtostderr = true;
  google::InitGoogleLogging(program);
}

std::string pool_tag(std::string_view device, int pool) {
  return formatted("[Inference][Device-{}][Pool-{}]", device, pool);
}

std::string job_tag(std::string_view job_id) { return formatted("[ID-{}]", job_id); }

}  // namespace ainode
