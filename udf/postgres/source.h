#pragma once

#include <postgres.h>

#include <access/tupdesc.h>

#include "udf/postgres/times.h"

// How a call's rows are read.
typedef struct {
  // Gives the keys, the time, each target as a double, and each covariate as a double or as text.
  // The rows of a series are together, and so are the series of a group.
  const char* sql;
  TupleDesc keys;
  const TimeType* time_type;
  // For each key.
  const char* is_group_key;
  int target_count;
  int covariate_count;
  bool* covariate_is_text;
} Source;

// Finds the columns that the call names, and checks their types. SPI must be connected.
Source plan_source(const AinodeShape* shape);
