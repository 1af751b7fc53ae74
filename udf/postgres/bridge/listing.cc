#include "udf/postgres/bridge/listing.h"

#include "ainode/client/admin.h"
#include "udf/postgres/bridge/endpoint.h"

namespace ainode::postgres {
namespace {

struct TypedCell {
  AinodeKind kind;
  AinodeCell cell;
};

struct TypedCellOf {
  TypedCell operator()(const std::string& text) const {
    return {kAinodeText, {.items = text.data(), .size = text.size()}};
  }
  TypedCell operator()(const std::vector<int32_t>& items) const {
    return {kAinodeIntegers, {.items = items.data(), .size = items.size()}};
  }
  TypedCell operator()(int64_t count) const { return {kAinodeCount, {.integer = count}}; }
  TypedCell operator()(double number) const { return {kAinodeNumber, {.number = number}}; }
  TypedCell operator()(bool flag) const { return {kAinodeFlag, {.integer = flag ? 1 : 0}}; }
  TypedCell operator()(Timestamp time) const {
    return {kAinodeInstant, {.integer = time.utc_microseconds}};
  }
};

}  // namespace

template <typename Status>
void Listing::fill(const std::vector<Status>& statuses) {
  // The names are literals, and so end in a zero.
  for (const Field& field : row_of(Status())) {
    // NOLINTNEXTLINE(bugprone-suspicious-stringview-data-usage)
    columns_.push_back({field.name.data(), std::visit(TypedCellOf(), field.value).kind});
  }
  rows_ = rows_of(statuses);
  for (const Row& row : rows_) {
    for (const Field& field : row) {
      cells_.push_back(field.is_set ? std::visit(TypedCellOf(), field.value).cell
                                    : AinodeCell{.is_null = true});
    }
  }
}

Listing::Listing(std::string_view name, const AinodeSettings& settings, bool sees_all) {
  const Endpoint node = endpoint_of(settings);
  if (name == "models") {
    fill(list_models(node));
  } else if (name == "pools") {
    fill(list_pools(node));
  } else {
    std::vector<ListedJob> jobs = list_jobs(node);
    std::erase_if(jobs, [&](const auto& job) { return !sees_all && job.owner != settings.owner; });
    fill(jobs);
  }
}

AinodeListing Listing::view() const {
  return {columns_.data(), static_cast<int>(columns_.size()), cells_.data(), rows_.size()};
}

}  // namespace ainode::postgres
