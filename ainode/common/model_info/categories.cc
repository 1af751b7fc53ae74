#include "ainode/common/model_info/categories.h"

#include <algorithm>
#include <cmath>
#include <numeric>

namespace ainode {
namespace {

// Both return a number for each code plus one, so that NULL is at 0.

std::vector<double> smoothed_means(std::span<const int32_t> past, size_t categories,
                                   std::span<const double> target) {
  std::vector<double> sums(categories + 1);
  std::vector<double> counts(categories + 1);
  for (size_t i = 0; i < past.size(); ++i) {
    if (std::isnan(target[i])) continue;
    sums[past[i] + 1] += target[i];
    counts[past[i] + 1] += 1;
  }
  const double mean = std::reduce(sums.begin(), sums.end()) /
                      std::max(1.0, std::reduce(counts.begin(), counts.end()));
  for (size_t i = 0; i < sums.size(); ++i) sums[i] = (mean + sums[i]) / (1 + counts[i]);
  return sums;
}

std::vector<double> ranks(std::span<const int32_t> past, std::span<const std::string> categories) {
  std::vector<int32_t> seen(past.begin(), past.end());
  std::ranges::sort(seen, [&](int32_t left, int32_t right) {
    return left >= 0 && (right < 0 || categories[left] < categories[right]);
  });
  seen.erase(std::ranges::unique(seen).begin(), seen.end());
  std::vector<double> numbers(categories.size() + 1, NAN);
  for (size_t rank = 0; rank < seen.size(); ++rank) {
    numbers[seen[rank] + 1] = static_cast<double>(rank);
  }
  return numbers;
}

}  // namespace

std::vector<double> encode_categories(std::span<const int32_t> codes,
                                      std::span<const std::string> categories,
                                      std::span<const double> targets, size_t history_length) {
  const std::span<const int32_t> past = codes.first(history_length);
  const std::vector<double> numbers = targets.size() == history_length
                                          ? smoothed_means(past, categories.size(), targets)
                                          : ranks(past, categories);
  std::vector<double> encoded;
  encoded.reserve(codes.size());
  for (const int32_t code : codes) encoded.push_back(numbers[code + 1]);
  return encoded;
}

}  // namespace ainode
