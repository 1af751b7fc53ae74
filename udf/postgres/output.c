#include "udf/postgres/output.h"

#include <access/htup_details.h>
#include <catalog/pg_type.h>
#include <executor/executor.h>
#include <funcapi.h>
#include <math.h>
#include <nodes/makefuncs.h>
#include <nodes/nodeFuncs.h>
#include <optimizer/optimizer.h>
#include <parser/parse_coerce.h>
#include <parser/parse_collate.h>
#include <utils/array.h>
#include <utils/builtins.h>
#include <utils/fmgroids.h>
#include <utils/lsyscache.h>
#include <utils/memutils.h>
#include <utils/timestamp.h>
#include <utils/tuplestore.h>

#include "udf/postgres/report.h"

typedef enum { kFromCell, kFromKey, kFromAllKeys } Origin;

typedef struct {
  Origin origin;
  // Among the cells, or the keys.
  int index;
  // NULL if the value is wanted as it is.
  ExprState* cast;
  // A time with no zone that the function's fixed columns give as one with a zone.
  bool gains_zone;
} Target;

struct Output {
  Offer offer;
  Tuplestorestate* store;
  TupleDesc wanted;
  Target* targets;
  Datum* values;
  bool* nulls;
  ExprContext* casting;
  // Hold the values of the present key, and those of the present row.
  MemoryContext key_memory;
  MemoryContext row_memory;
};

static Oid type_of_kind(AinodeKind kind, const TimeType* time_type) {
  static const Oid kTypes[] = {
      [kAinodeInstant] = TIMESTAMPTZOID, [kAinodeStep] = INT4OID,          [kAinodeCount] = INT8OID,
      [kAinodeFlag] = BOOLOID,           [kAinodeNumber] = FLOAT8OID,      [kAinodeText] = TEXTOID,
      [kAinodeIntegers] = INT4ARRAYOID,  [kAinodeNumbers] = FLOAT8ARRAYOID};
  return kind == kAinodeTime ? time_type->oid : kTypes[kind];
}

static Datum to_array(const AinodeCell* cell, bool has_integers) {
  int count = (int)cell->size;
  int first = 1;
  Datum* items = palloc(count * sizeof(Datum));
  bool* nulls = palloc0(count * sizeof(bool));
  for (int i = 0; i < count; ++i) {
    if (has_integers) {
      items[i] = Int32GetDatum(((const int32*)cell->items)[i]);
    } else {
      items[i] = Float8GetDatum(((const double*)cell->items)[i]);
      nulls[i] = isnan(DatumGetFloat8(items[i]));
    }
  }
  return PointerGetDatum(has_integers ? construct_md_array(items, nulls, 1, &count, &first, INT4OID,
                                                           4, true, TYPALIGN_INT)
                                      : construct_md_array(items, nulls, 1, &count, &first,
                                                           FLOAT8OID, 8, true, TYPALIGN_DOUBLE));
}

static Datum to_datum(const AinodeCell* cell, AinodeKind kind, const TimeType* time_type) {
  switch (kind) {
    case kAinodeTime:
      return time_to_datum(time_type, cell->integer);
    case kAinodeInstant:
      return instant_to_datum(cell->integer);
    case kAinodeStep:
      return Int32GetDatum((int32)cell->integer);
    case kAinodeCount:
      return Int64GetDatum(cell->integer);
    case kAinodeFlag:
      return BoolGetDatum(cell->integer != 0);
    case kAinodeNumber:
      return Float8GetDatum(cell->number);
    case kAinodeText:
      return CStringGetTextDatum(in_server_encoding(cell->items, cell->size));
    default:
      return to_array(cell, kind == kAinodeIntegers);
  }
}

// Stands for the value that `casting` holds.
static Node* placeholder(Oid type, int32 modifier) {
  CaseTestExpr* node = makeNode(CaseTestExpr);
  node->typeId = type;
  node->typeMod = modifier;
  node->collation = get_typcollation(type);
  return (Node*)node;
}

static const char* name_of_column(const AinodeColumn* column, bool is_rows_form) {
  return is_rows_form ? column->name_beside_keys : column->name;
}

static const char* list_offer(const Offer* offer) {
  StringInfo list = makeStringInfo();
  for (int i = 0; offer->keys != NULL && i < offer->keys->natts; ++i) {
    appendStringInfo(list, "%s %s, ", quote_identifier(offer->key_names[i]),
                     format_type_be(TupleDescAttr(offer->keys, i)->atttypid));
  }
  for (int i = 0; i < offer->column_count; ++i) {
    appendStringInfo(list, "%s%s %s", i > 0 ? ", " : "",
                     name_of_column(&offer->columns[i], offer->keys != NULL),
                     format_type_be(type_of_kind(offer->columns[i].kind, offer->time_type)));
  }
  return list->data;
}

