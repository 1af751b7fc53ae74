#pragma once

#include <postgres.h>

#include <access/tupdesc.h>

#include "udf/postgres/times.h"

// How a call's rows are read.
typedef struct {
  // Gives the keys, the time, the value as a double, and each covariate as a double or as text.
  // The rows of a series are together.
  const char* sql;
  TupleDesc keys;
  const TimeType* time_type;
  int covariate_count;
  bool* covariate_is_text;
} Source;

// Finds the columns that the call names, and checks their types. SPI must be connected.
Source plan_source(const AinodeShape* shape);
