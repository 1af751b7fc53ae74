#pragma once

#include <memory>

#include "ainode/worker/models/families.h"

// Every model family, in the order in which `ainode model list` shows them. A row NAME stands for
// the two functions declared below, which the family's folder defines. docs/adding-a-model.md says
// how to add one.
#define AINODE_FOR_EACH_FAMILY(ROW) \
  ROW(chronos2)                     \
  ROW(chronos3)                     \
  ROW(chronos_bolt)                 \
  ROW(t0)                           \
  ROW(timesfm)                      \
  ROW(timer)                        \
  ROW(sundial)

namespace ainode {

class Model;
class Weights;

// describe_NAME is in the folder's spec.cc. load_NAME needs libtorch, so only the worker links it;
// its `spec` is one that the family's own `parse` made.
#define AINODE_DECLARE_FAMILY(NAME) \
  ModelFamily describe_##NAME();    \
  std::unique_ptr<Model> load_##NAME(const ModelSpec& spec, const Weights& weights);
AINODE_FOR_EACH_FAMILY(AINODE_DECLARE_FAMILY)
#undef AINODE_DECLARE_FAMILY

}  // namespace ainode