static const char* nearest_in_offer(const Offer* offer, const char* name) {
  const int keys = offer->keys != NULL ? offer->keys->natts : 0;
  const char** names = palloc_array(const char*, keys + offer->column_count);
  for (int i = 0; i < keys; ++i) names[i] = offer->key_names[i];
  for (int i = 0; i < offer->column_count; ++i)
    names[keys + i] = name_of_column(&offer->columns[i], offer->keys != NULL);
  return name_the_nearest(name, names, keys + offer->column_count);
}

// Sets where the column comes from, and returns its value as an expression.
static Node* find_origin(const Offer* offer, const char* name, bool is_rows_form, Target* target) {
  if (offer->keys != NULL && !is_rows_form && strcmp(name, "id") == 0) {
    *target = (Target){kFromAllKeys};
    return (Node*)makeFuncExpr(F_TO_JSONB, JSONBOID, list_make1(placeholder(RECORDOID, -1)),
                               InvalidOid, InvalidOid, COERCE_EXPLICIT_CALL);
  }
  for (int i = 0; i < offer->column_count; ++i) {
    if (pg_strcasecmp(name, name_of_column(&offer->columns[i], is_rows_form)) != 0) continue;
    *target = (Target){kFromCell, i};
    return placeholder(type_of_kind(offer->columns[i].kind, offer->time_type), -1);
  }
  for (int i = 0; offer->keys != NULL && i < offer->keys->natts; ++i) {
    if (pg_strcasecmp(name, offer->key_names[i]) != 0) continue;
    *target = (Target){kFromKey, i};
    return placeholder(TupleDescAttr(offer->keys, i)->atttypid,
                       TupleDescAttr(offer->keys, i)->atttypmod);
  }
  ereport(ERROR, errcode(ERRCODE_UNDEFINED_COLUMN),
          errmsg("ainode: the result has no column \"%s\"%s", name, nearest_in_offer(offer, name)),
          errhint("Choose among: %s.", list_offer(offer)));
}

static bool is_wanted(TupleDesc wanted, const char* name) {
  for (int i = 0; i < wanted->natts; ++i) {
    if (pg_strcasecmp(NameStr(TupleDescAttr(wanted, i)->attname), name) == 0) return true;
  }
  return false;
}

// Whoever asks for `model` and has a key of that name probably means the key.
static void refuse_hidden_keys(const Offer* offer, TupleDesc wanted) {
  for (int i = 0; offer->keys != NULL && i < offer->keys->natts; ++i) {
    const char* name = NameStr(TupleDescAttr(offer->keys, i)->attname);
    if (!is_wanted(wanted, name) || is_wanted(wanted, offer->key_names[i])) continue;
    ereport(ERROR, errcode(ERRCODE_AMBIGUOUS_COLUMN),
            errmsg("ainode: the key \"%s\" has the name of a result column", name),
            errhint("Ask for the key as %s. Beside that, \"%s\" is the result's.",
                    quote_identifier(offer->key_names[i]), name));
  }
}

static void refuse_cast(FunctionCallInfo fcinfo, const Offer* offer, bool is_rows_form,
                        const FormData_pg_attribute* wanted, Oid type) {
  // The fixed columns fit all but integer time.
  ereport(ERROR, errcode(ERRCODE_DATATYPE_MISMATCH),
          errmsg("ainode: the result's column \"%s\" is %s, and cannot be given as %s",
                 NameStr(wanted->attname), format_type_be(type), format_type_be(wanted->atttypid)),
          errhint("Call ainode.%s%s(...) AS t(%s), or with some of those columns.",
                  get_func_name(fcinfo->flinfo->fn_oid), is_rows_form ? "" : "_rows",
                  list_offer(offer)));
}

Output* begin_output(FunctionCallInfo fcinfo, const Offer* offer) {
  const bool is_rows_form = get_func_rettype(fcinfo->flinfo->fn_oid) == RECORDOID;
  const ReturnSetInfo* result = (ReturnSetInfo*)fcinfo->resultinfo;
  if (is_rows_form && (result == NULL || result->expectedDesc == NULL)) {
    ereport(ERROR, errcode(ERRCODE_SYNTAX_ERROR),
            errmsg("ainode: the _rows form must be told its columns"),
            errhint("Call it after FROM, followed by AS t(%s).", list_offer(offer)));
  }
  // That flag makes a copy. The executor frees what it is handed, and needs its own for a rescan.
  InitMaterializedSRF(fcinfo, is_rows_form ? MAT_SRF_USE_EXPECTED_DESC : 0);
  if (is_rows_form) refuse_hidden_keys(offer, result->setDesc);
  const int count = result->setDesc->natts;
  Output* output = palloc(sizeof(Output));
  *output = (Output){
      .offer = *offer,
      .store = result->setResult,
      .wanted = result->setDesc,
      .targets = palloc(count * sizeof(Target)),
      .values = palloc(count * sizeof(Datum)),
      .nulls = palloc(count * sizeof(bool)),
      .casting = CreateStandaloneExprContext(),
      .key_memory = AllocSetContextCreate(CurrentMemoryContext, "ainode key", ALLOCSET_SMALL_SIZES),
      .row_memory =
          AllocSetContextCreate(CurrentMemoryContext, "ainode row", ALLOCSET_DEFAULT_SIZES)};

  for (int i = 0; i < count; ++i) {
    const FormData_pg_attribute* wanted = TupleDescAttr(output->wanted, i);
    Node* value = find_origin(offer, NameStr(wanted->attname), is_rows_form, &output->targets[i]);
    Node* cast =
        coerce_to_target_type(NULL, value, exprType(value), wanted->atttypid, wanted->atttypmod,
                              COERCION_ASSIGNMENT, COERCE_IMPLICIT_CAST, -1);
    if (cast == NULL) refuse_cast(fcinfo, offer, is_rows_form, wanted, exprType(value));
    if (IsA(cast, CaseTestExpr)) continue;
    output->targets[i].gains_zone = !is_rows_form && exprType(value) == TIMESTAMPOID;
    assign_expr_collations(NULL, cast);
    output->targets[i].cast = ExecInitExpr(expression_planner((Expr*)cast), NULL);
  }
  return output;
}

