"""Runs the commands of the README and the manual as they are printed: docs_test.py BUILD [CASE]

Every line of a `sh` block must run to its end, unless a pattern below says otherwise. Files that
a command names, such as program.c, stand in for the reader's own, and long measurements get
smaller sizes.
"""

import csv
import importlib
import os
import re
import shutil
import signal
import subprocess
import sys
import tempfile
import unittest
from pathlib import Path

from preloading import SOURCE, count_calls, python_with, run_cases

BUILD = Path(sys.argv[1]).resolve()
PAGES = [SOURCE / "README.md", SOURCE / "CHANGELOG.md", *sorted((SOURCE / "docs").rglob("*.md"))]

LARGEST_SIZE = 96
# What makes a command take minutes, and what it becomes.
QUICKER = {
    r"(?<= )\d+x\d+x\d+": lambda shape: "x".join(map(smaller, shape[0].split("x"))),
    r"(mixed:\d+):\d+": r"\1:2",
    r"(random:\d+):\d+": r"\1:1",
    r"fastgemm bench [^#]*": r"\g<0> --rounds 1 --batch-us 1 ",
    r"pdgemm \d+ \d+": "pdgemm 256 64",
}
NOT_RUN = {
    r"^\./dev |^meson |^ninja ": "they build this project, as the test run itself has",
    r"^pip install ": "the test `the wheel` installs one",
    r"^srun ": "it needs a cluster",
    r"lib/tools/fit/": "it needs the results of a long measurement",
    r"pkg-config": "the test `pkg config` runs it against an installation",
}

SCRIPT = (
    "import numpy as np\na = np.ones((300, 300), np.float32)\nassert (a @ a.copy() == 300).all()\n"
)
NATIVE_PROGRAM = """
#include <stdio.h>
{include}
int main(void) {{
  void* stream = NULL;
  int m = 1, n = 1, k = 2;
  float a[] = {{1, 2}}, b[] = {{3, 4}}, c[] = {{0}};
  {body}
  return c[0] != 11;
}}
"""


def smaller(size):
    return str(min(int(size), LARGEST_SIZE))


def with_smaller_shapes(file):
    """The first shape of each group, and all that have data of their own."""
    lines = [line for line in file.read_text().splitlines() if not line.startswith("#")]
    rows = csv.DictReader(lines)
    kept = {}
    for cells in rows:
        cells |= {name: smaller(cells[name]) for name in ("m", "n", "k", "batch") if name in cells}
        kept.setdefault((cells["group"], cells.get("fastgemm_data")), cells.values())
    return [rows.fieldnames, *kept.values()]


def blocks(language):
    for page in PAGES:
        yield from re.findall(rf"^```{language}\n(.*?)^```", page.read_text(), re.M | re.S)


def commands():
    for block in blocks("sh"):
        lines = block.replace("\\\n", " ").splitlines()
        yield from (line for line in lines if line.strip() and not line.startswith("#"))


