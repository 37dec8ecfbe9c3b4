"""Callers that look cuBLAS up are reached, and no other lookup changes."""

import re
import sys

from plugins import WAYS, Case
from preloading import run_cases

REACHING = [way for way in WAYS if way != "preload"]  # which has no cuBLAS names

# A GEMM returns MAJOR, and the sum of its sizes times 100.
CUBLAS = """
int cublasGetProperty(int property, int* value) { *value = MAJOR; return 0; }
int cublasCreate_v2(void) { return MAJOR; }
int cublasDestroy_v2(void* handle) { return MAJOR; }
int cublasGetStream_v2(void* handle, void** stream) { return 1; }
int cublasSgemv_v2(void* handle, int side) { return side; }
int cublasSgemm_v2(void* handle, int ta, int tb, int m, int n, int k, void* alpha, void* a, int lda,
                   void* b, int ldb, void* beta, void* c, int ldc) {
  return MAJOR + 100 * (m + n + k + lda + ldb + ldc);
}
"""
GEMM = "def gemm(f): return f(None, 0, 0, 1, 2, 3, None, None, 4, None, 5, None, None, 6)\n"


class WithCublas(Case):
    def setUp(self):
        super().setUp()
        for major in (12, 13):
            flags = [f"-DMAJOR={major}", f"-Wl,-soname,libcublas{major}.so,--default-symver"]
            self.library(f"cublas{major}", CUBLAS, *flags)

    def expect(self, script, output, reached=0, ways=REACHING, **variables):
        super().expect("if True:\n" + script, output, reached, ways, GEMM, **variables)


class Reach(WithCublas):
    def test_each_call_goes_to_the_library_that_was_opened(self):
        script = """
            old, new = load("cublas12"), load("cublas13", RTLD_GLOBAL)
            loaded()
            print(*(gemm(each["cublasSgemm_v2"]) for each in (old, new, old)))
            print(old.cublasDestroy_v2(None), new.cublasDestroy_v2(None))
        """
        self.expect(script, "2112 2113 2112 12 13", reached=3)

    def test_a_plugin_that_no_import_hook_sees(self):
        plugin = """
            #include <dlfcn.h>
            void* find(void) { return dlsym(dlopen("libcublas12.so", 1), "cublasSgemm_v2"); }
        """
        self.library("plugin", plugin, "-fno-optimize-sibling-calls")
        for load in ("load", "load_lazily"):
            script = f"""
                loaded()
                find = {load}("plugin").find
                find.restype = CFUNCTYPE(c_int)
                print(gemm(find()))
            """
            self.expect(script, "2112", reached=1)

    def test_a_tail_call_goes_to_the_version_that_its_library_links(self):
        source = "int cublasDestroy_v2(void*); int end(void* h) { return cublasDestroy_v2(h); }"
        for major in (12, 13):
            self.library(f"plugin{major}", source, f"-lcublas{major}")
        script = """
            plugins = load("plugin12"), load("plugin13")
            loaded()
            print(*(each.end(None) for each in plugins))
        """
        self.expect(script, "12 13")

    def test_what_xla_has_looked_up_before_enable(self):
        self.library(
            "lt",
            "int cublasLtGetProperty(void) { return 1; } int cublasLtMatmul(void) { return 7; }",
        )
        plugin = """
            #include <dlfcn.h>
            static int (*table[1])();
            void GetPjrtApi(void) { table[0] = dlsym(dlopen("liblt.so", 1), "cublasLtMatmul"); }
            int multiply(void) {
              return table[0](0L, 0L, 0L, 0L, 0L, 0L, 0L, 0L, 0L, 0L, 0L, 0L, 0L, 0L, 0L, 0L);
            }
        """
        self.library("xla", plugin, "-fno-optimize-sibling-calls")
        script = ' xla = load("xla"); xla.GetPjrtApi(); loaded(); print(xla.multiply())'
        self.expect(script, "7", reached=1)

    def test_only_xla_is_asked_for_its_workspace(self):
        cublas = """
            int cublasLtGetProperty(void) { return 1; }
            int cublasLtMatmulPreferenceGetAttribute(long allowed, int which, long* value) {
              if (which == 1) *value = allowed;
              return 0;
            }
            int cublasLtMatmulAlgoGetHeuristic(long a, long b, long c, long d, long e, long f,
                                               long p, int wanted, long* results, int* count) {
              *count = 1;
              return 0;
            }
        """
        caller = """
            #include <dlfcn.h>
            void NAME(void) {}
            int asked(int allowed) {
              int (*choose)() = dlsym(dlopen("liblt.so", 1), "cublasLtMatmulAlgoGetHeuristic");
              int count;
              long result[12] = {0};
              choose(0L, 0L, 0L, 0L, 0L, 0L, (long)allowed, 1, result, &count);
              return result[8] >> 20;
            }
        """
        self.library("lt", cublas)
        self.library("xla", caller, "-DNAME=GetPjrtApi")
        self.library("other", caller)
        script = """
            xla, other = load("xla"), load("other")
            loaded()
            print(*(each.asked(mib << 20) for each in (xla, other) for mib in (4, 64)))
        """
        self.expect(script, "4 32 0 0", ways=[way for way in REACHING if way != "alone"])

    def test_disable_holds_for_an_address_that_was_handed_out(self):
        script = """
            import fastgemm
            fastgemm.enable(log=False)
            function = load("cublas12").cublasSgemm_v2
            with fastgemm.disable():
                print(gemm(function), "cublasSgemm" in fastgemm.summary())
            print(gemm(function), "cublasSgemm" in fastgemm.summary())
        """
        self.expect(script, "2112 False 2112 True", ways=["alone", "run"], FASTGEMM_LOG="0")

    def test_a_tracer_that_looks_cublas_up(self):
        tracer = """
            #include <dlfcn.h>
            int cublasSgemm_v2(long h, long ta, long tb, long m, long n, long k, long alpha, long a,
                               long lda, long b, long ldb, long beta, long c, long ldc) {
              int (*real)() = dlsym(dlopen("libcublas12.so", RTLD_LAZY), "cublasSgemm_v2");
              return -real(h, ta, tb, m, n, k, alpha, a, lda, b, ldb, beta, c, ldc);
            }
        """
        self.library("tracer", tracer)
        script = """
            cublas = load("cublas12", RTLD_GLOBAL)
            print(gemm(CDLL(None).cublasSgemm_v2), gemm(cublas.cublasSgemm_v2))
        """
        preload = str(self.folder / "libtracer.so")
        self.expect(script, "-2112 2112", reached=2, ways=["alone", "run"], LD_PRELOAD=preload)


