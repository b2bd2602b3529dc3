"""Crashes in programs, or on libraries, that we did not write, each with its right answer."""

import os
import re
import shutil
import tempfile
import time
from dataclasses import dataclass
from pathlib import Path
from typing import Callable, Optional

from tests.field.workshop import SOURCES, Crashed, Workshop, installed, like_a_watchdog, peer
from tests.support import run

PYTHONS = ["3.9", "3.10", "3.11", "3.12", "3.13", "3.14"]
SANITIZER_OPTIONS = "abort_on_error=1:disable_coredump=0:unmap_shadow_on_exit=1:halt_on_error=1:print_stacktrace=1"
# Each sanitizer reads both, so neither may be inherited from scripts/sanitize.
SANITIZER_ENV = {"ASAN_OPTIONS": SANITIZER_OPTIONS, "UBSAN_OPTIONS": SANITIZER_OPTIONS}


@dataclass
class Case:
    group: str
    name: str
    crash: Callable[[Workshop], Crashed]
    mechanism: str
    site: Optional[str]
    # A part of the message, if the core holds one.
    message: Optional[str] = None

    def __str__(self):
        return f"{self.group}:{self.name}"


def modes(group, program, rows, **options):
    """Each row is a mode, its mechanism, its message, and its site if that is not the mode's own function."""
    return [Case(group, mode, lambda shop, mode=mode: shop.crash(*program(shop), mode, **options), mechanism,
                 site[0] if site else mode, message) for mode, mechanism, message, *site in rows]


def from_peer(name, libraries):
    return f"-isystem {peer(name)}/include -L{peer(name)}/lib -Wl,-rpath,{peer(name)}/lib {libraries}"


def standard_libraries():
    def libcxx(shop):
        root = peer("libc++") / "usr/lib"
        return [shop.compile("standard_library.cpp",
                             f"-nostdinc++ -isystem {root}/llvm-19/include/c++/v1 -stdlib=libc++ "
                             f"-L{root}/llvm-19/lib -Wl,--disable-new-dtags,-rpath,{root}/llvm-19/lib "
                             "-D_LIBCPP_HARDENING_MODE=_LIBCPP_HARDENING_MODE_DEBUG", "clang++-19")]

    exceptions = [
        ("grow_table", "out-of-memory", "std::bad_alloc"),
        ("find_account", "uncaught-exception", "std::out_of_range: map::at"),
        ("read_settings", "uncaught-exception", "no setting named listen.port"),
        ("pass_on_error", "uncaught-exception", "the journal is closed"),
        ("query_in_coroutine", "uncaught-exception", "the query timed out", "answer_query"),
    ]
    checked = "-D_GLIBCXX_ASSERTIONS -D_FORTIFY_SOURCE=2"
    yield from modes("libstdc++", lambda shop: [shop.compile("standard_library.cpp", checked)], [
        *exceptions,
        ("settings_in_thread", "uncaught-exception", "no setting named listen.port", "read_settings"),
        ("read_column", "assertion", "__n < this->size()"),
        ("use_default_port", "assertion", "_M_is_engaged()"),
        ("format_label", "buffer-overflow", "buffer overflow detected"),
        ("select_socket", "buffer-overflow", "***"),
    ])
    yield from modes("libc++", libcxx, [
        *exceptions,
        ("read_column", "assertion", "vector[] index out of bounds"),
        ("use_default_port", "assertion", "optional operator* called on a disengaged value"),
    ])
    for compiler in ("g++", "clang++-19"):
        yield from modes(f"asan-{compiler}", lambda shop, compiler=compiler: [
            shop.compile("standard_library.cpp", "-fsanitize=address", compiler)
        ], [
            ("fill_counts", "buffer-overflow", "heap-buffer-overflow"),
            ("fill_local", "buffer-overflow", "stack-buffer-overflow"),
            ("read_released", "use-after-free", "heap-use-after-free"),
            ("release_again", "heap-corruption", "double-free"),
        ], env=SANITIZER_ENV)
        yield from modes(f"ubsan-{compiler}", lambda shop, compiler=compiler: [
            shop.compile("standard_library.cpp", "-fsanitize=undefined -fno-sanitize-recover=all", compiler)
        ], [("sum_sizes", "assertion", "overflow"), ("shift_mask", "assertion", "shift")],
            env=SANITIZER_ENV)


