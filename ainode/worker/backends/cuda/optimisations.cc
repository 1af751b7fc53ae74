#include "ainode/worker/backends/cuda/optimisations.h"

#include <algorithm>
#include <vector>

#include "ainode/common/base/error.h"

namespace ainode {

OptimisationSet OptimisationSet::parse(std::string_view names) {
  OptimisationSet named;
  for (const std::string_view entry : split(names, ',')) {
    const std::string_view name = trim(entry);
    const auto* found = std::ranges::find(kOptimisationNames, name);
    if (found != kOptimisationNames.end()) {
      named = named.with(of(static_cast<Optimisation>(found - kOptimisationNames.begin())));
    } else if (name == "all") {
      named = all();
    } else if (!name.empty()) {
      fail_invalid("AINODE_CUDA_DISABLE has '{}'; it takes all, or some of {}", shorten(name, 40),
                   join(kOptimisationNames));
    }
  }
  return named;
}

std::string OptimisationSet::to_string() const {
  if (bits == all().bits) return "everything";
  std::vector<std::string_view> names;
  for (size_t i = 0; i < kOptimisationNames.size(); ++i) {
    if (has(static_cast<Optimisation>(i))) names.push_back(kOptimisationNames[i]);
  }
  return join(names);
}

}  // namespace ainode