# Prints what each kind of lookup finds, as the name of its file, and what dlerror then says.
PROBE = r"""
#include <dlfcn.h>
#include <errno.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

int layered(void) { return 0; }

static void show(void* handle, const char* name) {
  dlopen("absent.so", RTLD_LAZY);
  errno = 77;
  void* const found = dlsym(handle, name);
  const int error = errno;
  const char* const why = dlerror();
  Dl_info owner = {0};
  if (found) dladdr(found, &owner);
  const int is_ours = found && !strcmp(name, "cublasSgemm_v2") && strstr(owner.dli_fname, "cublas");
  printf("%s: %s, %d, %s, ", name, is_ours ? "a GEMM" : found ? owner.dli_fname : "none", error,
         why ? why : "no error");
  printf("%d\n", found == dlsym(handle, name));
}

static void* look_up_often(void* handle) {
  void* const first = dlsym(handle, "cublasCreate_v2");
  for (int i = 0; i < 300; ++i) {
    int (*destroy)(void*) = dlsym(handle, "cublasDestroy_v2");
    if (destroy(0) != 12 || dlsym(handle, "cublasCreate_v2") != first) abort();
    static pthread_mutex_t mutex; /* ThreadSanitizer does not see the loader's own */
    pthread_mutex_lock(&mutex);
    dlclose(dlopen("./libcublas13.so", RTLD_NOW));
    pthread_mutex_unlock(&mutex);
  }
  return 0;
}

void probe(void) {
  void* const cublas = dlopen("./libcublas12.so", RTLD_LAZY);
  void* const others = dlopen("./libnext.so", RTLD_LAZY);
  void* const handles[] = {RTLD_NEXT, RTLD_DEFAULT, dlopen(0, RTLD_LAZY), cublas, others};
  const char* const names[] = {"layered", "malloc", "only_in_next", "absent", "", "cublas",
                               "cublasCreate_v2"};
  for (int i = 0; i < 5; ++i) {
    for (int j = 0; j < 7; ++j) show(handles[i], names[j]);
  }
  show(cublas, "cublasSgemm_v2");
  show(cublas, "cublasGemmEx");
  show(others, "cublasHgemm");
  pthread_t threads[4];
  for (int i = 0; i < 4; ++i) pthread_create(&threads[i], 0, look_up_often, cublas);
  for (int i = 0; i < 4; ++i) pthread_join(threads[i], 0);
  fflush(stdout);
}
"""

