#pragma once

#include <postgres.h>

#include <access/tupdesc.h>
#include <fmgr.h>

#include "udf/postgres/bridge/bridge.h"

// Finds the totals that each series is under. Keys are equal as PostgreSQL sorts them.
typedef struct TotalFinder TotalFinder;

// `comparers` has one for each of `keys`. It lives in the current memory context.
TotalFinder* make_total_finder(const AinodeShape* shape, TupleDesc keys, FmgrInfo** comparers);

// A number for each level of totals, which the series under the same total share. The array is
// valid until the next call.
const int64_t* find_totals(TotalFinder* finder, Datum* key_values, bool* key_nulls);
