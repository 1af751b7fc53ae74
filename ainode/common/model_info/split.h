#pragma once

#include <cstdint>

namespace ainode {

// How one dimension of a tensor is divided among the workers (ranks) of a split model. A layer that
// is split by its outputs feeds one that is split alike by its inputs, whose products the ranks
// then add up.
struct Split {
  struct Range {
    int64_t first = 0;
    int64_t count = 0;
  };

  // Divides `channels` into at least `least` pieces, of 64 or 16 channels each if possible.
  static Split of_channels(int64_t channels, int64_t least) {
    for (const int64_t width : {64, 16}) {
      if (channels % width == 0 && channels / width >= least) return {channels / width};
    }
    return {channels};
  }

  Split by_inputs() const { return {pieces, 1, runs}; }

  // What a rank holds of a run of `channels`.
  Range share(int64_t channels, int64_t rank, int64_t ranks) const {
    const auto start_of = [&](int64_t each) { return pieces * each / ranks * (channels / pieces); };
    return {start_of(rank), start_of(rank + 1) - start_of(rank)};
  }

  // The number of units that are not divided further, such as heads.
  int64_t pieces = 1;
  int64_t dimension = 0;
  // How often the pieces repeat along the dimension: 3 in a tensor of queries, keys and values.
  int64_t runs = 1;
};

}  // namespace ainode
