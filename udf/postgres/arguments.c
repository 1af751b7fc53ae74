#include "udf/postgres/arguments.h"

#include <catalog/pg_type.h>
#include <common/shortest_dec.h>
#include <funcapi.h>
#include <utils/array.h>
#include <utils/json.h>
#include <utils/lsyscache.h>
#include <utils/syscache.h>

// A level that was a real means 0.1, and not 0.10000000149.
static const char* spell_number(double number, bool is_level) {
  return is_level && (double)(float)number == number ? float_to_shortest_decimal((float)number)
                                                     : double_to_shortest_decimal(number);
}

// Whatever DateStyle and extra_float_digits say.
static const char* spell(Datum value, Oid type, bool is_level) {
  if (type == FLOAT8OID) return spell_number(DatumGetFloat8(value), is_level);
  if (type == BOOLOID) return DatumGetBool(value) ? "true" : "false";
  if (type == DATEOID || type == TIMESTAMPOID || type == TIMESTAMPTZOID) {
    // In the session's zone, whose wall clock is what counts for a column with no zone.
    return JsonEncodeDateTime(NULL, value, type, NULL);
  }
  Oid output = InvalidOid;
  bool is_varlena = false;
  getTypeOutputInfo(type, &output, &is_varlena);
  return OidOutputFunctionCall(output, value);
}

static AinodeArgument spell_argument(const char* name, Datum value, Oid type) {
  // The node takes as_of, until and since as text, whatever their type.
  const Oid item_type =
      type == TEXTARRAYOID || type == FLOAT8ARRAYOID ? get_element_type(type) : type;
  AinodeArgument argument = {.name = name, .is_list = item_type != type, .count = 1};
  bool is_null = false;
  Datum* values = &value;
  bool* nulls = &is_null;
  if (argument.is_list) {
    int16 length = 0;
    bool is_by_value = false;
    char alignment = 0;
    get_typlenbyvalalign(item_type, &length, &is_by_value, &alignment);
    deconstruct_array(DatumGetArrayTypeP(value), item_type, length, is_by_value, alignment, &values,
                      &nulls, &argument.count);
  }
  const bool is_level = strcmp(name, "level") == 0 || strcmp(name, "quantiles") == 0;
  argument.items = (const char**)palloc(argument.count * sizeof(char*));
  for (int i = 0; i < argument.count; ++i) {
    argument.items[i] = nulls[i] ? NULL : spell(values[i], item_type, is_level);
  }
  return argument;
}

int spell_arguments(FunctionCallInfo fcinfo, int first, AinodeArgument** arguments) {
  HeapTuple function = SearchSysCache1(PROCOID, ObjectIdGetDatum(fcinfo->flinfo->fn_oid));
  if (!HeapTupleIsValid(function)) elog(ERROR, "no function %u", fcinfo->flinfo->fn_oid);
  Oid* types = NULL;
  char** names = NULL;
  char* modes = NULL;
  get_func_arg_info(function, &types, &names, &modes);
  ReleaseSysCache(function);

  int count = 0;
  *arguments = palloc(PG_NARGS() * sizeof(AinodeArgument));
  for (int i = first; i < PG_NARGS(); ++i) {
    if (PG_ARGISNULL(i)) continue;
    const Oid type =
        IsPolymorphicType(types[i]) ? get_fn_expr_argtype(fcinfo->flinfo, i) : types[i];
    (*arguments)[count++] = spell_argument(names[i], PG_GETARG_DATUM(i), getBaseType(type));
  }
  return count;
}
