#include "udf/postgres/exchange.h"

#include <miscadmin.h>
#include <storage/pmsignal.h>
#include <utils/wait_event.h>

#include "udf/postgres/report.h"
#include "udf/postgres/settings.h"

static void check_for_the_end(void) {
  CHECK_FOR_INTERRUPTS();
  if (IsUnderPostmaster && !PostmasterIsAlive()) {
    ereport(FATAL, errcode(ERRCODE_ADMIN_SHUTDOWN),
            errmsg("terminating connection due to unexpected postmaster exit"));
  }
}

static void advance(Exchange* exchange, bool may_wait) {
  check_for_the_end();
  pgstat_report_wait_start(PG_WAIT_EXTENSION);
  const bool has_advanced = ainode_advance(exchange->call, may_wait, &exchange->progress);
  pgstat_report_wait_end();
  check(has_advanced);

  if (exchange->progress.download != NULL && !exchange->has_told_of_download) {
    exchange->has_told_of_download = true;
    ereport(NOTICE, errmsg("ainode: the node is downloading %s", exchange->progress.download));
  }
  while (true) {
    AinodeRow row;
    check(ainode_next_row(exchange->call, &row));
    if (row.cells == NULL) break;
    write_row(exchange->output, &row);
    CHECK_FOR_INTERRUPTS();
  }
}

Exchange start_exchange(FunctionCallInfo fcinfo, AinodeCall* call, const Offer* offer,
                        const bool* covariate_is_text) {
  Exchange exchange = {.call = call, .output = begin_output(fcinfo, offer)};
  const AinodeSettings settings = current_settings();
  check(ainode_start(call, &settings, &offer->time_type->wire, covariate_is_text));
  keep_up(&exchange);
  return exchange;
}

void keep_up(Exchange* exchange) {
  advance(exchange, false);
  while (!exchange->progress.wants_input) advance(exchange, true);
}

void finish_exchange(Exchange* exchange) {
  check(ainode_end_input(exchange->call));
  while (!exchange->progress.is_done) advance(exchange, true);
  end_output(exchange->output);
}
