"""Label selectors, as `-l` spells them and as objects do."""

import re
from collections.abc import Mapping
from typing import Any, NamedTuple

from kubectl_ocpcheck.model.errors import OcpcheckError
from kubectl_ocpcheck.model.fields import list_at, mapping_at, text_at

_NAME = r"[A-Za-z0-9](?:[\w.-]{0,61}[A-Za-z0-9])?"
_DNS_LABEL = r"[a-z0-9](?:[a-z0-9-]*[a-z0-9])?"
_KEY = rf"(?:{_DNS_LABEL}(?:\.{_DNS_LABEL})*/)?{_NAME}"
_VALUE = rf"(?:{_NAME})?"
_VALUES = rf"\s*(?:{_NAME}\s*)?(?:,\s*(?:{_NAME}\s*)?)*"
_REQUIREMENT = re.compile(
    rf"""\s*(?: !\s*(?P<absent>{_KEY})
              | (?P<key>{_KEY}) (?: \s*(?P<sign>==?|!=)\s*(?P<value>{_VALUE})
                                  | \s*(?P<order>[<>])\s*(?P<number>\d{{1,18}})
                                  | \s+(?P<set>in|notin)\s*\((?P<values>{_VALUES})\) )?
            )\s*(?:,(?!\s*$)|$)""",
    re.VERBOSE | re.ASCII,
)
_OPERATORS = {"=": "In", "==": "In", "in": "In", "!=": "NotIn", "notin": "NotIn", ">": "Gt", "<": "Lt"}


class Requirement(NamedTuple):
    key: str
    operator: str
    values: tuple[str, ...] = ()

    def holds(self, labels: Mapping[str, str]) -> bool:
        value = labels.get(self.key)
        if self.operator in ("Gt", "Lt"):
            if value is None or not re.fullmatch(r"\d{1,18}", value, re.ASCII):
                return False
            number, bound = int(value), int(self.values[0])
            return number > bound if self.operator == "Gt" else number < bound
        return {
            "In": value in self.values,
            "NotIn": value not in self.values,
            "Exists": value is not None,
            "DoesNotExist": value is None,
        }.get(self.operator, False)


class Selector(NamedTuple):
    requirements: tuple[Requirement, ...] = ()

    @classmethod
    def parse(cls, text: str) -> "Selector":
        requirements, position = [], 0
        while text[position:].strip():
            match = _REQUIREMENT.match(text, position)
            if not match:
                raise OcpcheckError(
                    f"cannot read the label selector {text!r}; write it like 'app=web,tier in (a,b),!canary'"
                )
            requirements.append(_requirement(match))
            position = match.end()
        return cls(tuple(requirements))

    @classmethod
    def from_document(cls, selector: Any) -> "Selector | None":
        """None for a missing or invalid selector, which selects nothing; an empty one selects everything."""
        if not isinstance(selector, dict):
            return None
        labels = (Requirement(k, "In", (str(v),)) for k, v in mapping_at(selector, "matchLabels").items())
        expressions = [
            Requirement(text_at(e, "key"), text_at(e, "operator"), tuple(map(str, list_at(e, "values"))))
            for e in list_at(selector, "matchExpressions")
        ]
        if any(each.operator not in ("In", "NotIn", "Exists", "DoesNotExist") for each in expressions):
            return None
        return cls((*labels, *expressions))

    def matches(self, labels: Mapping[str, str]) -> bool:
        return all(requirement.holds(labels) for requirement in self.requirements)


def _requirement(match: re.Match[str]) -> Requirement:
    if match["absent"]:
        return Requirement(match["absent"], "DoesNotExist")
    operator = match["sign"] or match["order"] or match["set"]
    if not operator:
        return Requirement(match["key"], "Exists")
    values = match["value"] or match["number"] or match["values"] or ""
    return Requirement(
        match["key"], _OPERATORS[operator], tuple(value.strip() for value in values.split(","))
    )