# It asks for the next malloc at its first call, and fails if it is called again meanwhile.
MALLOC = """
#include <dlfcn.h>
#include <stdlib.h>
void* malloc(size_t bytes) {
  static void* (*next)(size_t);
  static int is_asking;
  if (!next) {
    if (is_asking++) abort();
    next = dlsym(RTLD_NEXT, "malloc");
  }
  return next(bytes);
}
"""

# Its own stand-in for dlsym. With TAIL it leaves RTLD_NEXT its meaning.
WRAPPER = """
#include <dlfcn.h>
#include <string.h>
static void found_by_the_wrapper(void) {}
void* dlsym(void* handle, const char* name) {
  if (!strcmp(name, "absent")) return found_by_the_wrapper;
  void* (*real)(void*, const char*) = dlvsym(RTLD_NEXT, "dlsym", "GLIBC_2.2.5");
#ifdef TAIL
  return real(handle, name);
#else
  void* volatile found = real(handle, name);
  return found;
#endif
}
"""


class Harmless(WithCublas):
    def setUp(self):
        super().setUp()
        others = "int layered, only_in_next; int cublasHgemm(void) { return 5; }"
        self.library("next", others)
        self.library("probe", PROBE, "-lnext")

    def same_in_a_plugin(self, **variables):
        script = 'probe = load("probe"); loaded(); probe.probe()'
        alone, *others = (self.run_script(way, script, **variables).stdout for way in WAYS)
        self.assertIn("only_in_next: " + str(self.folder / "libnext.so"), alone)
        self.assertEqual(others, [alone] * len(others))

    def same_in_a_program(self, *flags, **variables):
        self.compile("program", "void probe(); int main(void) { probe(); }", "-lprobe", *flags)
        alone, under = (self.execute(way, "./program", **variables).stdout for way in WAYS[:2])
        self.assertIn("cublasSgemm_v2: a GEMM, 77, no error, 1", alone)
        self.assertEqual(under, alone)

    def test_by_itself(self):
        self.same_in_a_plugin()
        self.same_in_a_program()
        self.same_in_a_program(FASTGEMM_SUMMARY="1")

    def test_beside_a_malloc_replacement(self):
        self.library("malloc", MALLOC)
        for preload in (self.folder / "libmalloc.so", "libjemalloc.so.2"):
            self.same_in_a_plugin(LD_PRELOAD=str(preload))
            self.same_in_a_program(LD_PRELOAD=str(preload))

    def test_beside_a_sanitizer(self):
        for sanitizer in ("address", "thread", "leak", "undefined"):
            with self.subTest(sanitizer):
                self.same_in_a_program(f"-fsanitize={sanitizer}")
        self.same_in_a_program("-fsanitize=address", "-static-libasan", FASTGEMM_SUMMARY="1")
        self.same_in_a_plugin(LD_PRELOAD="libasan.so.8", ASAN_OPTIONS="detect_leaks=0")

    def test_beside_another_stand_in_for_dlsym(self):
        for flags in (["-DTAIL"], []):
            self.library("wrapper", WRAPPER, *flags)
            wrapper = str(self.folder / "libwrapper.so")
            self.same_in_a_program(LD_PRELOAD=wrapper)
            # And ahead of fastgemm.
            script = f'LD_PRELOAD="{wrapper} $LD_PRELOAD" exec ./program'
            outputs = [self.execute(way, "sh", "-c", script).stdout for way in WAYS[:2]]
            self.assertIn("absent: " + wrapper, outputs[0])
            self.assertEqual(*outputs)
        self.library("wrapper", WRAPPER, "-DTAIL")
        self.same_in_a_plugin(LD_PRELOAD=wrapper)


