#include "ainode/cli/json.h"

#include "ainode/forecasting/calendar/time_text.h"

namespace ainode {
namespace {

struct ToJson {
  Json operator()(Timestamp time) const {
    std::string text = format_time(time.utc_microseconds, TimeType::kTimestamp);
    std::ranges::replace(text, ' ', 'T');
    return text + "Z";
  }
  Json operator()(const auto& value) const { return value; }
};

}  // namespace

Json as_json(const std::vector<Row>& rows) {
  Json objects = Json::array();
  for (const Row& row : rows) {
    Json& object = objects.emplace_back();
    for (const Field& field : row) {
      object[field.name] = field.is_set ? std::visit(ToJson(), field.value) : Json();
    }
  }
  return objects;
}

std::string format_json(const Json& json) {
  return json.dump(2, ' ', false, Json::error_handler_t::replace) + "\n";
}

}  // namespace ainode
