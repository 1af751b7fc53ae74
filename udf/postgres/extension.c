// The library's entry points. The SQL script declares them.

#include <postgres.h>

#include <access/xact.h>
#include <catalog/pg_authid.h>
#include <catalog/pg_type.h>
#include <executor/spi.h>
#include <miscadmin.h>
#include <storage/fd.h>
#include <storage/ipc.h>
#include <utils/acl.h>
#include <utils/builtins.h>

#include "ainode/common/interface/table.h"
#include "udf/postgres/argument_hint.h"
#include "udf/postgres/arguments.h"
#include "udf/postgres/input.h"
#include "udf/postgres/report.h"
#include "udf/postgres/settings.h"
#include "udf/postgres/zone_rules.h"

PG_MODULE_MAGIC;

// NOLINTNEXTLINE(bugprone-reserved-identifier, readability-identifier-naming)
void _PG_init(void) {
  define_settings();
  hint_at_mistyped_arguments();
}

typedef void Run(FunctionCallInfo fcinfo, AinodeCall* call, const AinodeShape* shape);

static void run_on_source(FunctionCallInfo fcinfo, AinodeCall* call, const AinodeShape* shape) {
  // A read-only cursor alone would let the functions that the source calls write.
  XactReadOnly = true;
  SPI_connect();
  const Source source = plan_source(shape);
  const Offer offer = {shape->results, shape->result_count, source.keys, shape->key_outputs,
                       source.time_type};
  if (source.time_type->oid == TIMESTAMPTZOID) add_zone_rules(call, shape->timezone);
  Portal cursor = open_source(&source, shape->needs_all_times);
  if (shape->needs_all_times) show_times(&source, cursor, call);
  Exchange exchange = start_exchange(fcinfo, call, &offer, source.covariate_is_text);
  send_source(shape, &source, cursor, &exchange);
  finish_exchange(&exchange);
  SPI_finish();
}

static void run_on_array(FunctionCallInfo fcinfo, AinodeCall* call, const AinodeShape* shape) {
  ArrayType* values = PG_ARGISNULL(0) ? construct_empty_array(FLOAT8OID) : PG_GETARG_ARRAYTYPE_P(0);
  if (ARR_NDIM(values) > 1) {
    ereport(ERROR, errcode(ERRCODE_ARRAY_SUBSCRIPT_ERROR),
            errmsg("ainode: the array has %d dimensions, and a series has one", ARR_NDIM(values)),
            errhint("For several series, call ainode.forecast on a table."));
  }
  const Offer offer = {shape->results, shape->result_count, .time_type = find_time_type(INT8OID)};
  Exchange exchange = start_exchange(fcinfo, call, &offer, NULL);
  send_array(values, &exchange);
  finish_exchange(&exchange);
}

// pg_terminate_backend passes by PG_FINALLY.
static void close_jobs_at_exit(int code, Datum unused) { ainode_destroy_all(); }

static Datum call_function(FunctionCallInfo fcinfo, const char* function, Run* run) {
  // Not in _PG_init, since a backend inherits no callback from the postmaster.
  static bool closes_jobs_at_exit = false;
  if (!closes_jobs_at_exit) on_proc_exit(close_jobs_at_exit, 0);
  closes_jobs_at_exit = true;

  AinodeArgument* arguments = NULL;
  const int count = spell_arguments(fcinfo, run == run_on_array ? 1 : 0, &arguments);
  AinodeCall* call = NULL;
  AinodeShape shape;
  check(ainode_create(function, arguments, count, &call, &shape));
  const bool was_read_only = XactReadOnly;
  PG_TRY();
  {
    ReserveExternalFD();
    run(fcinfo, call, &shape);
  }
  PG_FINALLY();
  {
    XactReadOnly = was_read_only;
    ainode_destroy(call);
    ReleaseExternalFD();
  }
  PG_END_TRY();
  return 0;
}

static Datum list(FunctionCallInfo fcinfo, const char* name) {
  const AinodeSettings settings = current_settings();
  // As for pg_stat_activity.
  const bool sees_all = has_privs_of_role(GetUserId(), ROLE_PG_READ_ALL_STATS);
  AinodeListing listing;
  ReserveExternalFD();
  const bool has_listed = ainode_list(name, &settings, sees_all, &listing);
  ReleaseExternalFD();
  check(has_listed);

  Output* output = begin_output(fcinfo, &(Offer){listing.columns, listing.column_count});
  for (size_t i = 0; i < listing.row_count; ++i) {
    write_row(output, &(AinodeRow){listing.cells + i * listing.column_count});
  }
  end_output(output);
  return 0;
}

static Datum declarations(void) {
  const char* query = NULL;
  check(ainode_declarations(&query));
  return CStringGetTextDatum(query);
}

#define SQL_FUNCTION(name, result)        \
  PG_FUNCTION_INFO_V1(ainode_sql_##name); \
  Datum ainode_sql_##name(PG_FUNCTION_ARGS) { return result; }

#define ON_SOURCE(name, ...) SQL_FUNCTION(name, call_function(fcinfo, #name, run_on_source))
#define ON_ARRAY(name, ...) SQL_FUNCTION(name, call_function(fcinfo, #name, run_on_array))

AINODE_FUNCTIONS(ON_SOURCE)
AINODE_ARRAY_FUNCTION(ON_ARRAY)
SQL_FUNCTION(declarations, declarations())
SQL_FUNCTION(models, list(fcinfo, "models"))
SQL_FUNCTION(pools, list(fcinfo, "pools"))
SQL_FUNCTION(jobs, list(fcinfo, "jobs"))
