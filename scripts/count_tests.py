"""Print the totals of a JUnit report from Meson, counting each case of each test program."""

import sys
from collections import Counter
from xml.etree import ElementTree


def outcome(case: ElementTree.Element) -> str:
    if case.find("failure") is not None or case.find("error") is not None:
        return "failed"
    return "passed" if case.find("skipped") is None else "skipped"


if __name__ == "__main__":
    totals = Counter(map(outcome, ElementTree.parse(sys.argv[1]).iter("testcase")))
    print(", ".join(f"{totals[word]} {word}" for word in ("passed", "failed", "skipped")))
