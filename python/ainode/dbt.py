"""A plugin for dbt-duckdb, which lets models call ainode's SQL functions.

Name it in the profile's target:

    plugins:
      - module: ainode.dbt
"""

from typing import Any

import duckdb
from dbt.adapters.duckdb.plugins import BasePlugin

from ainode._database import EXTENSION, EXTENSION_CONFIG


class Plugin(BasePlugin):  # type: ignore[misc]
    """The profile's own `extensions` would copy the extension away from the programs it starts."""

    def update_connection_config(self, creds: object, config: dict[str, Any]) -> None:
        config.update(EXTENSION_CONFIG)

    def configure_connection(self, conn: duckdb.DuckDBPyConnection) -> None:
        conn.load_extension(EXTENSION)
