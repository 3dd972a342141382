"""OpenShift versions, and the Kubernetes release that each one carries."""

import re
from typing import NamedTuple

Minor = tuple[int, int]
_VERSION = re.compile(r"v?(\d{1,6})\.(\d{1,6})(?:\.(\d{1,6})(?:-([\w.-]+))?(?:\+[\w.-]+)?)?", re.ASCII)


class Version(NamedTuple):
    major: int
    minor: int
    patch: int | None = None
    prerelease: str = ""

    @classmethod
    def parse(cls, text: str) -> "Version | None":
        match = _VERSION.fullmatch(text)
        if not match:
            return None
        return cls(int(match[1]), int(match[2]), int(match[3]) if match[3] else None, match[4] or "")

    def __str__(self) -> str:
        patch = "" if self.patch is None else f".{self.patch}"
        return f"{self.major}.{self.minor}{patch}{'-' if self.prerelease else ''}{self.prerelease}"

    @property
    def release(self) -> Minor:
        return self.major, self.minor

    @property
    def precedence(self) -> tuple[object, ...]:
        """Sorts as semantic versions do: a pre-release comes before its release."""
        parts = [
            (0, len(part), part) if part.isdigit() else (1, 0, part) for part in self.prerelease.split(".")
        ]
        return self.major, self.minor, self.patch or 0, not self.prerelease, parts

    @property
    def next_minors(self) -> "tuple[Version, ...]":
        """The minor releases that one update can reach. 4.23 and 5.0 are the same code."""
        if self.release == (4, 22):
            return Version(4, 23), Version(5, 0)
        if self.release == (4, 23):
            return (Version(5, 0),)
        return (Version(self.major, self.minor + 1),)

    def reaches(self, target: "Version") -> bool:
        """Whether the target is in one of the next minor releases."""
        return Version(*target.release) in self.next_minors

    @property
    def kubernetes_minor(self) -> int:
        """The N of the Kubernetes 1.N in this OpenShift release."""
        if self.major >= 5:
            return 36 + self.minor
        return self.minor + (13 if self.minor >= 3 else 12)


def kubernetes_minor_of(text: str) -> int | None:
    """The N of a Kubernetes version such as `v1.21.1+051ac4f` or `1.22`."""
    match = re.match(r"v?1\.(\d{1,6})\b", text, re.ASCII)
    return int(match[1]) if match else None