def check_libraries():
    glog = [
        ("commit_batch", "assertion", "(3 vs. 8) the batch is incomplete"),
        ("open_journal", "assertion", "no journal for shard 12"),
        ("mount_volume", "assertion", "volume 5 has no superblock"),
        ("attach_cache", "assertion", "Must be non NULL"),
        ("read_header", "null-dereference", None),
    ]
    yield from modes("glog", lambda shop: [shop.compile("glog_checks.cpp", "-lglog")], glog)
    yield from modes("new-glog", lambda shop: [
        shop.compile("glog_checks.cpp", from_peer("libraries", "-DGLOG_USE_GLOG_EXPORT -lglog"))
    ], glog[:3])

    def abseil(shop, name=None):
        packages = ["absl_statusor", "absl_failure_signal_handler", "absl_symbolize"]
        if not name:
            # Debian 12's Abseil is older than its logging library.
            packages += re.findall(r"(?m)^absl_(?:check|log)(?= )", run("pkg-config", "--list-all"))
            return [shop.compile("abseil_checks.cpp", "-fno-exceptions " + run("pkg-config", "--libs", *packages))]
        libraries = run("pkg-config", "--libs-only-l", *packages, "absl_check", "absl_log",
                        env={**os.environ, "PKG_CONFIG_PATH": f"{peer(name)}/lib/pkgconfig"})
        return [shop.compile("abseil_checks.cpp", "-fno-exceptions " + from_peer(name, libraries))]

    raw = [("spend_budget", "assertion", "the budget is spent"), ("load_profile", "assertion", "no profile 31")]
    yield from modes("abseil", abseil, [*raw, ("close_account", "assertion", "the account is in debt")])
    yield from modes("new-abseil", lambda shop: abseil(shop, "libraries"), [
        raw[0],
        ("pick_replica", "assertion", "(6 vs. 3) too few replicas"),
        ("stop_writer", "assertion", "the writer lost lease 88"),
    ])
    yield from modes("folly", lambda shop: [
        shop.compile("folly_checks.cpp", from_peer("libraries", "-DGLOG_USE_GLOG_EXPORT -lfolly -lglog -lfmt"))
    ], [
        ("reserve_slot", "assertion", "slots > 0"),
        ("route_packet", "assertion", "no route to rack 17"),
        ("drop_link", "assertion", "link 2 is down"),
    ])
    yield from modes("glib-sqlite", lambda shop: [
        shop.compile("c_libraries.c", run("pkg-config", "--cflags", "--libs", "glib-2.0", "sqlite3"))
    ], [
        ("count_widgets", "assertion", "count > 5"),
        ("compare_widths", "assertion", "(2 == 640)"),
        ("load_theme", "assertion", "theme 2 has no stylesheet"),
        ("allocate_canvas", "out-of-memory", "failed to allocate 140737488355328 bytes"),
        ("title_length", "null-dereference", None),
        ("last_row", "null-dereference", None, "sqlite3_last_insert_rowid"),
        ("count_columns", "wild-pointer", None, "sqlite3_column_count"),
    ])


