#pragma once

#include <postgres.h>

#include <fmgr.h>

#include "udf/postgres/bridge/bridge.h"

// Spells out the arguments from the `first` on that are not NULL, and returns how many they are.
// They go by their names, so that the library serves the SQL script of any earlier version.
int spell_arguments(FunctionCallInfo fcinfo, int first, AinodeArgument** arguments);
