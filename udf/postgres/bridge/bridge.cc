#include "udf/postgres/bridge/bridge.h"

#include <list>

#include "ainode/common/interface/mistyped.h"
#include "udf/postgres/bridge/call.h"
#include "udf/postgres/bridge/declarations.h"
#include "udf/postgres/bridge/errors.h"
#include "udf/postgres/bridge/listing.h"

struct AinodeCall : ainode::postgres::Call {
  using Call::Call;
};

namespace {

using ainode::postgres::guarded;

// There are several when a source query makes calls of its own.
std::list<AinodeCall>& open_calls() {
  static std::list<AinodeCall> calls;
  return calls;
}

}  // namespace

AinodeError ainode_last_error() { return ainode::postgres::last_error(); }

bool ainode_check_address(const char* address) {
  return guarded([&] { ainode::Endpoint::at(address); });
}

bool ainode_name_the_nearest(const char* mistyped, const char* const* names, int count,
                             const char** text) {
  return guarded([&] {
    static std::string latest;
    latest = ainode::interface::name_the_nearest(mistyped, {names, names + count});
    *text = latest.c_str();
  });
}

bool ainode_describe_unknown_argument(const char* sql, const char** text) {
  return guarded([&] {
    static std::optional<std::string> latest;
    latest = ainode::interface::describe_unknown_argument(sql);
    *text = latest ? latest->c_str() : nullptr;
  });
}

bool ainode_declarations(const char** query) {
  return guarded([&] {
    static const std::string text = ainode::postgres::declarations_query();
    *query = text.c_str();
  });
}

bool ainode_list(const char* name, const AinodeSettings* settings, bool sees_all,
                 AinodeListing* listing) {
  return guarded([&] {
    static std::optional<ainode::postgres::Listing> latest;
    *listing = latest.emplace(name, *settings, sees_all).view();
  });
}

bool ainode_create(const char* function, const AinodeArgument* arguments, int count,
                   AinodeCall** call, AinodeShape* shape) {
  return guarded([&] {
    *call = &open_calls().emplace_back(function, std::span(arguments, count));
    *shape = (*call)->shape();
  });
}

void ainode_destroy(AinodeCall* call) {
  open_calls().remove_if([&](const AinodeCall& each) { return &each == call; });
}

void ainode_destroy_all() { open_calls().clear(); }

bool ainode_see_time(AinodeCall* call, int64_t time) {
  return guarded([&] { call->see_time(time); });
}

bool ainode_add_zone_offset(AinodeCall* call, int64_t time, int64_t offset) {
  return guarded([&] { call->add_zone_offset(time, offset); });
}

bool ainode_start(AinodeCall* call, const AinodeSettings* settings, const AinodeTimeType* time_type,
                  const bool* is_text) {
  return guarded([&] { call->start(*settings, *time_type, is_text); });
}

bool ainode_add_row(AinodeCall* call, const AinodeCell* cells) {
  return guarded([&] { call->add_row(cells); });
}

bool ainode_end_series(AinodeCall* call, const char* label, const void* key, size_t key_bytes,
                       const int64_t* totals) {
  return guarded(
      [&] { call->end_series(label, {static_cast<const std::byte*>(key), key_bytes}, totals); });
}

bool ainode_end_group(AinodeCall* call) {
  return guarded([&] { call->end_group(); });
}

bool ainode_end_input(AinodeCall* call) {
  return guarded([&] { call->end_input(); });
}

bool ainode_advance(AinodeCall* call, bool may_wait, AinodeProgress* progress) {
  return guarded([&] { *progress = call->advance(may_wait); });
}

bool ainode_next_row(AinodeCall* call, AinodeRow* row) {
  return guarded([&] { *row = call->next_row(); });
}
