"""Reads ctest's JUnit report, and fails if a test did not run for any reason but hardware."""

import re
import sys
from xml.etree import ElementTree

# What SKIP_FOR_HARDWARE of tests/support/files.h prints.
HARDWARE = re.compile(r": Skipped\nThis machine lacks ")


def main() -> None:
    skipped = [
        f"{test.get('name')}\n{output}"
        for test in ElementTree.parse(sys.argv[1]).iter("testcase")
        if test.get("status") not in ("run", "fail")
        and not HARDWARE.search(output := test.findtext("system-out", ""))
    ]
    if skipped:
        print(*skipped, sep="\n", file=sys.stderr)
        sys.exit(
            f"ainode: {len(skipped)} skipped above. With AINODE_FAIL_ON_SKIP set, a test may skip "
            "only for a GPU or instructions that the machine lacks; supply what the others need."
        )


if __name__ == "__main__":
    main()