def heaps():
    uses = [("flush_closed", "use-after-free", None), ("total_of_freed", "use-after-free", None),
            ("total_of_live", "null-dereference", None)]
    allocators = {
        "jemalloc": lambda _: installed("/usr/lib/*/libjemalloc.so.2"),
        "tcmalloc": lambda _: installed("/usr/lib/*/libtcmalloc_minimal.so.4"),
        "mimalloc": lambda _: installed("/usr/lib/*/libmimalloc.so.2"),
        "new-tcmalloc": lambda _: peer("libraries") / "lib/libtcmalloc_minimal.so",
        "new-mimalloc": lambda shop: shop.compile(
            "mimalloc_override.c", from_peer("libraries", "-shared -fPIC -lmimalloc"), name="libmimalloc_override.so"),
    }
    for name, library in allocators.items():
        # jemalloc leaves a freed object's vtable pointer, and mimalloc often ignores a pointer that is not its own.
        bad_free = [] if "mimalloc" in name else [("free_local", "heap-corruption", None)]
        yield from modes(name, lambda shop, library=library: [
            "env", f"LD_PRELOAD={library(shop)}", shop.compile("heap.cpp")
        ], uses[name == "jemalloc":] + bad_free)

    def with_glibc(shop, version):
        root = next(peer(f"glibc-{version}").glob("**/libc.so.6")).parent
        loader = next(peer(f"glibc-{version}").glob("**/ld-linux-x86-64.so.2"))
        flags = "-fstack-protector-strong -fno-rtti -fno-exceptions"
        if version < "2.34":
            flags += f" -nostdlib -no-pie {root}/libc.so.6 {root}/libpthread.so.0 {root}/libdl.so.2 "
            parts = ("crt1.o", "crti.o", "libc_nonshared.a", "crtn.o")
            flags += " ".join(f"{root}/../usr/lib64/{part}" for part in parts)
        return [shop.compile("heap.cpp", f"{flags} -Wl,--as-needed,--dynamic-linker={loader},-rpath,{root}")]

    for version in ("2.17", "2.28", "sid"):
        def program(shop, version=version):
            return with_glibc(shop, version)

        yield from modes(f"glibc-{version}", program, [
            *uses, ("copy_into_local", "stack-smash", "stack smashing"),
            ("overflow_in_thread", "stack-overflow", None, "descend"),
        ], env={"LIBC_FATAL_STDERR_": "1"})
        yield from modes(f"glibc-{version}", program, [
            ("lock_index_first", "deadlock", None, "lock_index_first, lock_store_first"),
            ("join_while_locked", "deadlock", None, "join_while_locked, wait_for_index"),
        ], then=like_a_watchdog)

    def with_plugin(shop, mode):
        plugin = shop.new_folder() / "libplugin.so"
        shutil.copy(shop.compile("plugin.c", "-shared -fPIC"), plugin)
        shutil.copy(shop.compile("plugin.c", "-shared -fPIC -DNEWER"), f"{plugin}.new")
        return shop.crash(shop.compile("heap.cpp"), mode, plugin)

    for mode, mechanism, site in [("call_after_unload", "code-unloaded", "call_after_unload"),
                                  ("unload_under_thread", "code-unloaded", "libplugin.so"),
                                  ("upgrade_in_place", "code-replaced", "libplugin.so")]:
        yield Case("loader", mode, lambda shop, mode=mode: with_plugin(shop, mode), mechanism, site)


def interpreter(version):
    return peer(f"python-{version}") / "bin/python3" if version else "/usr/bin/python3"


def run_python(shop, version, mode):
    python = interpreter(version)
    headers = run(python, "-c", "import sysconfig; print(sysconfig.get_path('include'))").strip()
    extension = shop.compile("extension.c", f"-shared -fPIC -I{headers}", name="extension.so")
    return shop.crash(python, "-B", "-X", "faulthandler", SOURCES / "failures.py", mode,
                      env={"PYTHONPATH": str(extension.parent)})


