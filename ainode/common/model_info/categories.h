#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <vector>

namespace ainode {

// Turns a categorical covariate into numbers, as Chronos-2 was trained to read it.
//
// `codes` index `categories`, and -1 is NULL, which is a category too. The first `history_length`
// are the past. `targets` is [target][history_length], before any cut to the context limit.
//
// With one target a category becomes its mean target value, smoothed toward the series' mean, which
// is also what a category unseen in the past gets. With several it becomes its rank among the
// past's categories (NULL last), and an unseen one is missing.
std::vector<double> encode_categories(std::span<const int32_t> codes,
                                      std::span<const std::string> categories,
                                      std::span<const double> targets, size_t history_length);

}  // namespace ainode
