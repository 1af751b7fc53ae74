"""The names that programs rely on are all still there.

With AINODE_RECORD=1 it adds new ones to names.json, and never takes one out.
"""

import json
import os
import re
import subprocess
import sys
from pathlib import Path

from harness import PostgresTest
from served_node import ROOT, main

THRIFT = sys.argv.pop(1)
RECORD = Path(__file__).with_name("names.json")
SOURCE = "'SELECT DATE ''2025-01-01'' AS t, 1 AS y', time_col => 't', value_col => 'y'"
CALLS = {
    "forecast": f"{SOURCE}, horizon => 1",
    "backtest": f"{SOURCE}, horizon => 1",
    "evaluate": f"{SOURCE}, horizon => 1",
    "detect_anomalies": f"{SOURCE}, last_n => 1",
    "inspect": SOURCE,
    "explain": f"{SOURCE}, horizon => 1, holidays => 'US'",
    "forecast_values": "[1], horizon => 1",
    "models": "",
    "jobs": "",
    "pools": "",
}


def command_names(node, path=()):
    words = node.run("--complete", *path).stdout.split()
    yield " ".join(["ainode", *path]), words
    for word in words:
        if not word.startswith("-"):
            yield from command_names(node, (*path, word))


def config_names(node):
    shipped = (ROOT / "conf/ainode.toml").read_text()
    _, *parts = re.split(r"^(?:# )?(\[+\w+\]+)$", shipped, flags=re.M)
    for table, text in zip(parts[::2], parts[1::2], strict=True):
        keys = re.findall(r"^(?:# )?(\w+) = ", text, flags=re.M)
        yield f"config {table}", [key for key in keys if is_read(node, table, key)]


def is_read(node, table, key):
    (node.home / "one.toml").write_text(f"{table}\n{key} = 1\n")
    return (
        "unknown key" not in node.run("config", "check", "--config", node.home / "one.toml").stderr
    )


def json_names(node):
    """The keys of pools, jobs and models are SQL's columns."""
    status = node.list("status")
    yield "ainode status --json", list(status)
    yield "ainode status --json devices", list(status["devices"][0])


def duckdb_names(node):
    def rows(sql):
        return json.loads(node.run("sql", "-json", "-c", sql).stdout)

    listed = (
        "SELECT function_name, parameters FROM duckdb_functions() WHERE database_name = 'ainode'"
    )
    for function in rows(listed):
        name = function["function_name"]
        yield f"DuckDB {name} arguments", function["parameters"]
        columns = rows(f"FROM (DESCRIBE FROM ainode.{name}({CALLS[name]}))")
        yield f"DuckDB {name} columns", [f"{c['column_name']} {c['column_type']}" for c in columns]


def postgres_names(db):
    yield from db.execute("""
        SELECT 'PostgreSQL ' || proname || ' arguments',
               array(SELECT name || ' ' || format_type(type, NULL)
                     FROM unnest(proargnames, proargtypes::oid[]) AS a(name, type))
        FROM pg_proc WHERE pronamespace = 'ainode'::regnamespace
        UNION ALL
        SELECT 'PostgreSQL ' || relname || ' columns',
               array_agg(attname || ' ' || format_type(atttypid, NULL) ORDER BY attnum)
        FROM pg_class c JOIN pg_attribute ON attrelid = c.oid
        WHERE relnamespace = 'ainode'::regnamespace GROUP BY relname""")
    settings = "SELECT name FROM pg_settings WHERE name LIKE 'ainode.%' ORDER BY 1"
    db.execute("LOAD 'ainode'")
    yield "PostgreSQL settings", [name for (name,) in db.execute(settings)]


def thrift_type(described, type_id):
    if "elemTypeId" in described:
        return f"list<{thrift_type(described.get('elemType', {}), described['elemTypeId'])}>"
    return described.get("class", type_id)


def thrift_fields(fields):
    return [
        f"{f['key']}: {thrift_type(f.get('type', {}), f['typeId'])} {f['name']}" for f in fields
    ]


def thrift_names(folder):
    subprocess.run(
        [THRIFT, "--gen", "json", "-out", folder, ROOT / "thrift/ainode.thrift"], check=True
    )
    idl = json.loads((folder / "ainode.json").read_text())
    for struct in idl["structs"]:
        yield f"Thrift {struct['name']}", thrift_fields(struct["fields"])
    for service in idl["services"]:
        for call in service["functions"]:
            result = "gives " + thrift_type(call.get("returnType", {}), call["returnTypeId"])
            yield (
                f"Thrift {service['name']}.{call['name']}",
                [result, *thrift_fields(call["arguments"])],
            )


def write_record(names):
    lines = (f" {json.dumps(group)}: {json.dumps(names[group])}" for group in sorted(names))
    RECORD.write_text("{\n" + ",\n".join(lines) + "\n}\n")


class NamesTest(PostgresTest):
    models = ()

    def test_every_recorded_name_is_kept_and_every_name_is_recorded(self):
        names = dict(
            [
                *command_names(self.node),
                *config_names(self.node),
                *json_names(self.node),
                *duckdb_names(self.node),
                *postgres_names(self.db),
                *thrift_names(self.node.home),
            ]
        )
        for group, promised in json.loads(RECORD.read_text()).items():
            self.assertIn(group, names, "this breaks programs")
            # Columns are also read by position.
            if group.endswith("columns"):
                self.assertEqual(names[group][: len(promised)], promised, f"this breaks {group}")
            self.assertLessEqual(set(promised), set(names[group]), f"this breaks {group}")
        if os.environ.get("AINODE_RECORD"):
            write_record(names)
        self.assertEqual(names, json.loads(RECORD.read_text()), "run this with AINODE_RECORD=1")


if __name__ == "__main__":
    main()
