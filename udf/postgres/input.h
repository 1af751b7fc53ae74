#pragma once

#include <postgres.h>

#include <utils/array.h>
#include <utils/portal.h>

#include "udf/postgres/exchange.h"
#include "udf/postgres/source.h"

// A cursor on the source, with the caller's rights and snapshot. SPI must be connected.
Portal open_source(const Source* source, bool is_read_twice);

// Shows the call the time of each row that has a value, and goes back to the first row.
void show_times(const Source* source, Portal cursor, AinodeCall* call);

// Sends the source's series, and closes the cursor.
void send_source(const AinodeShape* shape, const Source* source, Portal cursor, Exchange* exchange);

// Sends an array of doubles as one series, whose times count from 1.
void send_array(ArrayType* values, Exchange* exchange);
