#pragma once

#include <ATen/core/Tensor.h>

namespace ainode {

// How Backend::norm_and_rotate turns and scales each head of each token. The tensors are on the
// device, and contiguous.
//
// A channel's partner is the channel half a head away. A channel becomes its own value times one
// factor, plus its partner's value times another. For a plain rotation the first factors are the
// cosines twice, and the second are the negated sines and then the sines.
struct HeadRotations {
  // float32 [entries, heads or 1, 2 * head width]: every channel's first factor, and then every
  // channel's second. With one head, all heads share it.
  at::Tensor table;
  // int32 [tokens]: each token's entry in the table.
  at::Tensor entries;
  // float32 [tokens]: a factor for all of a token's channels.
  at::Tensor gains;
};

}  // namespace ainode
