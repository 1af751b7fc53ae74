#pragma once

// All that the extension's C sees of the C++ client. PostgreSQL's errors are longjmps, which skip
// destructors, so only C calls PostgreSQL; and no exception leaves these functions. One that
// returns false has failed, and ainode_last_error() says why.
//
// NOLINTBEGIN(modernize-*, performance-enum-size): this is C.

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

typedef struct {
  // Five characters.
  const char* sqlstate;
  const char* message;
  const char* hint;
} AinodeError;

// Valid until the next failure.
AinodeError ainode_last_error(void);

// Each may be empty.
typedef struct {
  char* user;
  char* password;
  char* ca_file;
  char* certificate;
  char* key;
} AinodeEtcdAccess;

typedef struct {
  const char* address;
  AinodeEtcdAccess etcd;
  // Each of these four may be empty.
  const char* node_user;
  const char* token;
  const char* ca_file;
  const char* default_model;
  // 0 for none.
  double timeout_seconds;
  const char* timezone;
  // Names the caller in its jobs.
  const char* owner;
  // Asked during the waits that take longer than a few milliseconds. It must not raise an error.
  bool (*is_interrupted)(void);
} AinodeSettings;

bool ainode_check_address(const char* address);

// ainode/common/interface/mistyped.h explains these two. Their text is valid until the next call.
bool ainode_name_the_nearest(const char* mistyped, const char* const* names, int count,
                             const char** text);
// `text` is null if every argument is known.
bool ainode_describe_unknown_argument(const char* sql, const char** text);

typedef enum {
  // In `integer`. A time is stored as the time column stores it, and an instant counts from 1970.
  kAinodeTime,
  kAinodeInstant,
  kAinodeStep,
  kAinodeCount,
  kAinodeFlag,
  // In `number`.
  kAinodeNumber,
  // `size` chars, int32_t or doubles at `items`. NaN is NULL.
  kAinodeText,
  kAinodeIntegers,
  kAinodeNumbers,
} AinodeKind;

typedef struct {
  const char* name;
  AinodeKind kind;
  // What it is called where the keys are columns too. Null in a listing.
  const char* name_beside_keys;
} AinodeColumn;

typedef struct {
  bool is_null;
  int64_t integer;
  double number;
  const void* items;
  size_t size;
} AinodeCell;

// A query that gives a row for each function of the interface's table: its name, its arguments, its
// result's columns with their comments, and its own traits and comment. The text is valid until the
// next call.
bool ainode_declarations(const char** query);

// ---- Listings

typedef struct {
  const AinodeColumn* columns;
  int column_count;
  // Row after row.
  const AinodeCell* cells;
  size_t row_count;
} AinodeListing;

// Lists "models", "pools" or "jobs"; of the jobs only the owner's, unless `sees_all`. The result is
// valid until the next one.
bool ainode_list(const char* name, const AinodeSettings* settings, bool sees_all,
                 AinodeListing* listing);

// ---- Calls: create, start, add the rows of one series after another, end the input, and destroy.
// From the start on, advance the call often, and take its result rows after each advance.

typedef struct AinodeCall AinodeCall;

// An argument that is not NULL. A NULL in a list is a null pointer.
typedef struct {
  const char* name;
  bool is_list;
  int count;
  const char** items;
} AinodeArgument;

// What a call reads and gives. It lives as long as the call.
typedef struct {
  const char* source;
  // The keys, the time, the targets and the covariates.
  const char* const* inputs;
  int key_count;
  int target_count;
  int covariate_count;
  // For each key, whether it is one of group_cols.
  const char* is_group_key;
  // Under grouping_sets, the levels of totals: for each in turn, whether it has each key.
  int level_count;
  const char* level_keeps;
  // What messages call a target.
  const char* target_role;
  // What each key is called beside the results.
  const char* const* key_outputs;
  const AinodeColumn* results;
  int result_count;
  // The argument, or null.
  const char* timezone;
  // Whether the call has to see the time of every row with a value before it starts.
  bool needs_all_times;
} AinodeShape;

bool ainode_create(const char* function, const AinodeArgument* arguments, int count,
                   AinodeCall** call, AinodeShape* shape);
// Closes the call's job. It takes under 150 ms, whatever the node does.
void ainode_destroy(AinodeCall* call);
// For a process that ends in mid-call.
void ainode_destroy_all(void);

// udf/common/time_type.h explains the fields.
typedef struct {
  const char* wire_name;
  int64_t lowest;
  int64_t highest;
  int64_t multiplier;
  int64_t epoch;
} AinodeTimeType;

// These two come before the start. `time` is as the time column stores it.
bool ainode_see_time(AinodeCall* call, int64_t time);
// The server's rules for the call's zone. `offset` holds from `time` on, and the first one for all
// time before too. ainode/common/base/zone_changes.h has the units, and the stretch to cover.
bool ainode_add_zone_offset(AinodeCall* call, int64_t time, int64_t offset);

// `is_text` is said of each covariate.
bool ainode_start(AinodeCall* call, const AinodeSettings* settings, const AinodeTimeType* time_type,
                  const bool* is_text);

// The cells are the time, the targets and the covariates.
bool ainode_add_row(AinodeCall* call, const AinodeCell* cells);
// `label` names the series in errors. The bytes of `key` come back with its rows, and with
// those of any total of which it is the first series. `totals` has a number for each level, which
// the series under the same total share.
bool ainode_end_series(AinodeCall* call, const char* label, const void* key, size_t key_bytes,
                       const int64_t* totals);
// Under group_cols, after the last series of a group. A group's series come in the order of their
// keys.
bool ainode_end_group(AinodeCall* call);
bool ainode_end_input(AinodeCall* call);

typedef struct {
  // The node has accepted the arguments, and few enough series are unanswered to add another.
  bool wants_input;
  bool is_done;
  // The model that the node is fetching for this call, or null.
  const char* download;
} AinodeProgress;

// Talks to the node, for a few milliseconds if `may_wait`.
bool ainode_advance(AinodeCall* call, bool may_wait, AinodeProgress* progress);

typedef struct {
  // Null if no row is ready.
  const AinodeCell* cells;
  // Aligned for any type.
  const void* key;
  bool has_new_key;
  // For each key, whether the row has it. Null without grouping_sets.
  const char* keeps;
} AinodeRow;

// The row is valid until the call is next used.
bool ainode_next_row(AinodeCall* call, AinodeRow* row);

#ifdef __cplusplus
}
#endif

// NOLINTEND(modernize-*, performance-enum-size)
