#pragma once

// From now on, PostgreSQL's "function does not exist" names the argument that was mistyped in a
// call of ainode, and the nearest right one.
void hint_at_mistyped_arguments(void);
