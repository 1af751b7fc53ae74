#include "ainode/common/model_info/decoding_work.h"
#include <algorithm>
#include "ainode/common/base/units.h"

namespace ainode {

Work decoding_work(const ModelSpec& spec, const DecoderShape& decoder, const RequestShape& shape,
                   int64_t patches, const PassSize& head) {
  const auto [layers, width, sequences] = decoder;
  const int64_t fed_back = spec.steps_per_pass / spec.patch_length;
  Work work;
  work.passes = divide_up(shape.horizon, spec.steps_per_pass);
  work.first_pass = head + PassSize{sequences * patches, sequences * patches * patches};
  work.input_bytes = kDoubleBytes * shape.context_length;
  work.output_bytes = kDoubleBytes * spec.lines(shape) * shape.horizon;
  if (work.passes > 1) {
    // The last pass reads them all, and adds none.
    const int64_t cached = patches + fed_back * (work.passes - 2);
    work.later_pass =
        head + PassSize{sequences * fed_back, sequences * fed_back * (cached + fed_back),
                        sequences * cached};
    // A cache has a mapping of its own.
    work.cache_bytes = round_up(kFloatBytes * sequences * cached * layers * 2 * width, 4 * kKiB);
  }
  work.state_bytes = work.cache_bytes + work.input_bytes + work.output_bytes +
                     kFloatBytes * sequences * 2 * spec.patch_length * std::max(patches, fed_back);
  return work;
}

}  // namespace ainode
