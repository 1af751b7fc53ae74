#include "ainode/node/operations/result.h"

#include "ainode/common/base/text.h"

namespace ainode {
namespace {

int64_t bytes_of(const WindowResult& window) {
  size_t numbers = window.times.size() + window.quantiles.size();
#define AINODE_COUNT(name, help) numbers += window.name.size();
  AINODE_STEP_COLUMNS(AINODE_COUNT)
#undef AINODE_COUNT
  if (const Basis* basis = window.basis.get()) {
    numbers += sizeof(Basis) / 8 + 2 * basis->history.size() + 2 * basis->deviations.size() +
               basis->errors.size();
  }
  return static_cast<int64_t>(sizeof(window) + window.message.size() + window.model.size() +
                              window.covariate.size() + 8 * numbers);
}

}  // namespace

void WindowResult::set_numbers(Forecast numbers) {
  mean = std::move(numbers.mean);
  forecast = std::move(numbers.quantiles[0]);
  lower = std::move(numbers.quantiles[1]);
  upper = std::move(numbers.quantiles[2]);
  const auto further = std::span(numbers.quantiles).subspan(3);
  quantiles.reserve(further.size() * mean.size());
  for (size_t step = 0; step < mean.size(); ++step) {
    for (const std::vector<double>& line : further) quantiles.push_back(line[step]);
  }
}

void WindowResult::add_note(std::string_view note) {
  if (message.find(note) == std::string::npos)
    message.append(message.empty() ? "" : "; ").append(note);
}

void WindowResult::refuse(const SeriesError& error) {
  *this = {.status = error.status(), .message = error.what(), .freq = freq, .cutoff = cutoff};
}

// NOLINTNEXTLINE(misc-no-recursion): a member has no members.
int64_t SeriesResult::size_bytes() const {
  int64_t bytes = bytes_of(*this) + std::ssize(target);
  for (const WindowResult& window : windows) bytes += bytes_of(window);
  for (const SeriesResult& member : members) bytes += member.size_bytes();
  return bytes;
}

}  // namespace ainode
