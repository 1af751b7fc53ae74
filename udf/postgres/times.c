#include "udf/postgres/times.h"

#include <catalog/pg_type.h>
#include <utils/timestamp.h>

#define EPOCH_MICROSECONDS ((POSTGRES_EPOCH_JDATE - UNIX_EPOCH_JDATE) * USECS_PER_DAY)
#define FIRST_DAY (DATETIME_MIN_JULIAN - POSTGRES_EPOCH_JDATE)
#define LAST_DAY (DATE_END_JULIAN - 1 - POSTGRES_EPOCH_JDATE)

static const TimeType kTimeTypes[] = {
    {DATEOID, 4, {"date", FIRST_DAY, LAST_DAY, USECS_PER_DAY, EPOCH_MICROSECONDS}},
    {TIMESTAMPOID, 8, {"timestamp", MIN_TIMESTAMP, END_TIMESTAMP - 1, 1, EPOCH_MICROSECONDS}},
    {TIMESTAMPTZOID, 8, {"timestamptz", MIN_TIMESTAMP, END_TIMESTAMP - 1, 1, EPOCH_MICROSECONDS}},
    {INT2OID, 2, {"integer", INT16_MIN, INT16_MAX, 1, 0}},
    {INT4OID, 4, {"integer", INT32_MIN, INT32_MAX, 1, 0}},
    {INT8OID, 8, {"integer", INT64_MIN, INT64_MAX, 1, 0}},
};

const TimeType* find_time_type(Oid oid) {
  for (size_t i = 0; i < lengthof(kTimeTypes); ++i) {
    if (kTimeTypes[i].oid == oid) return &kTimeTypes[i];
  }
  return NULL;
}

int64 time_from_datum(const TimeType* type, Datum value) {
  if (type->bytes == 2) return DatumGetInt16(value);
  return type->bytes == 4 ? DatumGetInt32(value) : DatumGetInt64(value);
}

Datum time_to_datum(const TimeType* type, int64 stored) {
  if (type->bytes == 2) return Int16GetDatum((int16)stored);
  return type->bytes == 4 ? Int32GetDatum((int32)stored) : Int64GetDatum(stored);
}

Datum instant_to_datum(int64 unix_microseconds) {
  return TimestampTzGetDatum(unix_microseconds - EPOCH_MICROSECONDS);
}
