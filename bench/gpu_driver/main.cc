// Reads one request of bench/gpu as JSON from standard input, and prints the answer as JSON.

#include <iostream>

#include "ainode/common/base/log.h"
#include "ainode/common/os/machine.h"
#include "ainode/worker/models/families.h"
#include "bench/gpu_driver/timing.h"

namespace ainode::bench {
namespace {

// The shape of each tensor that the model in that folder needs, by name.
json list_tensors(const json& request) {
  json shapes;
  for (const TensorShape& tensor : read_model_spec(request.at("model"))->tensors())
    shapes[tensor.name] = tensor.dimensions;
  return shapes;
}

}  // namespace
}  // namespace ainode::bench

int main(int /*argc*/, char** argv) try {
  namespace bench = ainode::bench;
  ainode::keep_freed_memory();
  ainode::start_logging(argv[0]);
  const std::map<std::string, bench::json (*)(const bench::json&)> commands = {
      {"tensors", bench::list_tensors},
      {"worker", bench::time_worker},
      {"node", bench::time_node},
      {"admission", bench::time_admission}};
  const bench::json request = bench::json::parse(std::cin);
  std::cout << commands.at(request.at("command"))(request) << '\n';
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return 1;
}
