"""How the Python reference reads the source: an extension of Griffe, which mkdocstrings uses."""

import re
from typing import Any

import griffe

PUBLIC_MEMBERS = {
    "Budget": {"best", "progress", "steps"},
    "Task": {"circuit", "evaluate", "gamma", "gates", "max_gates", "operator", "qubits", "threshold"},
}
"""The other members of these classes serve the package itself, as do all that a built-in agent adds."""


class Reference(griffe.Extension):
    def on_instance(self, *, obj: griffe.Object, **_: Any) -> None:
        """Show a doctest as code, where Markdown would take it for a quotation."""
        if obj.docstring:
            obj.docstring.value = re.sub(r"(?m)^>>> .*(\n.+)*", "```pycon\n\\g<0>\n```", obj.docstring.value)

    def on_class_members(self, *, cls: griffe.Class, **_: Any) -> None:
        if cls.name in PUBLIC_MEMBERS or re.fullmatch(r"\w+Agent", cls.name):
            for name, member in cls.members.items():
                member.public = name in PUBLIC_MEMBERS.get(cls.name, ())
