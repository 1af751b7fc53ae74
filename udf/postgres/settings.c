#include "udf/postgres/settings.h"

#include <access/xact.h>
#include <access/xlog.h>
#include <limits.h>
#include <miscadmin.h>
#include <pgtime.h>
#include <utils/guc.h>
#include <utils/timestamp.h>

static char* address;
static char* token;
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

static void warn_if_exposed(const char* name, const char* value, GucSource source) {
  // That is how ALTER ROLE, ALTER DATABASE and ALTER FUNCTION ask, whose catalogs are public.
  const bool is_in_catalog = source == PGC_S_TEST;
  if (*value != '\0' && (is_in_catalog || (source == PGC_S_FILE && !is_preloaded))) {
    ereport(IsTransactionState() && superuser() ? WARNING : LOG,
            errmsg("ainode: every role can read an %s that is set this way", name),
            errhint("Set it in postgresql.conf, with ainode in shared_preload_libraries."));
  }
}

static bool check_token(char** value, void** extra, GucSource source) {
  warn_if_exposed("ainode.token", *value, source);
  return true;
}

static bool check_password(char** value, void** extra, GucSource source) {
  warn_if_exposed("ainode.etcd_password", *value, source);
  return true;
}

static void define_for_superusers(const char* name, const char* description, char** value) {
  DefineCustomStringVariable(name, description, NULL, value, "", PGC_SUSET, 0, NULL, NULL, NULL);
}

void define_settings(void) {
  is_preloaded = process_shared_preload_libraries_in_progress;
  // Whoever sets these makes the server connect to any host, or read any file.
  DefineCustomStringVariable("ainode.address", "Where the forecasting node listens.",
                             "host:port, tls://host:port, unix:PATH or etcd://host:port/cluster.",
                             &address, "127.0.0.1:10811", PGC_SUSET, 0, check_address, NULL, NULL);
  DefineCustomStringVariable("ainode.token", "A token from the node's [auth].", NULL, &token, "",
                             PGC_SUSET, GUC_SUPERUSER_ONLY | GUC_NO_SHOW_ALL, check_token, NULL,
                             NULL);
  DefineCustomStringVariable("ainode.ca_file", "The authorities to trust under TLS, as a PEM file.",
                             "If empty, the system's.", &ca_file, "", PGC_SUSET, 0, NULL, NULL,
                             NULL);
  define_for_superusers("ainode.etcd_user", "For an etcd with a login.", &etcd.user);
  DefineCustomStringVariable("ainode.etcd_password", "That user's password.", NULL, &etcd.password,
                             "", PGC_SUSET, GUC_SUPERUSER_ONLY | GUC_NO_SHOW_ALL, check_password,
                             NULL, NULL);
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
  return (AinodeSettings){
      .address = address,
      .etcd = etcd,
      .token = token,
      .ca_file = ca_file,
      .default_model = default_model,
      .timeout_seconds = timeout_seconds,
      .timezone = session_zone(),
      // Several servers may share a node, and their roles' names too.
      .owner = psprintf("postgres:" UINT64_FORMAT ":%u", GetSystemIdentifier(), GetUserId()),
      .is_interrupted = is_interrupted,
  };
}
