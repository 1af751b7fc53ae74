#include "udf/postgres/argument_hint.h"

#include <postgres.h>

#include "udf/postgres/bridge/bridge.h"
#include "udf/postgres/report.h"

static emit_log_hook_type next_hook;

// The parser refuses the call, so this hook is the only code of the extension that sees it. The
// message has the call's argument names, in every language.
static void add_hint(ErrorData* error) {
  const char* hint = NULL;
  if (error->sqlerrcode == ERRCODE_UNDEFINED_FUNCTION && error->message != NULL &&
      ainode_describe_unknown_argument(error->message, &hint) && hint != NULL) {
    error->hint = psprintf("ainode.%s.", in_server_encoding(hint, strlen(hint)));
  }
  if (next_hook != NULL) next_hook(error);
}

void hint_at_mistyped_arguments(void) {
  next_hook = emit_log_hook;
  emit_log_hook = add_hint;
}