static void set_value(Output* output, int column, Datum value, bool is_null) {
  ExprState* cast = output->targets[column].cast;
  output->casting->caseValue_datum = value;
  output->casting->caseValue_isNull = is_null;
  output->nulls[column] = is_null;
  output->values[column] =
      cast == NULL ? value : ExecEvalExpr(cast, output->casting, &output->nulls[column]);
}

// So that a total can be told from a series whose key is NULL.
static Datum without_summed_keys(Datum id, TupleDesc keys, const char* keeps) {
  for (int i = 0; i < keys->natts; ++i) {
    if (keeps[i]) continue;
    id = DirectFunctionCall2(jsonb_delete, id,
                             CStringGetTextDatum(NameStr(TupleDescAttr(keys, i)->attname)));
  }
  return id;
}

static void set_keys(Output* output, const void* key, const char* keeps) {
  MemoryContextReset(output->key_memory);
  MemoryContextSwitchTo(output->key_memory);
  HeapTupleData tuple = {.t_len = VARSIZE(key), .t_data = (HeapTupleHeader)key};
  for (int i = 0; i < output->wanted->natts; ++i) {
    const Target* target = &output->targets[i];
    if (target->origin == kFromCell) continue;
    bool is_null = false;
    const Datum value = target->origin == kFromKey
                            ? heap_getattr(&tuple, target->index + 1, output->offer.keys, &is_null)
                            : PointerGetDatum(key);
    const bool is_summed = target->origin == kFromKey && keeps != NULL && !keeps[target->index];
    set_value(output, i, value, is_null || is_summed);
    if (target->origin == kFromAllKeys && keeps != NULL)
      output->values[i] = without_summed_keys(output->values[i], output->offer.keys, keeps);
  }
}

// PostgreSQL moves a time in the hour that clocks skip to the next hour, which has its own row.
static void refuse_skipped_time(Datum plain, Datum zoned) {
  if (DatumGetTimestamp(DirectFunctionCall1(timestamptz_timestamp, zoned)) ==
      DatumGetTimestamp(plain)) {
    return;
  }
  ereport(ERROR, errcode(ERRCODE_DATETIME_FIELD_OVERFLOW),
          errmsg("ainode: the result has the time %s, which the session's time zone skips",
                 DatumGetCString(DirectFunctionCall1(timestamp_out, plain))),
          errhint("Use the _rows form, as in ainode.forecast_rows(...) AS t(ts timestamp, ...), "
                  "or SET TIME ZONE 'UTC'."));
}

void write_row(Output* output, const AinodeRow* row) {
  MemoryContext outer = CurrentMemoryContext;
  if (row->has_new_key && output->offer.keys != NULL) set_keys(output, row->key, row->keeps);
  MemoryContextSwitchTo(output->row_memory);
  for (int i = 0; i < output->wanted->natts; ++i) {
    const Target* target = &output->targets[i];
    if (target->origin != kFromCell) continue;
    const AinodeCell* cell = &row->cells[target->index];
    const AinodeKind kind = output->offer.columns[target->index].kind;
    const Datum value = cell->is_null ? 0 : to_datum(cell, kind, output->offer.time_type);
    set_value(output, i, value, cell->is_null);
    if (target->gains_zone && !cell->is_null) refuse_skipped_time(value, output->values[i]);
  }
  tuplestore_putvalues(output->store, output->wanted, output->values, output->nulls);
  MemoryContextSwitchTo(outer);
  MemoryContextReset(output->row_memory);
}

void end_output(Output* output) {
  FreeExprContext(output->casting, true);
  MemoryContextDelete(output->key_memory);
  MemoryContextDelete(output->row_memory);
}