def languages():
    python = [
        ("read_banner", "null-dereference", None),
        ("title_of", "null-dereference", None),
        ("reset_pool", "abort", "the pool was never made"),
        ("measure_name", "null-dereference", None),
        ("size_of_first", "null-dereference", None),
        ("refuse_start", "abort", "the licence server is gone"),
        ("stop_now", "abort", None),
    ]
    for version in (None, *PYTHONS):
        for mode, mechanism, message in python if version in (None, PYTHONS[-1]) else python[:2]:
            yield Case(f"python-{version or 'debian'}", mode,
                       lambda shop, version=version, mode=mode: run_python(shop, version, mode),
                       mechanism, mode, message)

    go = [(mode, mechanism, message, f"main.{site[0] if site else mode}") for mode, mechanism, message, *site in [
        ("chooseBackend", "null-dereference", "nil pointer dereference"),
        ("readManifest", "panic", "the manifest has no version"),
        ("releaseTwice", "panic", "unlock of unlocked mutex"),
        ("wrapFailure", "panic", "the lease has expired"),
        ("countVisit", "panic", "assignment to entry in nil map"),
        ("nthShard", "panic", "index out of range [6] with length 2"),
        ("walkTree", "stack-overflow", "stack overflow"),
        ("inGoroutine", "panic", "the manifest has no version", "readManifest"),
    ]]
    crash = {"GOTRACEBACK": "crash"}
    for group, version in (("go", None), ("new-go", "go")):
        yield from modes(group, lambda shop, version=version: [shop.go("panics.go", version)], go, env=crash)
        yield from modes(f"stripped-{group}", lambda shop, version=version: [
            shop.go("panics.go", version, "-ldflags='-s -w'")
        ], go[:3], env=crash)
        yield from modes(group, lambda shop, version=version: [shop.go("calls_c.go", version)],
                         [("decode_frame", "null-dereference", None)], env=crash)

    for group, version in (("rust", None), ("new-rust", "rust")):
        yield from modes(group, lambda shop, version=version: [shop.rust(version)], [
            (mode, mechanism, message, f"failures::{mode}") for mode, mechanism, message in [
                ("require_session", "panic", "the session must exist"),
                ("nth_weight", "panic", "the len is 2 but the index is 9"),
                ("reject_frame", "panic", "a frame of 70000 bytes is too long"),
                ("give_up_early", "panic", "this stage is not written yet"),
                ("peek_register", "null-dereference", None),
                ("count_down", "stack-overflow", None),
                ("reserve_arena", "out-of-memory", None),
            ]
        ], env={"RUST_BACKTRACE": "1"})

    yield from modes("java", lambda shop: [
        installed("java"), "-Xmx16m", "-Xss256k", "-XX:+UseSerialGC", "-XX:ReservedCodeCacheSize=8m",
        "-XX:+CrashOnOutOfMemoryError", "-cp", shop.java_classes(), "Failures"
    ], [("poke", "null-dereference", None, "Unsafe_PutInt"), ("fill", "out-of-memory", "Java heap space", None)])
    for name, script, mechanism, message in [
        ("fill", "for (const kept = []; ; ) kept.push(new Array(9999).fill(1.5))", "out-of-memory", "heap"),
        ("abort", "process.abort()", "abort", None),
    ]:
        yield Case("node", name, lambda shop, script=script: shop.crash(
            installed("node"), "--max-old-space-size=16", "-e", script), mechanism, None, message)


def redis(shop, *command):
    def send(_process, folder):
        while not (folder / "socket").exists():
            time.sleep(0.02)
        os.system(f"cd {folder} && redis-cli -s socket {' '.join(command)} >/dev/null 2>&1")

    return shop.crash(installed("redis-server"), "--port", "0", "--unixsocket", "socket",
                      "--enable-debug-command", "yes", "--crash-memcheck-enabled", "no", then=send)


def postgres(shop):
    """Its control file becomes unreadable before a checkpoint. It refuses to run as root."""
    programs = Path(installed("/usr/lib/postgresql/*/bin/postgres")).parent
    user = "nobody" if os.geteuid() == 0 else None
    with tempfile.TemporaryDirectory() as name:
        if user:
            shutil.chown(name, user)
        run(programs / "initdb", "--no-sync", "-D", name, user=user, cwd=name)
        script = b"COPY (SELECT 1 WHERE false) TO PROGRAM 'chmod 0 global/pg_control';\nCHECKPOINT;\n"
        crashed = shop.crash(programs / "postgres", "--single", "-D", name, "-c", "shared_buffers=1MB", "postgres",
                             stdin=script, folder=Path(name), user=user)
        folder = shop.new_folder()
        return Crashed(*(Path(shutil.move(path, folder)) for path in (crashed.core, crashed.log)))


def clang(shop, request):
    return shop.crash(installed("clang-19"), "-cc1", "-fsyntax-only", "-x", "c", "-",
                      stdin=f"#pragma clang __debug {request}\n".encode(), env={"LLVM_DISABLE_SYMBOLIZATION": "1"})


def programs():
    for request, mechanism, message in [("ASSERT", "assertion", "1 == 2"), ("PANIC", "abort", "DEBUG PANIC called at"),
                                        ("OOM", "out-of-memory", "OUT OF MEMORY"), ("SEGFAULT", "wild-pointer", None)]:
        yield Case("redis", request, lambda shop, request=request: redis(shop, "DEBUG", request), mechanism,
                   "debugCommand", message)
    yield Case("postgres", "checkpoint", postgres, "abort", "update_controlfile", "could not open file")
    # Debian's libclang-cpp has no name for the pragma's handler.
    yield Case("clang", "crash", lambda shop: clang(shop, "crash"), "illegal-instruction", "libclang-cpp.so*")


CASES = [*standard_libraries(), *check_libraries(), *heaps(), *languages(), *programs()]
