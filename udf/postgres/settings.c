#include "udf/postgres/settings.h"

#include <access/xlog.h>
#include <common/string.h>
#include <limits.h>
#include <miscadmin.h>
#include <nodes/pg_list.h>
#include <nodes/value.h>
#include <pgtime.h>
#include <storage/fd.h>
#include <utils/guc.h>
#include <utils/memutils.h>
#include <utils/timestamp.h>

// A value that ordinary roles must not see. It is set in one of two ways.
typedef struct {
  const char* name;
  char* value;
  char* file;
} Secret;

static char* address;
static char* node_user;
static Secret token = {"ainode.token"};
static Secret etcd_password = {"ainode.etcd_password"};
static char* ca_file;
static AinodeEtcdAccess etcd;
static char* default_model;
static double timeout_seconds;

// PostgreSQL knows that a setting is a secret only in a process that has loaded the library.
static bool is_preloaded;

static bool check_address(char** value, void** extra, GucSource source) {
  if (ainode_check_address(*value)) return true;
  GUC_check_errhint("%s", ainode_last_error().hint);
  return false;
}

// Values that this process has been given in a way that every role can read.
static List* exposed_values;

static bool check_secret(char** value, void** extra, GucSource source) {
  if (**value == '\0') return true;
  // ALTER ROLE, ALTER DATABASE and ALTER FUNCTION test a value before they store it in a catalog
  // that every role can read.
  if (source == PGC_S_TEST) {
    GUC_check_errmsg("ainode: every role could read a secret that is set this way");
    GUC_check_errhint(
        "Put it in a file, and name that in ainode.token_file or ainode.etcd_password_file.");
    return false;
  }
  const bool is_in_catalog = source >= PGC_S_GLOBAL && source <= PGC_S_DATABASE_USER;
  if (is_in_catalog || (source < PGC_S_GLOBAL && !is_preloaded)) {
    MemoryContext before = MemoryContextSwitchTo(TopMemoryContext);
    exposed_values = list_append_unique(exposed_values, makeString(pstrdup(*value)));
    MemoryContextSwitchTo(before);
  }
  return true;
}

// A secret that every role can read is refused and not used, so that no such set-up goes unnoticed.
static void require_hidden(const Secret* secret) {
  if (!list_member(exposed_values, makeString(secret->value))) return;
  ereport(
      ERROR, errcode(ERRCODE_INVALID_AUTHORIZATION_SPECIFICATION),
      errmsg("ainode: every role can read %s as it is set now, so it is not used", secret->name),
      errhint("Unset it, put a new secret in a file that only the server's user can read, and "
              "name that file in %s_file.",
              secret->name));
}

// The file is read for each call, so a new secret needs no reload.
static char* read_secret(const Secret* secret) {
  if (*secret->value != '\0') {
    require_hidden(secret);
    return secret->value;
  }
  if (*secret->file == '\0') return secret->value;
  FILE* file = AllocateFile(secret->file, "r");
  if (file == NULL) {
    ereport(ERROR, errcode_for_file_access(),
            errmsg("ainode: cannot read %s_file \"%s\": %m", secret->name, secret->file),
            errhint("Create it, for the server's user alone to read. A relative path starts in the "
                    "data directory."));
  }
  char* line = pg_get_line(file, NULL);
  FreeFile(file);
  if (line == NULL) return secret->value;
  pg_strip_crlf(line);
  return line;
}

static void define_for_superusers(const char* name, const char* description, char** value) {
  DefineCustomStringVariable(name, description, NULL, value, "", PGC_SUSET, 0, NULL, NULL, NULL);
}

static void define_secret(Secret* secret, const char* file_setting, const char* description) {
  DefineCustomStringVariable(secret->name, description, NULL, &secret->value, "", PGC_SUSET,
                             GUC_SUPERUSER_ONLY | GUC_NO_SHOW_ALL, check_secret, NULL, NULL);
  DefineCustomStringVariable(file_setting, description, "The path of a file that holds it.",
                             &secret->file, "", PGC_SUSET, 0, NULL, NULL, NULL);
}

void define_settings(void) {
  is_preloaded = process_shared_preload_libraries_in_progress;
  // Whoever sets these makes the server connect to any host, or read any file.
  DefineCustomStringVariable("ainode.address", "Where the forecasting node listens.",
                             "host:port, tls://host:port, unix:PATH or etcd://host:port/cluster.",
                             &address, "127.0.0.1:10811", PGC_SUSET, 0, check_address, NULL, NULL);
  define_for_superusers("ainode.node_user", "Who runs the node, if it is on this machine.",
                        &node_user);
  define_secret(&token, "ainode.token_file", "A token from the node's [auth].");
  DefineCustomStringVariable("ainode.ca_file", "The authorities to trust under TLS, as a PEM file.",
                             "If empty, the system's.", &ca_file, "", PGC_SUSET, 0, NULL, NULL,
                             NULL);
  define_for_superusers("ainode.etcd_user", "For an etcd with a login.", &etcd.user);
  define_secret(&etcd_password, "ainode.etcd_password_file", "That user's password.");
  define_for_superusers("ainode.etcd_ca_file", "The authority of etcd's certificate.",
                        &etcd.ca_file);
  define_for_superusers("ainode.etcd_certificate", "For an etcd that checks its clients.",
                        &etcd.certificate);
  define_for_superusers("ainode.etcd_key", "That certificate's key.", &etcd.key);

  DefineCustomStringVariable("ainode.default_model", "The model of a call that names none.",
                             "If empty, the node's default.", &default_model, "", PGC_USERSET, 0,
                             NULL, NULL, NULL);
  DefineCustomRealVariable("ainode.timeout", "The timeout of a call that gives none.",
                           "0 means no limit.", &timeout_seconds, 0, 0, INT_MAX, PGC_USERSET,
                           GUC_UNIT_S, NULL, NULL, NULL);
  MarkGUCPrefixReserved("ainode");
}

// PostgreSQL names a fixed offset as POSIX does, with the sign reversed.
static const char* session_zone(void) {
  long east_seconds = 0;
  if (!pg_get_timezone_offset(session_timezone, &east_seconds)) {
    return pg_get_timezone_name(session_timezone);
  }
  const long seconds = labs(east_seconds);
  return psprintf("%c%02ld:%02ld:%02ld", east_seconds < 0 ? '-' : '+', seconds / SECS_PER_HOUR,
                  seconds % SECS_PER_HOUR / SECS_PER_MINUTE, seconds % SECS_PER_MINUTE);
}

static bool is_interrupted(void) {
  return INTERRUPTS_CAN_BE_PROCESSED() && (QueryCancelPending || ProcDiePending);
}

AinodeSettings current_settings(void) {
  AinodeEtcdAccess access = etcd;
  access.password = read_secret(&etcd_password);
  return (AinodeSettings){
      .address = address,
      .etcd = access,
      .node_user = node_user,
      .token = read_secret(&token),
      .ca_file = ca_file,
      .default_model = default_model,
      .timeout_seconds = timeout_seconds,
      .timezone = session_zone(),
      // Several servers may share a node, and their roles' names too.
      .owner = psprintf("postgres:" UINT64_FORMAT ":%u", GetSystemIdentifier(), GetUserId()),
      .is_interrupted = is_interrupted,
  };
}
