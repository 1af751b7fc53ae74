#include "udf/postgres/input.h"

#include <access/htup_details.h>
#include <executor/spi.h>
#include <funcapi.h>
#include <math.h>
#include <utils/datum.h>
#include <utils/lsyscache.h>
#include <utils/memutils.h>
#include <utils/typcache.h>

#include "udf/postgres/report.h"
#include "udf/postgres/totals.h"

enum { kBatchRows = 1024 };

typedef struct {
  const Source* source;
  Exchange* exchange;
  FmgrInfo** comparers;
  TotalFinder* totals;

  // The present row.
  Datum* values;
  bool* nulls;
  AinodeCell* cells;

  // The present series' key, as a composite value and taken apart. NULL before the first row.
  MemoryContext key_memory;
  HeapTupleHeader key;
  Datum* key_values;
  bool* key_nulls;
} Reader;

// By the order that the rows were sorted in, under which 'a' may equal 'A', and 1.0 equal 1.00.
static bool has_same_key(const Reader* reader, bool of_group) {
  TupleDesc keys = reader->source->keys;
  for (int i = keys->natts - 1; i >= 0; --i) {
    if (of_group && !reader->source->is_group_key[i]) continue;
    if (reader->nulls[i] != reader->key_nulls[i]) return false;
    if (reader->nulls[i]) continue;
    const FormData_pg_attribute* key = TupleDescAttr(keys, i);
    const Datum value = reader->values[i];
    if (datum_image_eq(value, reader->key_values[i], key->attbyval, key->attlen)) continue;
    const Datum order =
        FunctionCall2Coll(reader->comparers[i], key->attcollation, value, reader->key_values[i]);
    if (DatumGetInt32(order) != 0) return false;
  }
  return true;
}

static void begin_series(Reader* reader) {
  TupleDesc keys = reader->source->keys;
  MemoryContextReset(reader->key_memory);
  MemoryContext outer = MemoryContextSwitchTo(reader->key_memory);
  HeapTuple tuple = heap_form_tuple(keys, reader->values, reader->nulls);
  // It also fetches what is stored out of line.
  reader->key = (HeapTupleHeader)DatumGetPointer(HeapTupleGetDatum(tuple));
  HeapTupleData whole = {.t_len = VARSIZE(reader->key), .t_data = reader->key};
  heap_deform_tuple(&whole, keys, reader->key_values, reader->key_nulls);
  MemoryContextSwitchTo(outer);
}

// As in "store = north, item = 7".
static const char* label_of_key(const Reader* reader) {
  TupleDesc keys = reader->source->keys;
  StringInfo label = makeStringInfo();
  for (int i = 0; i < keys->natts; ++i) {
    const FormData_pg_attribute* key = TupleDescAttr(keys, i);
    Oid output = InvalidOid;
    bool is_varlena = false;
    getTypeOutputInfo(key->atttypid, &output, &is_varlena);
    appendStringInfo(
        label, "%s%s = %s", i > 0 ? ", " : "", NameStr(key->attname),
        reader->key_nulls[i] ? "NULL" : OidOutputFunctionCall(output, reader->key_values[i]));
  }
  return label->data;
}

static void end_series(const Reader* reader) {
  check(ainode_end_series(reader->exchange->call, label_of_key(reader), reader->key,
                          VARSIZE(reader->key),
                          find_totals(reader->totals, reader->key_values, reader->key_nulls)));
  keep_up(reader->exchange);
}

static void add_row(const Reader* reader) {
  const Source* source = reader->source;
  const Datum* values = reader->values + source->keys->natts;
  const bool* nulls = reader->nulls + source->keys->natts;
  const int first_covariate = 1 + source->target_count;
  for (int i = 0; i < first_covariate + source->covariate_count; ++i) {
    AinodeCell* cell = &reader->cells[i];
    cell->is_null = nulls[i];
    if (nulls[i]) continue;
    if (i == 0) {
      cell->integer = time_from_datum(source->time_type, values[i]);
    } else if (i >= first_covariate && source->covariate_is_text[i - first_covariate]) {
      const text* label = DatumGetTextPP(values[i]);
      cell->items = VARDATA_ANY(label);
      cell->size = VARSIZE_ANY_EXHDR(label);
    } else {
      cell->number = DatumGetFloat8(values[i]);
    }
  }
  check(ainode_add_row(reader->exchange->call, reader->cells));
}

static void read_batch(Reader* reader, const SPITupleTable* batch, MemoryContext scratch) {
  MemoryContext outer = MemoryContextSwitchTo(scratch);
  for (uint64 i = 0; i < batch->numvals; ++i) {
    heap_deform_tuple(batch->vals[i], batch->tupdesc, reader->values, reader->nulls);
    if (reader->key == NULL || !has_same_key(reader, false)) {
      if (reader->key != NULL) end_series(reader);
      if (reader->key != NULL && !has_same_key(reader, true))
        check(ainode_end_group(reader->exchange->call));
      begin_series(reader);
    }
    add_row(reader);
    MemoryContextReset(scratch);
  }
  MemoryContextSwitchTo(outer);
}

