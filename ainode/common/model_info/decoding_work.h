#pragma once

#include "ainode/common/model_info/model_spec.h"

namespace ainode {

// A model whose later passes read what the one before predicted, against a cache of keys and
// values.
struct DecoderShape {
  int64_t layers = 0;
  int64_t width = 0;
  // Of each request.
  int64_t sequences = 1;
};

// For a first pass of `patches` tokens a sequence. `head` is what each pass adds to its tokens.
Work decoding_work(const ModelSpec& spec, const DecoderShape& decoder, const RequestShape& shape,
                   int64_t patches, const PassSize& head);

}  // namespace ainode
