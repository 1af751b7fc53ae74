#pragma once

#include <memory>

#include "ainode/worker/backends/backend.h"
#include "ainode/worker/backends/cuda/accelerator.h"

namespace ainode {

// Whether Accelerator::attend can express this attention.
bool can_pack(const AttentionLayout& layout, const AttentionOptions& options);

// Attention in one launch for all segments, with no padding and no mask. The references outlive it.
std::unique_ptr<Attention> make_packed_attention(const Accelerator& accelerator,
                                                 const Backend& portable,
                                                 const AttentionLayout& layout,
                                                 const AttentionOptions& options,
                                                 bool fuses_rotation);

// Lets an attention that takes only float32 take bfloat16 too.
std::unique_ptr<Attention> in_float32(std::unique_ptr<Attention> attention);

}  // namespace ainode