// The locks keep tables as they were planned, but not the functions that a query calls.
static void check_types(const Source* source, TupleDesc columns) {
  const int time = source->keys->natts;
  bool is_as_planned =
      getBaseType(TupleDescAttr(columns, time)->atttypid) == source->time_type->oid;
  for (int i = 0; i < time; ++i) {
    is_as_planned &=
        TupleDescAttr(columns, i)->atttypid == TupleDescAttr(source->keys, i)->atttypid;
  }
  if (!is_as_planned) {
    ereport(ERROR, errcode(ERRCODE_DATATYPE_MISMATCH),
            errmsg("ainode: the source's columns changed during the call"),
            errhint("Run the query again."));
  }
}

Portal open_source(const Source* source, bool is_read_twice) {
  // A cursor that can scroll keeps its sorted rows, so the second reading does not sort again.
  Portal cursor =
      SPI_cursor_open_with_args(NULL, source->sql, 0, NULL, NULL, NULL, true,
                                is_read_twice ? CURSOR_OPT_SCROLL : CURSOR_OPT_NO_SCROLL);
  check_types(source, cursor->tupDesc);
  return cursor;
}

static bool has_a_value(const Source* source, HeapTuple row, TupleDesc columns) {
  for (int i = 1; i <= source->target_count; ++i) {
    bool is_null = false;
    const Datum value = SPI_getbinval(row, columns, source->keys->natts + 1 + i, &is_null);
    if (!is_null && !isnan(DatumGetFloat8(value))) return true;
  }
  return false;
}

void show_times(const Source* source, Portal cursor, AinodeCall* call) {
  const int time_column = source->keys->natts + 1;
  for (bool is_full = true; is_full;) {
    SPI_cursor_fetch(cursor, true, kBatchRows);
    SPITupleTable* batch = SPI_tuptable;
    is_full = batch->numvals == kBatchRows;
    for (uint64 i = 0; i < batch->numvals; ++i) {
      bool has_no_time = false;
      const Datum time = SPI_getbinval(batch->vals[i], batch->tupdesc, time_column, &has_no_time);
      if (has_no_time || !has_a_value(source, batch->vals[i], batch->tupdesc)) continue;
      check(ainode_see_time(call, time_from_datum(source->time_type, time)));
    }
    SPI_freetuptable(batch);
  }
  SPI_scroll_cursor_move(cursor, FETCH_ABSOLUTE, 0);
}

void send_source(const AinodeShape* shape, const Source* source, Portal cursor,
                 Exchange* exchange) {
  const int count = cursor->tupDesc->natts;
  Reader reader = {.source = source,
                   .exchange = exchange,
                   .comparers = (FmgrInfo**)palloc(count * sizeof(FmgrInfo*)),
                   .values = palloc(count * sizeof(Datum)),
                   .nulls = palloc(count * sizeof(bool)),
                   .cells = palloc0(count * sizeof(AinodeCell)),
                   .key_memory = AllocSetContextCreate(CurrentMemoryContext, "ainode series",
                                                       ALLOCSET_DEFAULT_SIZES),
                   .key_values = palloc(count * sizeof(Datum)),
                   .key_nulls = palloc(count * sizeof(bool))};
  for (int i = 0; i < source->keys->natts; ++i) {
    const Oid type = getBaseType(TupleDescAttr(source->keys, i)->atttypid);
    reader.comparers[i] = &lookup_type_cache(type, TYPECACHE_CMP_PROC_FINFO)->cmp_proc_finfo;
  }
  reader.totals = make_total_finder(shape, source->keys, reader.comparers);
  MemoryContext scratch =
      AllocSetContextCreate(CurrentMemoryContext, "ainode input", ALLOCSET_DEFAULT_SIZES);

  // With no keys there is one series, even with no rows.
  if (source->keys->natts == 0) begin_series(&reader);
  for (bool is_full = true; is_full;) {
    SPI_cursor_fetch(cursor, true, kBatchRows);
    SPITupleTable* batch = SPI_tuptable;
    is_full = batch->numvals == kBatchRows;
    read_batch(&reader, batch, scratch);
    SPI_freetuptable(batch);
    keep_up(exchange);
  }
  if (reader.key != NULL) end_series(&reader);
  // The sort's memory and files are free while the node works.
  SPI_cursor_close(cursor);
}

void send_array(ArrayType* values, Exchange* exchange) {
  ArrayIterator items = array_create_iterator(values, 0, NULL);
  AinodeCell cells[2] = {0};
  Datum value = 0;
  while (array_iterate(items, &value, &cells[1].is_null)) {
    ++cells[0].integer;
    cells[1].number = DatumGetFloat8(value);
    check(ainode_add_row(exchange->call, cells));
  }
  array_free_iterator(items);
  check(ainode_end_series(exchange->call, "", NULL, 0, NULL));
}
