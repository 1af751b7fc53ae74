#include "udf/duckdb/zone_rules.h"

#include <map>
#include <mutex>

#include "ainode/common/base/text.h"
#include "udf/duckdb/column.h"

namespace ainode::duck {
namespace {

// DuckDB does not list a zone's changes, so they are found by reading its clock. That takes a
// database of our own, since no query may run inside the user's.
class ZoneClock {
 public:
  ZoneClock() {
    duckdb_config config = nullptr;
    duckdb_create_config(&config);
    duckdb_set_config(config, "threads", "1");
    duckdb_set_config(config, "autoinstall_known_extensions", "false");
    if (duckdb_open_ext(nullptr, &database_, config, nullptr) == DuckDBSuccess) {
      duckdb_connect(database_, &connection_);
    }
    duckdb_destroy_config(&config);
  }
  ZoneClock(const ZoneClock&) = delete;
  ZoneClock& operator=(const ZoneClock&) = delete;
  ~ZoneClock() {
    duckdb_disconnect(&connection_);
    duckdb_close(&database_);
  }

  bool set_zone(const std::string& name) const {
    return duckdb_query(connection_, formatted("SET TimeZone = {}", sql_text(name)).c_str(),
                        nullptr) == DuckDBSuccess;
  }

  // The offset, in seconds, at each of the seconds in a list that is given as SQL.
  std::vector<int64_t> offsets_at(const std::string& list) const {
    const std::string query = formatted(
        "SELECT epoch_us(to_timestamp(s)::TIMESTAMP) // 1000000 - s FROM unnest({}::BIGINT[]) AS "
        "listed(s)",
        list);
    std::vector<int64_t> offsets;
    duckdb_result result;
    const bool has_run = duckdb_query(connection_, query.c_str(), &result) == DuckDBSuccess;
    while (duckdb_data_chunk chunk = has_run ? duckdb_fetch_chunk(result) : nullptr) {
      const Column column(chunk, 0);
      for (idx_t row = 0; row < duckdb_data_chunk_get_size(chunk); ++row) {
        offsets.push_back(column.integer(row).value_or(0));
      }
      duckdb_destroy_data_chunk(&chunk);
    }
    duckdb_destroy_result(&result);
    return offsets;
  }

 private:
  duckdb_database database_ = nullptr;
  duckdb_connection connection_ = nullptr;
};

std::optional<ZoneChanges> read_changes(const std::string& name) {
  // Six days. No two changes of one zone lie closer.
  constexpr int64_t kStride = int64_t{1} << 19;
  const ZoneClock clock;
  if (!clock.set_zone(name)) return std::nullopt;
  const std::vector<int64_t> sampled = clock.offsets_at(
      formatted("range({}, {}, {})", ZoneChanges::kFirstSecond, ZoneChanges::kEndSecond, kStride));
  if (sampled.empty()) return std::nullopt;
  ZoneChanges changes{.offsets = {sampled.front()}};
  for (int64_t i = 1; i < std::ssize(sampled); ++i) {
    if (sampled[i] == sampled[i - 1]) continue;
    changes.times.push_back(ZoneChanges::kFirstSecond + i * kStride);
    changes.offsets.push_back(sampled[i]);
  }
  // Each time is now up to a stride late. Bisection moves it back to the very second.
  for (int64_t move = kStride / 2; move > 0 && !changes.times.empty(); move /= 2) {
    std::vector<int64_t> earlier = changes.times;
    for (int64_t& time : earlier) time -= move;
    const std::vector<int64_t> found = clock.offsets_at(formatted("'[{}]'", join(earlier)));
    for (size_t i = 0; i < found.size(); ++i) {
      if (found[i] != changes.offsets[i]) changes.times[i] = earlier[i];
    }
  }
  return changes;
}

}  // namespace

std::optional<ZoneChanges> zone_rules(const std::string& name) {
  const std::string key = lower_case(trim(name));
  if (key == "utc" || key == "etc/utc" || key.find_first_of("+-:") == 0) return std::nullopt;
  static std::mutex mutex;
  // Never destroyed: DuckDB's threads may still be running when the process exits.
  static auto* const known = new std::map<std::string, ZoneChanges>();
  const std::scoped_lock lock(mutex);
  if (const auto found = known->find(key); found != known->end()) return found->second;
  std::optional<ZoneChanges> changes = read_changes(std::string(trim(name)));
  if (changes) known->emplace(key, *changes);
  return changes;
}

}  // namespace ainode::duck
