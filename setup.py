"""Adds the man page to the build. The metadata is in setup.cfg."""

import sys
from pathlib import Path

from setuptools import setup
from setuptools.command.build_py import build_py


class BuildWithManPage(build_py):
    def run(self) -> None:
        sys.path.insert(0, str(Path(__file__).resolve().parent))  # an isolated build leaves the source off it
        from tools.man_page import man_page

        Path("man").mkdir(exist_ok=True)
        Path("man/oc-ocpcheck.1").write_text(man_page(), "utf-8")
        super().run()


setup(cmdclass={"build_py": BuildWithManPage})