class Docs(unittest.TestCase):
    def setUp(self):
        scratch = tempfile.TemporaryDirectory()
        self.addCleanup(scratch.cleanup)
        self.folder = Path(scratch.name)
        for name in ("docs", "include"):
            (self.folder / name).symlink_to(SOURCE / name)
        (self.folder / "lib/tools/shapes").mkdir(parents=True)
        for file in SOURCE.glob("lib/tools/shapes/*.csv"):
            with open(self.folder / file.relative_to(SOURCE), "w", newline="") as copy:
                csv.writer(copy).writerows(with_smaller_shapes(file))
        (self.folder / "build").symlink_to(BUILD)
        for name in ("script.py", "train.py"):
            (self.folder / name).write_text(SCRIPT)
        (self.folder / "shapes.csv").write_text("m,n,k\n64,64,64\n")
        example = (SOURCE / "docs/examples/multiply.c").read_text().splitlines()
        plain_cblas = [line for line in example if "fastgemm_last" not in line]
        (self.folder / "program.c").write_text("\n".join(plain_cblas))
        kept = {name: value for name, value in os.environ.items() if "FASTGEMM" not in name}
        self.environment = kept | {
            "PATH": f"{BUILD}:{python_with('numpy').parent}:{os.environ['PATH']}",
            "FASTGEMM_LOG": "1",
            "OMPI_ALLOW_RUN_AS_ROOT": "1",
            "OMPI_ALLOW_RUN_AS_ROOT_CONFIRM": "1",
            "OMPI_MCA_rmaps_base_oversubscribe": "1",
        }

    def run_command(self, command, seconds):
        """Returns its status, which is None if it was still running, and its output."""
        with subprocess.Popen(
            ["bash", "-c", command],
            cwd=self.folder,
            env=self.environment,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            text=True,
            start_new_session=True,
        ) as process:
            try:
                output = process.communicate(timeout=seconds)[0]
            except subprocess.TimeoutExpired:
                os.killpg(process.pid, signal.SIGTERM)
                return None, process.communicate()[0]
            return process.returncode, output

    def expect_to_reach_fastgemm(self, command):
        status, output = self.run_command(command, 120)
        self.assertEqual(status, 0, output)
        self.assertTrue(count_calls(output), f"no call reached fastgemm: {output}")

    def check(self, command):
        for pattern, replacement in QUICKER.items():
            command = re.sub(pattern, replacement, command)
        if re.search(r"fastgemm (run|compare) |-lfastgemm", command):
            return self.expect_to_reach_fastgemm(command)
        status, output = self.run_command(command, 120)
        # The benchmark says this only after it has accepted all its arguments.
        lacks_gpu = status == 2 and re.search("needs a GPU, but no GPU is usable", output)
        self.assertTrue(status == 0 or lacks_gpu, f"status {status}: {output}")

    def test_a_command_that_fails_late_is_noticed(self):
        for command in ("fastgemm bench 4096x4096x4096; sleep 1.5; false", "echo no GPU; false"):
            self.assertRaises(AssertionError, self.check, command)

    def test_commands(self):
        if not shutil.which("mpirun"):
            self.skipTest("mpirun is not installed")
        plain_program = "cc program.c -Iinclude -lopenblas -o program"
        self.assertEqual(self.run_command(plain_program, 60), (0, ""))
        chosen = [each for each in commands() if not re.search("|".join(NOT_RUN), each)]
        self.assertGreater(len(chosen), 15)
        for command in chosen:
            with self.subTest(command):
                self.check(command)

    def test_c(self):
        header = "#include <fastgemm/fastgemm.h>\n"
        (link,) = [command for command in commands() if "-Lbuild" in command]
        snippets = list(blocks("c"))
        self.assertGreater(len(snippets), 1)
        for snippet in snippets:
            source = NATIVE_PROGRAM.format(include=header, body=snippet.replace(header, ""))
            (self.folder / "program.c").write_text(source)
            self.expect_to_reach_fastgemm(link)

    def test_python(self):
        shutil.copytree(SOURCE / "compat/python/fastgemm", self.folder / "site/fastgemm")
        (self.folder / "site/lib").symlink_to(BUILD)
        examples = list(blocks("python"))
        self.assertGreater(len(examples), 2)
        for example in examples:
            (self.folder / "site/example.py").write_text(example)
            status, output = self.run_command("python site/example.py", 60)
            self.assertEqual(status, 0, example + output)

    def test_the_manual_is_short(self):
        manual = [page for page in PAGES if page.parent.name != "internals"]
        self.assertLess(sum(len(page.read_text().split()) for page in manual), 8000)

    def test_each_measured_part_has_one_table(self):
        text = "".join(page.read_text() for page in PAGES)
        sys.path.append(str(SOURCE / "lib/tools/measure"))
        parts = importlib.import_module("figures").PARTS
        self.assertCountEqual(re.findall(r"<!-- figures: (\w+) -->\n\|", text), parts)

    def test_a_measurement_replaces_its_own_table(self):
        sys.path.append(str(SOURCE / "lib/tools/measure"))
        (self.folder / "real_data.csv").write_text("group,ratio\nwide,1\nwide,4\n")
        (self.folder / "real_data.gpu").write_text("A GPU\n")
        page = self.folder / "pages/page.md"
        page.parent.mkdir()
        place = "<!-- figures: {} -->\n{}\n<!-- end -->\n".format
        page.write_text(place("real_data", "old") + place("jax", "old"))
        importlib.import_module("pages").write_tables(self.folder, page.parent)
        table = "|  | wide |\n|---|---|\n| mean | 2.00 |\n| worst | 1.00 |\n\n*A GPU*"
        self.assertEqual(page.read_text(), place("real_data", table) + place("jax", "old"))

    def test_links(self):
        def anchors(page):
            titles = re.findall(r"^#+ (.*)", page.read_text(), re.M)
            return {re.sub(r"[^\w -]", "", title).lower().replace(" ", "-") for title in titles}

        links = [
            (page, link)
            for page in PAGES
            for link in re.findall(r"]\(([^):]+)\)", page.read_text())
        ]
        self.assertGreater(len(links), 50)
        for page, link in links:
            path, _, anchor = link.partition("#")
            target = page.parent / path if path else page
            with self.subTest(f"{page.name}: {link}"):
                self.assertTrue(target.exists())
                self.assertTrue(not anchor or anchor in anchors(target))


if __name__ == "__main__":
    run_cases(*sys.argv[2:])
