"""Builds small C libraries, and runs a script over them alone and in each way of using fastgemm."""

import os
import subprocess
import sys
import tempfile
import textwrap
import unittest
from pathlib import Path

from fastgemm._library import installed

COMMAND = installed("bin", "fastgemm")
WAYS = ("alone", "run", "preload", "enable first", "enable last")

# A script calls loaded() when it has loaded its libraries.
PRELUDE = """
import _ctypes, os, sys
from ctypes import *
def load(name, mode=RTLD_LOCAL): return CDLL(f"./lib{name}.so", mode)
def load_lazily(name):
    dlopen = CDLL(None).dlopen
    dlopen.restype = c_void_p
    return CDLL(name, handle=dlopen(f"./lib{name}.so".encode(), os.RTLD_LAZY))
def loaded():
    if sys.argv[1].startswith("enable"): __import__("fastgemm").enable()
if sys.argv[1] == "enable first": loaded()
"""


class Case(unittest.TestCase):
    def setUp(self):
        folder = tempfile.TemporaryDirectory()
        self.addCleanup(folder.cleanup)
        self.folder = Path(folder.name)

    def compile(self, output, source, *flags):
        """Optimised, so that a function that ends in a call jumps instead."""
        words = ["cc", "-O2", "-w", "-D_GNU_SOURCE", "-o", output, "-xc", "-", "-xnone", "-L."]
        words += [f"-Wl,-rpath,{self.folder}", "-Wl,--no-as-needed", *flags]
        subprocess.run(words, input=source, text=True, cwd=self.folder, check=True)

    def library(self, name, source, *flags):
        self.compile(f"lib{name}.so", source, "-shared", "-fPIC", *flags)

    def execute(self, way, *program, **variables):
        environment = os.environ | {"FASTGEMM_LOG": "1"} | variables
        if way == "preload":
            preloads = [installed("lib", "libfastgemm.so.0"), variables.get("LD_PRELOAD", "")]
            environment["LD_PRELOAD"] = " ".join(preloads)
        launchers = {"run": [COMMAND, "run", "--"], "summary": [COMMAND, "run", "--summary", "--"]}
        result = subprocess.run(
            [*launchers.get(way, []), *program],
            env=environment,
            cwd=self.folder,
            capture_output=True,
            text=True,
            timeout=60,
            check=False,
        )
        self.assertEqual(result.returncode, 0, f"{way}: {result.stderr[:3000]}")
        return result

    def run_script(self, way, script, prelude="", **variables):
        code = PRELUDE + prelude + textwrap.dedent(script)
        return self.execute(way, sys.executable, "-c", code, way, **variables)

    def expect(self, script, output, reached=0, ways=WAYS, prelude="", **variables):
        """`reached` is how many calls come to fastgemm, wherever it is used."""
        for way in ways:
            with self.subTest(way):
                result = self.run_script(way, script, prelude, **variables)
                self.assertEqual(result.stdout.split(), output.split())
                self.assertEqual(result.stderr.count("kernel="), 0 if way == "alone" else reached)
