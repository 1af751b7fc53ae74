#pragma once

#include <postgres.h>

#include <access/tupdesc.h>

// What the argument `source` stands for.
typedef struct {
  // Safe to follow FROM: a quoted name, or one read-only query in brackets.
  const char* from_item;
  TupleDesc columns;
} SourceRelation;

// Runs nothing, and locks the tables that it names. SPI must be connected.
SourceRelation resolve_source(const char* source);
