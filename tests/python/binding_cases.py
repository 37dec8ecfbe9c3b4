"""A name goes where the loader would have sent it, preloaded and under enable()."""

import os
import subprocess
import sys

from plugins import WAYS, Case
from preloading import run_cases

# For single elements, with integers of type INT.
BLAS = """
static int calls;
int dgemm_calls(void) { return calls; }
void saxpy_(void) {}
INT isamax_(const INT* n) { return *n > 0 ? 2 : 0; }
#define GEMM(name, T) \\
  void name(char* ta, char* tb, INT* m, INT* n, INT* k, T* alpha, T* a, INT* lda, T* b, INT* ldb, \\
            T* beta, T* c, INT* ldc) { \\
    for (INT i = 0; i < *m * *n; ++i) c[i] = a[i % *m] * b[i / *m]; \\
    calls += sizeof(T) == sizeof(double); \\
  }
GEMM(sgemm_, float)
GEMM(dgemm_, double)
"""

# A reader of the wrong width sees a negative size.
CALLER = """
void dgemm_();
int square(void) {
  int one[] = {1, -1};
  double a = 3, alpha = 1, beta = 0, c = 0;
  dgemm_("N", "N", one, one, one, &alpha, &a, one, &a, one, &beta, &c, one);
  return c;
}
"""


class OwnNames(Case):
    NAMES = [
        "sgemm",
        "DGEMM",
        "ssyrk",
        "sgemm_64",
        "ZGEMM_64",
        "sgemm_",
        "cblas_sgemm",
        "cblas_sgemm_64",
    ]

    def tail_calls(self, operator):
        return "".join(
            f"int {name}(int a, int b) {{ return a {operator} b; }}"
            f"int call_{name}(int a, int b) {{ return {name}(a, b); }}"
            for name in self.NAMES
        )

    def test_two_plugins_tail_call_their_own_functions(self):
        self.library("adds", self.tail_calls("+"))
        self.library("multiplies", self.tail_calls("*"), "-Wl,-z,now,--hash-style=sysv", "-fno-plt")
        for load in ("load", "load_lazily"):
            script = f"""
                plugins = {load}("adds"), {load}("multiplies")
                loaded()
                print(*(each["call_" + name](3, 4) for name in {self.NAMES} for each in plugins))
            """
            self.expect(script, "7 12 " * len(self.NAMES))

    def test_one_in_another_library_and_one_in_a_constructor(self):
        self.library("own", "int sgemm_64(int a, int b) { return a - b; }")
        user = """
            int sgemm_64(int, int), early;
            __attribute__((constructor)) static void start(void) { early = sgemm_64(9, 1); }
            int call(int a, int b) { return sgemm_64(a, b); }
        """
        self.library("user", user)  # which relies on the plugin's other libraries
        self.library("plugin", "", "-luser", "-lown")
        script = 'p = load("plugin"); loaded(); print(p.call(5, 2), c_int.in_dll(p, "early").value)'
        self.expect(script, "3 8")
        main = "extern int early; int main(void) { return call(5, 2) != 3 || early != 8; }"
        self.compile("program", "int call(int, int);" + main, "-luser", "-lown")
        self.execute("run", "./program")

    def test_variables(self):
        source = """
            int dgemm[4], cblas_sgemm, cublasGemmEx, *third = &dgemm[2];
            __attribute__((constructor)) static void start(void) { cblas_sgemm = cublasGemmEx = 2; }
            int use(void) { *third = 5; return dgemm[2] + cblas_sgemm + cublasGemmEx; }
        """
        self.library("variables", source)
        self.expect('p = load("variables"); loaded(); print(p.use())', "9")

    def test_a_variable_that_no_longer_points_at_blas(self):
        source = """
            int cblas_dgemm();
            int (*first)() = cblas_dgemm, (*second)() = cblas_dgemm;
            static void* other(void) { return dlsym(dlopen("libopenblas.so.0", 1), "cblas_sgemm"); }
            static int own(void) { return 42; }
            void change(void) { first = own, second = other(); }
            int check(void) { return first == own && second == other(); }
        """
        self.library("pointers", "#include <dlfcn.h>\n" + source, "-lopenblas")
        script = """
            import fastgemm
            p = load("pointers"); p.change(); loaded()
            print(p.check()); fastgemm.disable(); print(p.check())
        """
        self.expect(script, "1 1")


