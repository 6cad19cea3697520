"""Prints docs/rules.md, from the declarations of the rules."""

import textwrap

from dmlcheck.commands.explain.topics import facts_line, offer_line
from dmlcheck.rules import FAMILIES, family
from dmlcheck.rules.rule import Rule

INTRODUCTION = """\
# Rules

<!-- Written by scripts/rules_page.py from src/dmlcheck/rules/. Edit the rule, not this page. -->

`dmlcheck explain RULE` shows the same text offline, with a model that triggers the rule. The rules come from
the provider's source, its documentation and public reports. None has been run on DirectML by this project.

A rule's error becomes a warning when the node is in a branch that may never run, when it is float64, which
some adapters leave to the CPU, or when the condition holds only for generated inputs. It stays an error if
both branches have the fault, or if the model allows no other size.

| Evidence | Meaning |
| --- | --- |
| observed | seen in this run |
| reported | confirmed in a public report or fix |
| documented | stated in Microsoft's or ONNX's documentation |
| source | read in the provider's source |
| inferred | likely, from one of those |"""


def section(rule: Rule) -> str:
    source = f" ([source]({rule.source}))" if rule.source else ""
    paragraphs = (
        f"{rule.message[0].upper()}{rule.message[1:]}. {rule.why}",
        f"What to do: {rule.advice}. {offer_line(rule)}",
    )
    wrapped = (textwrap.fill(text, 110, break_on_hyphens=False) for text in paragraphs)
    return "\n\n".join((f"### {rule.slug}", f"*{facts_line(rule)}*{source}", *wrapped))


if __name__ == "__main__":
    print(INTRODUCTION)
    for name, title in FAMILIES.items():
        print(f"\n## {title}\n\n" + "\n\n".join(map(section, family(name))))
