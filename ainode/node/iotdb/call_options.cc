#include "ainode/node/iotdb/call_options.h"

#include <algorithm>
#include <cmath>

#include "ainode/common/base/error.h"
#include "ainode/forecasting/series/rules.h"

namespace ainode::iotdb {
namespace {

[[noreturn]] void reject(std::string_view key, std::string_view expected, std::string_view value) {
  fail_invalid("the option {} must be {}, but it is '{}'", key, expected, shorten(value, 100));
}

// CALL INFERENCE passes on the quotes around a value.
std::string_view unquote(std::string_view text) {
  text = trim(text);
  const bool is_quoted = text.size() > 1 && text.front() == text.back() &&
                         (text.front() == '\'' || text.front() == '"');
  return is_quoted ? trim(text.substr(1, text.size() - 2)) : text;
}

int64_t read_integer(std::string_view key, std::string_view value, int64_t lowest) {
  if (const std::optional<int64_t> number = parse_integer(value); number && *number >= lowest)
    return *number;
  reject(key, formatted("a whole number, at least {}", lowest), value);
}

double read_number(std::string_view key, std::string_view value) {
  const std::optional<double> number = parse_number(value);
  if (!number || !std::isfinite(*number)) reject(key, "a number", value);
  return *number;
}

double read_level(std::string_view key, std::string_view value) {
  const double level = parse_number(value).value_or(0);
  if (level > 0 && level < 1) return level;
  reject(key, "mean, or a level between 0 and 1 such as 0.9", value);
}

std::string read_word(std::string_view key, std::string_view value,
                      const std::vector<std::string_view>& words) {
  std::string word = lower_case(value);
  if (std::ranges::count(words, word) == 0) reject(key, formatted("one of {}", join(words)), value);
  return word;
}

// To ignore a slip for one of these would give another forecast than the one that was meant.
void refuse_slip(std::string_view key) {
  const std::string_view nearest =
      nearest_name(key, {"quantile", "min_value", "max_value", "context"});
  if (edit_distance(key, nearest) > 2) return;
  fail_invalid("there is no option '{}'; the nearest is '{}'", key, nearest);
}

}  // namespace

CallOptions::CallOptions(const std::map<std::string, std::string>& given) {
  for (const auto& [key, text] : given) {
    // IoTDB splits at commas, but its manual says semicolons.
    const std::vector<std::string_view> parts = split(std::string_view(text).substr(0, 4096), ';');
    read(key, parts.front());
    for (size_t i = 1; i < parts.size(); ++i) {
      const size_t equals = parts[i].find('=');
      if (equals != std::string_view::npos)
        read(parts[i].substr(0, equals), parts[i].substr(equals + 1));
    }
  }
}

void CallOptions::read(std::string_view spelled_key, std::string_view value) {
  const std::string key = lower_case(shorten(unquote(spelled_key), 64));
  value = unquote(value);
  // Python's word for the default.
  if (value == "None") return;
  if (key == "outputlength" || key == "output_length") {
    output_length = read_integer(spelled_key, value, 1);
  } else if (key == "quantile") {
    wants_mean = lower_case(value) == "mean";
    quantile = wants_mean ? std::nullopt : std::optional(read_level(key, value));
  } else if (key == "min_value") {
    min_value = read_number(key, value);
  } else if (key == "max_value") {
    max_value = read_number(key, value);
  } else if (key == "context" || key == "context_length" || key == "window_length") {
    context = read_integer(key, value, kFewestValues);
  } else if (key == "season" || key == "sp") {
    season = read_integer(key, value, 1);
  } else if (key == "num_samples" || key == "seed") {
    model_options[key] = formatted("{}", read_integer(key, value, key == "seed" ? 0 : 1));
  } else if (key == "raw") {
    is_raw = read_word(key, value, {"true", "false"}) == "true";
  } else if (key == "revin") {
    model_options[key] = read_word(key, value, {"true", "false"});
  } else if (key == "strategy") {
    model_options[key] = quote(read_word(key, value, {"last", "mean", "drift"}), '"');
  } else {
    refuse_slip(key);
    ignored_keys.push_back(key);
  }
}

}  // namespace ainode::iotdb
