#pragma once

#include <postgres.h>

#include <utils/array.h>

#include "udf/postgres/exchange.h"
#include "udf/postgres/source.h"

// Reads the source through a cursor, with the caller's rights and snapshot, and sends its series.
// SPI must be connected.
void send_source(const Source* source, Exchange* exchange);

// Sends an array of doubles as one series, whose times count from 1.
void send_array(ArrayType* values, Exchange* exchange);