class Summary(WithCublas):
    def summaries(self, script):
        """Of the command, and of enable(), with single spaces."""
        script = "if True:\n" + script
        by_command = self.run_script("summary", script, GEMM, FASTGEMM_LOG="0").stderr
        script += "\nprint(__import__('fastgemm').summary())"
        script = "__import__('fastgemm').enable(summary=True)\n" + script
        by_python = self.run_script("alone", script, GEMM, FASTGEMM_LOG="0").stdout
        return [re.sub(r"\s+", " ", text) for text in (by_command, by_python)]

    def test_a_solver_is_named_and_timed(self):
        script = """
            import numpy as np
            a = np.eye(500) + 1
            for _ in range(3):
                assert np.allclose(a @ np.linalg.solve(a, a[0]), a[0])
            __import__("scipy.linalg").linalg.cholesky(a)
            np.ones((200, 100), "F") @ np.ones((100, 50), "F")
        """
        for text in self.summaries(script):
            self.assertRegex(text, r"f64 scipy_dgesv_64_ CPU: a routine of LAPACK 3 - \d+\.\d+ ")
            self.assertRegex(text, r"f64 scipy_cblas_dgemv64_ CPU: not a routine of fastgemm's 3 ")
            self.assertRegex(text, r"c32 scipy_cblas_cgemm64_ CPU: too small 1 0.008 ")
            self.assertRegex(text, r"f64 scipy_dpotrf_ CPU: a routine of LAPACK 1 ")
            self.assertRegex(text, r"- \d+% went to LAPACK routines, such as the solvers")

    def test_unasked_it_leaves_the_cpus_other_routines_alone(self):
        script = """
            import fastgemm, numpy as np
            np.linalg.solve(np.eye(3), np.ones(3))
            print(fastgemm.summary())
        """
        self.assertIn("no call was intercepted", self.run_script("enable first", script).stdout)

    def test_cublas_calls_have_their_arithmetic_and_whole_reason(self):
        source = "int cublasSgemv_v2(); int solve(int side) { return cublasSgemv_v2(0L, side); }"
        self.library("plugin", source, "-lcublas13")
        script = """
            multiply, n = load("cublas13").cublasGemmEx, None
            assert load_lazily("plugin").solve(5) == 5
            multiply(n, 0, 0, 1000, 2000, 3000, n, n, 3, 1, n, 3, 1, n, n, 10, 1, 72, -1)
        """
        self.library("cublas13", CUBLAS + "void cublasGemmEx(void) {}", "-DMAJOR=13")
        for text in self.summaries(script):
            self.assertIn("cuBLAS: other types, or pedantic or emulated math 1 12.000 - ", text)
            self.assertIn("f32 cublasSgemv_v2 cuBLAS: not a routine of fastgemm's 1 - - ", text)
            self.assertIn("50% went to products in a type that fastgemm lacks", text)

    def test_many_small_products_are_counted_from_a_sample(self):
        self.library("cublas13", CUBLAS + "void cublasGemmEx(void) {}", "-DMAJOR=13")
        script = """
            multiply, n = load("cublas13").cublasGemmEx, None
            for _ in range(10_000):
                for kind in 0, 3:
                    multiply(n, 0, 0, 100, 100, 100, n, n, kind, 1, n, kind, 1, n, n, 0, 1, 68, -1)
        """
        for text in self.summaries(script):
            rows = re.findall(r"cublasGemmEx cuBLAS: \D+ (\d+) ([\d.]+) ", text)
            self.assertEqual(len(rows), 2, text)
            self.assertAlmostEqual(sum(int(calls) for calls, _ in rows), 20_000, delta=64)
            for calls, gigaflops in rows:
                self.assertAlmostEqual(int(calls), 10_000, delta=1000)
                self.assertAlmostEqual(float(gigaflops), 0.002 * int(calls), places=2)


if __name__ == "__main__":
    run_cases(*sys.argv[1:])
