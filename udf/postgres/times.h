#pragma once

#include <postgres.h>

#include "udf/postgres/bridge/bridge.h"

// A type that a time column may have.
typedef struct {
  Oid oid;
  int bytes;
  AinodeTimeType wire;
} TimeType;

// NULL for any other type.
const TimeType* find_time_type(Oid oid);

int64 time_from_datum(const TimeType* type, Datum value);
Datum time_to_datum(const TimeType* type, int64 stored);
Datum instant_to_datum(int64 unix_microseconds);
