#include "udf/postgres/relation.h"

#include <catalog/namespace.h>
#include <executor/spi.h>
#include <nodes/makefuncs.h>
#include <parser/scansup.h>
#include <utils/builtins.h>
#include <utils/lsyscache.h>
#include <utils/plancache.h>
#include <utils/varlena.h>

static const char kWhatSourceIs[] =
    "The first argument is a table or view, or one SELECT statement.";

static const char* skip_spaces(const char* text) {
  while (scanner_isspace(*text)) ++text;
  return text;
}

static bool is_query(const char* source) {
  static const char* const kOpeners[] = {"select", "with",   "values", "table",
                                         "insert", "update", "delete", "merge"};
  if (source[0] == '(' || strncmp(source, "--", 2) == 0 || strncmp(source, "/*", 2) == 0)
    return true;
  // A table may be called `values`, or `with_tax`.
  const size_t length = strcspn(source, " \t\r\n(*\"'");
  if (*skip_spaces(source + length) == '\0') return false;
  for (size_t i = 0; i < lengthof(kOpeners); ++i) {
    if (length == strlen(kOpeners[i]) && pg_strncasecmp(source, kOpeners[i], length) == 0)
      return true;
  }
  return false;
}

// As SQL would read the name, or else as it is spelled.
static Oid find_table(const char* name) {
  List* parts = NIL;
  if (SplitIdentifierString(pstrdup(name), '.', &parts) && parts != NIL &&
      list_length(parts) <= 2) {
    const Oid table = RangeVarGetRelid(
        makeRangeVar(list_length(parts) == 2 ? linitial(parts) : NULL, llast(parts), -1),
        AccessShareLock, true);
    if (OidIsValid(table)) return table;
  }
  const Oid table = RangeVarGetRelid(makeRangeVar(NULL, pstrdup(name), -1), AccessShareLock, true);
  if (!OidIsValid(table)) {
    ereport(ERROR, errcode(ERRCODE_UNDEFINED_TABLE),
            errmsg("ainode: there is no table or view '%s'", name),
            errhint("%s It sees no CTE of this query, and only schemas on the search path unless "
                    "it names one.",
                    kWhatSourceIs));
  }
  return table;
}

static bool only_reads(const CachedPlanSource* statement) {
  if (list_length(statement->query_list) != 1) return false;
  const Query* query = linitial_node(Query, statement->query_list);
  return query->commandType == CMD_SELECT && !query->hasModifyingCTE && !query->hasForUpdate;
}

static const CachedPlanSource* analyse(const char* sql) {
  SPIPlanPtr plan = SPI_prepare(sql, 0, NULL);
  if (plan == NULL) elog(ERROR, "SPI_prepare failed: %s", SPI_result_code_string(SPI_result));
  const List* statements = SPI_plan_get_plan_sources(plan);
  if (list_length(statements) != 1) {
    ereport(ERROR, errcode(ERRCODE_SYNTAX_ERROR),
            errmsg("ainode: the source must be a single SELECT statement"),
            errhint("%s", kWhatSourceIs));
  }
  if (!only_reads(linitial(statements))) {
    ereport(ERROR, errcode(ERRCODE_READ_ONLY_SQL_TRANSACTION),
            errmsg("ainode: the source must not change or lock rows"),
            errhint("Do that in a statement of its own."));
  }
  return linitial(statements);
}

SourceRelation resolve_source(const char* source) {
  if (is_query(skip_spaces(source))) {
    const CachedPlanSource* query = analyse(source);
    // It has a length if a semicolon ends it. The line breaks end a comment.
    const RawStmt* raw = query->raw_parse_tree;
    const size_t bytes =
        raw->stmt_len > 0 ? (size_t)(raw->stmt_location + raw->stmt_len) : strlen(source);
    return (SourceRelation){psprintf("(\n%s\n)", pnstrdup(source, bytes)), query->resultDesc};
  }
  const Oid table = find_table(source);
  const char* name =
      quote_qualified_identifier(get_namespace_name(get_rel_namespace(table)), get_rel_name(table));
  return (SourceRelation){name, analyse(psprintf("SELECT * FROM %s", name))->resultDesc};
}