class Scopes(Case):
    def setUp(self):
        super().setUp()
        self.library("blas32", BLAS, "-DINT=int")
        self.library("blas64", BLAS, "-DINT=long")

    def test_a_blas_that_comes_later_does_not_take_over(self):
        self.library("plugin", CALLER, "-lblas32")
        script = """
            plugin, later = load("plugin"), load("blas64", RTLD_GLOBAL)
            loaded()
            print(plugin.square(), load("blas32").dgemm_calls(), later.dgemm_calls())
        """
        self.expect(script, "9 1 0", reached=1)

    def test_nor_does_one_that_joins_the_global_scope_later(self):
        self.library("plugin", CALLER + "void saxpy_(); void more(void) { saxpy_(); }", "-lblas32")
        script = """
            load("blas64")
            plugin, later = load("plugin"), load("blas64", RTLD_GLOBAL)
            loaded()
            print(plugin.square(), later.dgemm_calls())
        """
        self.expect(script, "9 0", reached=1)

    def test_nor_after_a_tail_call(self):
        arguments = ", ".join("abcdefghijklm")
        parameters = ", ".join(f"void* {name}" for name in "abcdefghijklm")
        source = f"void dgemm_(); void wrapped({parameters}) {{ dgemm_({arguments}); }}"
        self.library("wrapper", source, "-lblas32")
        self.library("user", CALLER.replace("dgemm_(", "(*wrapped)("))
        script = """
            wrapper, user, later = load("wrapper"), load("user"), load("blas64", RTLD_GLOBAL)
            c_void_p.in_dll(user, "wrapped").value = cast(wrapper.wrapped, c_void_p).value
            loaded()
            print(user.square(), later.dgemm_calls())
        """
        self.expect(script, "9 0", reached=1)

    def test_one_that_was_global_already_does(self):
        self.library("other", BLAS, "-DINT=int")
        self.library("plugin", CALLER, "-lblas32")
        script = """
            first, plugin = load("other", RTLD_GLOBAL), load("plugin")
            loaded()
            print(plugin.square(), first.dgemm_calls())
        """
        self.expect(script, "9 1", reached=1)

    def test_the_plugins_blas_comes_before_that_of_a_library_that_it_needs(self):
        self.library("inner", CALLER, "-lblas64")
        self.library("plugin", "", "-linner", "-lblas32")
        script = 'p = load("plugin"); loaded(); print(p.square(), load("blas32").dgemm_calls())'
        self.expect(script, "9 1", reached=1)

    def test_a_plugin_is_unloaded_and_its_new_build_runs(self):
        own = "int sgemm(void) { return VERSION; } int version(void) { return sgemm(); }"
        for version in "12":
            self.library(f"build{version}", CALLER + own, f"-DVERSION={version}", "-lblas32")
        script = """
            import shutil
            for build in "121":
                shutil.copy(f"libbuild{build}.so", "new.so")
                os.replace("new.so", "libplugin.so")
                plugin = load("plugin")
                loaded()
                print(plugin.version(), plugin.square())
                _ctypes.dlclose(plugin._handle)
                print("libplugin" in open("/proc/self/maps").read())
            __import__("fastgemm").disable()
        """
        self.expect(script, "1 9 False 2 9 False 1 9 False", reached=3)

    def test_debians_scipy_beside_a_later_64_bit_openblas(self):
        script = """if True:
            import ctypes, scipy.linalg.blas as blas, scipy.linalg as linalg, numpy as np
            ctypes.CDLL("libopenblas64.so.0", ctypes.RTLD_GLOBAL)
            a = np.triu(np.ones((200, 200)))
            print(blas.dgemm(1, a, a)[0, -1], round(linalg.expm(a / 200)[0, 0], 3))
        """
        program = ["/usr/bin/python3", "-c", script]
        if not os.path.exists(program[0]) or subprocess.call(program, stderr=subprocess.DEVNULL):
            self.skipTest("Debian's SciPy or libopenblas64 is missing")
        result = self.execute("run", *program)
        self.assertEqual(result.stdout, "200.0 1.005\n")
        self.assertIn("fastgemm: dgemm_", result.stderr)


class Sanitizers(Case):
    def test_a_program_with_one_runs(self):
        self.library("blas32", BLAS, "-DINT=int")
        main = "int main(void) { return square() != 9; }"
        defaults = 'const char* __asan_default_options(void) { return "detect_leaks=0"; }'
        for sanitizer in ("address", "undefined", "leak"):
            self.compile("empty", "int main(void) {}", f"-fsanitize={sanitizer}")
            self.compile("program", CALLER + main, f"-fsanitize={sanitizer}", "-lblas32")
            for way in WAYS[1:3]:
                self.execute(way, "env", "ASAN_OPTIONS=verbosity=0", "./empty")
                self.assertIn("kernel=host", self.execute(way, "./program").stderr)
        self.compile("program", defaults + "int main(void) {}", "-fsanitize=address")
        self.execute("run", "./program")

    def test_and_still_finds_faults(self):
        source = "int main(void) { char* volatile p = __builtin_malloc(1); return p[1]; }"
        self.compile("program", source, "-fsanitize=address")
        result = self.execute("run", "./program", ASAN_OPTIONS="exitcode=0")
        self.assertIn("heap-buffer-overflow", result.stderr)


if __name__ == "__main__":
    run_cases(*sys.argv[1:])
