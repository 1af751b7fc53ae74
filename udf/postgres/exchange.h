#pragma once

#include <postgres.h>

#include "udf/postgres/output.h"

// A call that has started. Each function here writes the rows that have come, and raises the
// node's errors and PostgreSQL's cancels.
typedef struct {
  AinodeCall* call;
  Output* output;
  AinodeProgress progress;
  bool has_told_of_download;
} Exchange;

// Returns once the node has accepted the arguments.
Exchange start_exchange(FunctionCallInfo fcinfo, AinodeCall* call, const Offer* offer,
                        const bool* covariate_is_text);
// Lets series and results travel, and waits while the node has enough to do.
void keep_up(Exchange* exchange);
// Ends the input, and waits for the last row.
void finish_exchange(Exchange* exchange);
