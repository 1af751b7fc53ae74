#pragma once

#include "ainode/common/model_info/model_spec.h"

namespace ainode {

// The sizes that determine the key-value cache of an autoregressive decoder.
struct DecoderShape {
  int64_t layers = 0;
  int64_t width = 0;
  // How many sequences each request runs as.
  int64_t sequences = 1;
};

// The Work of a request in such a decoder, whose first pass has `patches` tokens in each sequence.
// `head` is added to the size of every pass.
Work decoding_work(const ModelSpec& spec, const DecoderShape& decoder, const RequestShape& shape,
                   int64_t patches, const PassSize& head);

}  // namespace ainode
