# RUN: %python %s %root
"""The editors' grammar knows the reserved words, and splits a model as it should."""

import json
import re
import sys
from pathlib import Path

root = Path(sys.argv[1])
rules = json.loads((root / "editors/ingot.tmLanguage.json").read_text())["patterns"]


def highlight(line):
    """As TextMate does: the earliest match wins, and of those the first rule's."""
    scopes, position = {}, 0
    while found := [
        (m, r) for r in rules if (m := re.compile(r["match"]).search(line, position))
    ]:
        match, rule = min(found, key=lambda pair: pair[0].start())
        for group, part in rule.get("captures", {"0": rule}).items():
            scopes[match[int(group)]] = part["name"].split(".")[0]
        position = match.end()
    return scopes


reserved = re.search(
    r"reserved: `(.*?)`", (root / "docs/language.md").read_text(), re.DOTALL
)
for word in reserved[1].split():
    assert highlight(word)[word] in ("keyword", "storage"), word

assert highlight(
    """ode ball { state h; h' = sin(1e-3); when h < at { stop } } # "if" """
) == {
    "ode": "storage",
    "ball": "entity",
    "state": "storage",
    "h'": "variable",
    "=": "keyword",
    "sin": "support",
    "1e-3": "constant",
    "when": "keyword",
    "<": "keyword",
    "stop": "keyword",
    '# "if" ': "comment",
}
assert list(highlight('for i in 0..n { f("#") }')) == [
    "for",
    "in",
    "0",
    "..",
    "f",
    '"#"',
]
