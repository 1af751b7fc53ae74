#include "udf/postgres/bridge/call.h"

#include <cmath>
#include "udf/postgres/bridge/endpoint.h"

namespace ainode::postgres {
namespace {

// Its end is how the node learns that a backend was killed. A sort that outstays it costs nothing
// but opening the job again.
constexpr int64_t kLeaseMs = 10'000;
// The backend looks for a cancel between waits.
constexpr double kWaitSeconds = 0.01;
constexpr double kBusyPollSeconds = 0.001;
// What may be unanswered: enough to fill the node's batches, and no more whatever the table's size.
constexpr int64_t kMostUnansweredBytes = 8 * kMiB;
constexpr int64_t kMostUnansweredSeries = 8192;

std::map<std::string, udf::Given> to_given(std::span<const AinodeArgument> arguments) {
  using Kind = udf::Scalar::Kind;
  std::map<std::string, udf::Given> all;
  for (const AinodeArgument& argument : arguments) {
    udf::Given& given = all[argument.name];
    given.is_list = argument.is_list;
    for (const char* item : std::span(argument.items, argument.count)) {
      given.items.push_back(item == nullptr ? udf::Scalar() : udf::Scalar{Kind::kText, item});
    }
  }
  return all;
}

AinodeKind plain_kind(udf::ResultColumn::Kind kind) {
  switch (kind) {
    using enum udf::ResultColumn::Kind;
    case kTime:
      return kAinodeTime;
    case kStep:
      return kAinodeStep;
    case kCount:
      return kAinodeCount;
    case kNumber:
      return kAinodeNumber;
    case kNumbers:
      return kAinodeNumbers;
    case kFlag:
      return kAinodeFlag;
    case kText:
      break;
  }
  return kAinodeText;
}

struct PlainCellOf {
  AinodeCell operator()(std::monostate) const { return {.is_null = true}; }
  AinodeCell operator()(int64_t integer) const { return {.integer = integer}; }
  AinodeCell operator()(bool flag) const { return {.integer = flag ? 1 : 0}; }
  AinodeCell operator()(double number) const { return {.number = number}; }
  AinodeCell operator()(const auto& items) const {
    return {.items = items.data(), .size = items.size()};
  }
};

}  // namespace

Call::Call(std::string_view function, std::span<const AinodeArgument> arguments)
    : arguments_(udf::read_arguments(function, to_given(arguments))),
      columns_(udf::columns_of_function(function)),
      row_(columns_.size()),
      cells_(columns_.size()) {
  const std::vector<std::string>& keys = arguments_.id_cols;
  const std::vector<std::string> covariates = udf::covariate_cols(arguments_.options);
  covariate_count_ = static_cast<int>(covariates.size());
  for (const std::string& key : keys) names_.push_back(udf::output_name_of_key(key, keys));
  names_.insert(names_.end(), keys.begin(), keys.end());
  names_.push_back(arguments_.time_col);
  for (const std::string& target : arguments_.targets()) names_.push_back(target);
  names_.insert(names_.end(), covariates.begin(), covariates.end());
  for (const std::string& name : names_) name_pointers_.push_back(name.c_str());
  for (const std::string& key : keys)
    is_group_key_ += static_cast<char>(
        std::ranges::count(arguments_.options.group_cols, lower_case(key), lower_case));
  for (const udf::GroupingSet& set : arguments_.sets)
    level_keeps_.append(set.keeps.begin(), set.keeps.end());
  for (const udf::ResultColumn& column : columns_) {
    column_names_.push_back(udf::output_name_of_column(column, keys));
  }
  for (size_t i = 0; i < columns_.size(); ++i) {
    plain_columns_.push_back(
        // The table's names are string literals, and so end in a null.
        {&columns_[i].name.front(), plain_kind(columns_[i].kind), column_names_[i].c_str()});
  }
}

AinodeShape Call::shape() const {
  const api::JobOptions& options = arguments_.options;
  return {.source = arguments_.source.c_str(),
          .inputs = name_pointers_.data() + arguments_.id_cols.size(),
          .key_count = static_cast<int>(arguments_.id_cols.size()),
          .target_count = static_cast<int>(arguments_.targets().size()),
          .covariate_count = covariate_count_,
          .is_group_key = is_group_key_.data(),
          .level_count = static_cast<int>(level_count()),
          .level_keeps = level_keeps_.data(),
          .target_role = options.value_cols.empty() ? "value_col" : "the target",
          .key_outputs = name_pointers_.data(),
          .results = plain_columns_.data(),
          .result_count = static_cast<int>(plain_columns_.size()),
          .timezone = options.__isset.timezone ? options.timezone.c_str() : nullptr,
          // A lone series is the whole input, and shows its end itself.
          .needs_all_times = udf::needs_latest_times(options) && !arguments_.id_cols.empty()};
}

void Call::add_zone_offset(int64_t time, int64_t offset) {
  if (!zone_.offsets.empty()) zone_.times.push_back(time);
  zone_.offsets.push_back(offset);
}

void Call::start(const AinodeSettings& settings, const AinodeTimeType& time_type,
                 const bool* is_text) {
  time_type_ = {.wire_name = time_type.wire_name,
                .lowest = time_type.lowest,
                .highest = time_type.highest,
                .multiplier = time_type.multiplier,
                .epoch = time_type.epoch};
  covariate_is_text_.assign(is_text, is_text + covariate_count_);

  api::JobOptions options = arguments_.options;
  options.__set_lease_ms(kLeaseMs);
  options.__set_owner(settings.owner);
  options.__set_time_type(time_type.wire_name);
  if (!options.__isset.timezone && options.time_type == "timestamptz") {
    options.__set_timezone(settings.timezone);
  }
  if (!zone_.offsets.empty()) udf::set_zone_changes(zone_, options);
  if (!options.__isset.model && *settings.default_model != '\0' && runs_a_model(options)) {
    options.__set_model(settings.default_model);
  }
  if (!options.__isset.timeout && settings.timeout_seconds > 0) {
    options.__set_timeout(settings.timeout_seconds);
  }
  stream_ = std::make_unique<udf::CallStream>(endpoint_of(settings), options, start_, time_type_,
                                              arguments_.time_col);
  std::vector<int64_t> latest = latest_times_.ascending();
  for (int64_t& time : latest) time = time_type_.to_wire(time);
  if (!latest.empty()) stream_->job().set_latest_times(latest);
}

udf::SeriesBuilder& Call::series() {
  return series_ ? *series_
                 : series_.emplace(arguments_.options.value_cols.size(), covariate_is_text_,
                                   stream_->job().most_series_bytes());
}

void Call::add_row(const AinodeCell* cells) {
  const AinodeCell& time = cells[0];
  const auto number_of = [](const AinodeCell& cell) { return cell.is_null ? NAN : cell.number; };
  udf::SeriesBuilder& rows = series();
  rows.add_row(time_type_.to_wire(time.is_null ? std::nullopt : std::optional(time.integer)));
  for (size_t i = 0; i < rows.targets(); ++i) rows.add_value(i, number_of(cells[1 + i]));
  for (size_t i = 0; i < covariate_is_text_.size(); ++i) {
    const AinodeCell& cell = cells[1 + rows.targets() + i];
    if (!covariate_is_text_[i]) {
      rows.add_number(i, number_of(cell));
    } else if (cell.is_null) {
      rows.add_category(i, std::nullopt);
    } else {
      rows.add_category(i, std::string_view(static_cast<const char*>(cell.items), cell.size));
    }
  }
}

void Call::end_series(const std::string& label, std::span<const std::byte> key,
                      const int64_t* totals) {
  const udf::SeriesBuilder& rows = series();
  results_.expect(series_count_, key);
  if (rows.is_oversized()) {
    stream_->add_oversized(series_count_++, label, rows.bytes(), {totals, totals + level_count()});
  } else {
    stream_->add(series_count_++, rows.build(label), {totals, totals + level_count()});
  }
  series_.reset();
}

AinodeProgress Call::advance(bool may_wait) {
  if (may_wait || Clock::now() >= next_poll_) {
    for (udf::CallStream::Parts& parts :
         stream_->poll(seconds_from_now(may_wait ? kWaitSeconds : 0))) {
      const int64_t number = parts.front().index;
      results_.answer(number, std::move(parts));
    }
    next_poll_ = seconds_from_now(kBusyPollSeconds);
  }
  const JobStream& job = stream_->job();
  // All keys of a hierarchy have to wait for its end.
  const int64_t key_bytes = arguments_.sets.empty() ? results_.waiting_bytes() : 0;
  const bool has_room = job.unanswered_bytes() + key_bytes < kMostUnansweredBytes &&
                        series_count_ - stream_->answered() < kMostUnansweredSeries;
  return {.wants_input = job.has_opened() && (has_room || job.waits_for_input()),
          .is_done = stream_->is_done(),
          .download = job.progress() ? job.model().c_str() : nullptr};
}

AinodeRow Call::next_row() {
  const bool has_new_key = next_part_ == giving_.parts.size();
  if (has_new_key) {
    std::optional<ResultQueue::Entry> next = results_.take();
    if (!next) return {};
    giving_ = std::move(*next);
    next_part_ = 0;
  }
  const api::SeriesResult& part = giving_.parts[next_part_];
  for (size_t i = 0; i < columns_.size(); ++i) {
    row_[i] = columns_[i].read({stream_->job().model(), part, next_row_});
    cells_[i] = std::visit(PlainCellOf(), row_[i]);
  }
  if (++next_row_ == udf::row_count(part)) {
    next_row_ = 0;
    ++next_part_;
  }
  const std::vector<udf::GroupingSet>& sets = arguments_.sets;
  const size_t level =
      std::ranges::find(sets, part.grouped_by, &udf::GroupingSet::name) - sets.begin();
  const char* keeps = sets.empty() ? nullptr : &level_keeps_[level * arguments_.id_cols.size()];
  return {cells_.data(), giving_.key.data(),
          std::exchange(given_keeps_, keeps) != keeps || has_new_key, keeps};
}

}  // namespace ainode::postgres
