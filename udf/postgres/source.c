#include "udf/postgres/source.h"

#include <catalog/pg_type.h>
#include <funcapi.h>
#include <lib/stringinfo.h>
#include <parser/parse_coerce.h>
#include <utils/builtins.h>
#include <utils/lsyscache.h>
#include <utils/typcache.h>

#include "udf/postgres/relation.h"
#include "udf/postgres/report.h"

typedef struct {
  // As the argument has it.
  const char* name;
  // From 1. In the query it is `c` and this number, so that no name is ever part of SQL.
  int number;
  Oid base_type;
} Column;

static const char* name_at(TupleDesc columns, int index) {
  return NameStr(TupleDescAttr(columns, index)->attname);
}

// Returns how many match, and leaves the last one's index.
static int match(TupleDesc columns, const char* name, int (*compare)(const char*, const char*),
                 int* index) {
  int count = 0;
  for (int i = 0; i < columns->natts; ++i) {
    if (compare(name_at(columns, i), name) != 0) continue;
    *index = i;
    ++count;
  }
  return count;
}

static const char* list_names(TupleDesc columns) {
  StringInfo list = makeStringInfo();
  for (int i = 0; i < columns->natts; ++i) {
    appendStringInfo(list, "%s\"%s\"", i > 0 ? ", " : "", name_at(columns, i));
  }
  return list->data;
}

static Column find_column(TupleDesc columns, const char* name) {
  int index = 0;
  int count = match(columns, name, strcmp, &index);
  if (count == 0) count = match(columns, name, pg_strcasecmp, &index);
  if (count == 0) {
    const char** names = palloc_array(const char*, columns->natts);
    for (int i = 0; i < columns->natts; ++i) names[i] = name_at(columns, i);
    const char* nearest = name_the_nearest(name, names, columns->natts);
    ereport(ERROR, errcode(ERRCODE_UNDEFINED_COLUMN),
            errmsg("ainode: the source has no column '%s'%s", name, nearest),
            errhint("Its columns are %s.", list_names(columns)));
  }
  if (count > 1) {
    ereport(ERROR, errcode(ERRCODE_AMBIGUOUS_COLUMN),
            errmsg("ainode: the source has %d columns named '%s'", count, name),
            errhint("Pass a query that gives each a name of its own."));
  }
  return (Column){name, index + 1, getBaseType(TupleDescAttr(columns, index)->atttypid)};
}

static void refuse_type(const char* role, const Column* column, const char* wanted) {
  ereport(ERROR, errcode(ERRCODE_DATATYPE_MISMATCH),
          errmsg("ainode: %s '%s' must be %s, but it is %s", role, column->name, wanted,
                 format_type_be(column->base_type)),
          errhint("Pass a query that casts it."));
}

// NULL if the type is not numeric.
static const char* cast_to_double(Oid type) {
  if (type == MONEYOID) return "::pg_catalog.numeric::pg_catalog.float8";
  const bool is_numeric = type == INT2OID || type == INT4OID || type == INT8OID ||
                          type == FLOAT4OID || type == FLOAT8OID || type == NUMERICOID;
  return is_numeric ? "::pg_catalog.float8" : NULL;
}

static bool is_label(Oid type) {
  const char category = TypeCategory(type);
  return category == TYPCATEGORY_STRING || category == TYPCATEGORY_BOOLEAN ||
         category == TYPCATEGORY_ENUM;
}

static TupleDesc select_keys(TupleDesc columns, const AinodeShape* shape, StringInfo sql) {
  TupleDesc keys = CreateTemplateTupleDesc(shape->key_count);
  for (int i = 0; i < shape->key_count; ++i) {
    const Column key = find_column(columns, shape->inputs[i]);
    if (!OidIsValid(lookup_type_cache(key.base_type, TYPECACHE_CMP_PROC)->cmp_proc)) {
      refuse_type("the key", &key, "of a type that can be sorted");
    }
    TupleDescCopyEntry(keys, (AttrNumber)(i + 1), columns, (AttrNumber)key.number);
    // In the caller's letter case, which is what will be looked up in `id`.
    namestrcpy(&TupleDescAttr(keys, i)->attname, key.name);
    appendStringInfo(sql, "c%d, ", key.number);
  }
  return BlessTupleDesc(keys);
}

static const TimeType* select_time(Column time, StringInfo sql) {
  const TimeType* type = find_time_type(time.base_type);
  if (type == NULL) refuse_type("time_col", &time, "a date, a timestamp or an integer");
  appendStringInfo(sql, "c%d", time.number);
  return type;
}

static void select_value(Column value, const char* role, StringInfo sql) {
  const char* cast = cast_to_double(value.base_type);
  if (cast == NULL) refuse_type(role, &value, "numeric");
  appendStringInfo(sql, ", c%d%s", value.number, cast);
}

// Returns whether it is text.
static bool select_covariate(Column covariate, StringInfo sql) {
  const char* cast = cast_to_double(covariate.base_type);
  if (cast == NULL && !is_label(covariate.base_type)) {
    refuse_type("the covariate", &covariate, "numeric, boolean or text");
  }
  appendStringInfo(sql, ", c%d%s", covariate.number, cast != NULL ? cast : "::pg_catalog.text");
  return cast == NULL;
}

Source plan_source(const AinodeShape* shape) {
  const SourceRelation relation = resolve_source(shape->source);
  TupleDesc columns = relation.columns;
  StringInfo sql = makeStringInfo();
  Source source = {.is_group_key = shape->is_group_key,
                   .target_count = shape->target_count,
                   .covariate_count = shape->covariate_count,
                   .covariate_is_text = palloc(shape->covariate_count * sizeof(bool))};

  appendStringInfoString(sql, "SELECT ");
  source.keys = select_keys(columns, shape, sql);
  const char* const* names = shape->inputs + shape->key_count;
  source.time_type = select_time(find_column(columns, *names++), sql);
  for (int i = 0; i < shape->target_count; ++i) {
    select_value(find_column(columns, *names++), shape->target_role, sql);
  }
  for (int i = 0; i < shape->covariate_count; ++i) {
    source.covariate_is_text[i] = select_covariate(find_column(columns, names[i]), sql);
  }

  appendStringInfo(sql, " FROM %s AS source(c1", relation.from_item);
  for (int i = 2; i <= columns->natts; ++i) appendStringInfo(sql, ", c%d", i);
  appendStringInfoChar(sql, ')');
  // The node orders each series' rows itself.
  const char* before = " ORDER BY";
  for (int is_group_key = 1; is_group_key >= 0; --is_group_key) {
    for (int i = 0; i < shape->key_count; ++i) {
      if (shape->is_group_key[i] != is_group_key) continue;
      appendStringInfo(sql, "%s %d", before, i + 1);
      before = ",";
    }
  }
  source.sql = sql->data;
  return source;
}
