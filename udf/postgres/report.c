#include "udf/postgres/report.h"

#include <mb/pg_wchar.h>
#include <miscadmin.h>

#include "udf/postgres/bridge/bridge.h"

char* in_server_encoding(const char* text, size_t bytes) {
  char* copy = palloc(bytes + 1);
  memcpy(copy, text, bytes);
  copy[bytes] = '\0';
  for (size_t at = 0; at < bytes;) {
    at += pg_encoding_verifymbstr(GetDatabaseEncoding(), copy + at, (int)(bytes - at));
    if (at < bytes) copy[at] = '?';
  }
  return copy;
}

void check(bool has_succeeded) {
  if (has_succeeded) return;
  // If a cancel ended the wait, it is the error to report.
  CHECK_FOR_INTERRUPTS();
  const AinodeError error = ainode_last_error();
  const char* state = error.sqlstate;
  ereport(ERROR, errcode(MAKE_SQLSTATE(state[0], state[1], state[2], state[3], state[4])),
          errmsg("ainode: %s", in_server_encoding(error.message, strlen(error.message))),
          errhint("%s", in_server_encoding(error.hint, strlen(error.hint))));
}

const char* name_the_nearest(const char* mistyped, const char* const* names, int count) {
  const char* text = NULL;
  check(ainode_name_the_nearest(mistyped, names, count, &text));
  return pstrdup(text);
}
