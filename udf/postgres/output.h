#pragma once

#include <postgres.h>

#include <access/tupdesc.h>
#include <fmgr.h>

#include "udf/postgres/times.h"

// Writes a function's rows to its tuplestore, in the columns that its caller expects. Those are
// matched by name and cast as by an INSERT.
typedef struct Output Output;

// What there is to give.
typedef struct {
  const AinodeColumn* columns;
  int column_count;
  // NULL where the rows have no keys or times.
  TupleDesc keys;
  const char* const* key_names;
  const TimeType* time_type;
} Offer;

// Raises an error if the caller expects what is not on offer.
Output* begin_output(FunctionCallInfo fcinfo, const Offer* offer);
// The row's key is a composite value of the offer's keys.
void write_row(Output* output, const AinodeRow* row);
void end_output(Output* output);
