"""Cut out of a dump's YAML the long fields that no rule reads, since parsing them is much of the work."""

import re

_UNREAD_KEYS = ("managedFields:\n", "openAPIV3Schema:\n")


def without_bulk(text: str) -> str:
    """Goes by indentation alone, which suits YAML that a program wrote. The keys stay, with no value."""
    for key in _UNREAD_KEYS:
        kept = []
        kept_to = position = 0
        while (found := text.find(key, position)) >= 0:
            position = found + len(key)
            indentation = text[text.rfind("\n", 0, found) + 1 : found]
            if indentation.strip(" ") or not 0 < len(indentation) < 20:
                continue
            # A list under a key may be indented no further than the key.
            end = re.compile(rf"\n(?!{indentation}-? |\n|\Z)").search(text, position - 1)
            if not end:
                break  # the file may be cut short, which is for the parser to find
            kept.append(text[kept_to:position])
            kept_to = position = end.end()
        text = "".join([*kept, text[kept_to:]])
    return text
