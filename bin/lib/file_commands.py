"""Rewrites a unity build's compile commands as one for each source file, for clang's tools."""

import json
import re
import sys
from pathlib import Path


def commands_of(entry: dict[str, str]) -> list[dict[str, str]]:
    batch = entry["file"]
    if Path(batch).parent.name != "Unity":
        return [entry]
    return [
        entry | {"file": source, "command": entry["command"].replace(batch, source)}
        for source in re.findall(r'^#include "(.+)"', Path(batch).read_text(), re.MULTILINE)
    ]


def main() -> None:
    build = Path(sys.argv[1])
    entries = json.loads((build / "compile_commands.json").read_text())
    commands = [command for entry in entries for command in commands_of(entry)]
    (build / "by_file").mkdir(exist_ok=True)
    (build / "by_file/compile_commands.json").write_text(json.dumps(commands, indent=1))


if __name__ == "__main__":
    main()
