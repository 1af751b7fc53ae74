#pragma once

#include <postgres.h>

#include "udf/postgres/bridge/bridge.h"

void define_settings(void);

// Of this session and role. Valid until a setting changes.
AinodeSettings current_settings(void);
