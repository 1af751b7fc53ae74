"""Makes a scenario's SQL run in PostgreSQL: expands its macros, loads its files, and turns each
call into the `_rows` form with the columns that DuckDB would give."""

import itertools
import re

import duckdb
import psycopg
from psycopg import sql

STRING = r"'(?:[^']|'')*'"
QUOTED = STRING + r'|"(?:[^"]|"")*"'
FUNCTIONS = "forecast|backtest|evaluate|detect_anomalies|inspect|explain"
# The columns that DuckDB has only in a call with that argument.
FILLED_BY = {"target": "value_cols", "grouped_by": "grouping_sets"}
ALIAS = re.compile(
    r"\s+(?!(?:WHERE|GROUP|ORDER|JOIN|UNION|INTERSECT|ON|USING|LIMIT)\b)(?:AS\s+)?(\w+)"
)


def split_arguments(text, start):
    """The arguments of the call whose bracket opens before `start`, and where it ends."""
    arguments, depth = [], 0
    for token in re.compile(QUOTED + r"|[][(),]").finditer(text, start):
        if depth == 0 and token[0] in ",)":
            arguments.append(text[start : token.start()].strip())
            start = token.end()
            if token[0] == ")":
                return arguments, start
        depth += (token[0] in "([") - (token[0] in ")]")
    raise ValueError("a bracket is not closed in " + text)


def name_arguments(arguments, positions, sign):
    named = [re.fullmatch(rf"(?:(\w+) {sign} )?(.*)", each, re.S).groups() for each in arguments]
    return {name or positions[i]: value for i, (name, value) in enumerate(named)}


class Dialect:
    def __init__(self, db):
        self.db = db
        self.macros = {}
        self.files = {}
        self.numbers = itertools.count()

    def run(self, text):
        """Runs one statement after another, and returns the last one's cursor."""
        cursor = None
        for statement in re.findall(rf"(?:{QUOTED}|[^;])+", text):
            if macro := re.match(r"\s*CREATE MACRO (\w+)\(", statement):
                parameters, end = split_arguments(statement, macro.end())
                table, body = re.fullmatch(r"\s*AS( TABLE)?(.*)", statement[end:], re.S).groups()
                defaults = dict(each.partition(" := ")[::2] for each in parameters)
                self.macros[macro[1]] = defaults, body, bool(table)
            elif statement.strip():
                cursor = self.db.execute(self.translate(statement))
        return cursor

    def translate(self, text):
        names = "|".join([rf"ainode\.(?:{FUNCTIONS})", "read_csv", *self.macros])
        for found in re.finditer(rf"{QUOTED}|\b({names})\(", text):
            if not (name := found[1]):
                continue
            arguments, end = split_arguments(text, found.end())
            before, rest = text[: found.start()], text[end:]
            if name == "read_csv":
                return before + self.load(self.evaluate(arguments[0])) + self.translate(rest)
            if name in self.macros and not self.macros[name][2]:
                return before + self.expand(name, arguments) + self.translate(rest)
            alias = f"t{next(self.numbers)}"
            if given := ALIAS.match(rest):
                alias, rest = given[1], rest[given.end() :]
            if name in self.macros:
                return f"{before}{self.expand(name, arguments)} AS {alias}{self.translate(rest)}"
            return before + self.call(name, arguments, alias) + self.translate(rest)
        return text

    def expand(self, name, arguments):
        defaults, body, _ = self.macros[name]
        values = defaults | name_arguments(arguments, list(defaults), ":=")
        pattern = rf"{QUOTED}|\b({'|'.join(values)})\b(?! [=:][>=])"
        expanded = re.sub(
            pattern, lambda word: f"({values[word[1]]})" if word[1] else word[0], body
        )
        return f"({self.translate(expanded)})"

    def evaluate(self, expression):
        return self.db.execute(f"SELECT {self.translate(expression)}").fetchone()[0]

    def load(self, path):
        if path not in self.files:
            table = self.files[path] = f"file{next(self.numbers)}"
            file = duckdb.connect().execute("SET TimeZone = 'UTC'").read_csv(path)
            types = [str(each).replace("DOUBLE", "FLOAT8") for each in file.types]
            columns = ", ".join(f'"{n}" {t}' for n, t in zip(file.columns, types, strict=True))
            self.db.execute(f"CREATE TABLE {table} ({columns})")
            with self.db.cursor().copy(f"COPY {table} FROM STDIN") as copy:
                for row in file.select("COLUMNS(*)::VARCHAR").fetchall():
                    copy.write_row(row)
        return self.files[path]

    def describe(self, source):
        is_query = re.match(r"\s*(select\s|\()", source, re.I)
        relation = f"({source.rstrip('; ')}) s" if is_query else source
        if " " in relation and not is_query and '"' not in relation:
            relation = f'"{relation}"'
        cursor = self.db.execute(f"SELECT * FROM {relation} LIMIT 0")
        return {
            each.name: self.evaluate(f"{each.type_code}::regtype") for each in cursor.description
        }

    def call(self, function, arguments, alias):
        given = name_arguments(arguments, ["source"], "=>")
        source = self.evaluate(given.pop("source"))
        source = (
            self.load(source) if re.search(r"\.csv(\.gz)?$", source) else self.translate(source)
        )
        listed = ", ".join(
            [
                sql.quote(source),
                *(f"{name} => {self.translate(text)}" for name, text in given.items()),
            ]
        )
        try:
            inputs = self.describe(source)
            time = inputs[self.evaluate(given["time_col"])]
            key_names = self.evaluate(given.get("id_cols", "NULL")) or []
            keys = [f'"{key}" {inputs[key]}' for key in key_names]
        except (psycopg.Error, KeyError):
            # It is for the extension to say what is wrong.
            return f"{function}({listed}) AS {alias}"
        results = [
            f"{name}{'_result' if name in key_names else ''} "
            f"{time if kind == 'timestamp with time zone' else kind}"
            for name, kind in self.describe(f"SELECT (NULL::{function}_result).*").items()
            if name != "id" and (name not in FILLED_BY or FILLED_BY[name] in given)
        ]
        return f"{function}_rows({listed}) AS {alias}({', '.join(keys + results)})"
