#pragma once

#include <postgres.h>

#include "udf/postgres/bridge/bridge.h"

// Gives the call the rules by which this server shows times in the zone `name`, or if that is NULL,
// in the session's. A forecast for midnight then shows as midnight, whatever rules the node has. An
// offset, and a name that the server does not know, are left for the node to read.
void add_zone_rules(AinodeCall* call, const char* name);
