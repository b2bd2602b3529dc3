"""What real tools print, for the dialects that the field's crashes do not cover."""

import shutil
import subprocess
import sys

import pytest

from tests.support import PATIENCE, ROOT, inquest_json, names
from tests.support.collecting import running, wait_for

DEADLOCK = """
public class Bank {
  static final java.util.concurrent.CountDownLatch both = new java.util.concurrent.CountDownLatch(2);
  static void move(Object from, Object to) {
    synchronized (from) {
      both.countDown();
      while (both.getCount() > 0) Thread.yield();
      synchronized (to) { System.out.println("moved"); }
    }
  }
  public static void main(String[] arguments) {
    Object a = new Object(), b = new Object();
    new Thread(() -> move(a, b), "debit").start();
    new Thread(() -> move(b, a), "credit").start();
  }
}
"""
WAITING_THREADS = """
import faulthandler, sys, threading, time
def wait_for_batch(): threading.Event().wait()
for _ in range(3): threading.Thread(target=wait_for_batch, daemon=True).start()
time.sleep(0.3)
faulthandler.dump_traceback(sys.stdout)
"""


def needs(tool):
    return pytest.mark.skipif(not shutil.which(tool), reason=f"{tool} is not installed")


def output_of(*command, **options):
    return subprocess.run(list(map(str, command)), stdout=subprocess.PIPE, stderr=subprocess.STDOUT, timeout=PATIENCE,
                          **options).stdout


def count_of(result, function):
    return [len(stack["threads"]) for stack in result["stacks"] if function in names(stack["frames"])]


@needs("valgrind")
def test_valgrind(programs):
    report = output_of("valgrind", programs.build("sanitized.cpp", "-O0"), "use-after-free")
    shown = inquest_json("show", "-", input=report)
    assert (shown["mechanism"], shown["program"]) == ("use-after-free", "sanitized") and "read_at" in shown["site"]


@pytest.mark.parametrize("debugger", [
    ["gdb", "-nx", "-batch", "-ex", "run", "-ex", "bt", "-ex", "p $_siginfo"],
    pytest.param(["lldb-19", "-b", "-O", "settings set target.disable-aslr false", "-o", "run", "-k", "bt",
                  "-k", "quit"], marks=needs("lldb-19")),
], ids=["gdb", "lldb"])
def test_a_debugger_s_session(programs, debugger):
    session = output_of(*debugger, programs.build("ledger.cpp"), stdin=subprocess.DEVNULL)
    shown = inquest_json("show", "-", input=session)
    assert (shown["mechanism"], shown["signal"]) == ("null-dereference", "SIGSEGV") and shown["site"]
    assert inquest_json("stacks", "-", input=session)["threads"] == 1


@needs("jstack")
def test_jstack_s_lock_cycle(tmp_path):
    (tmp_path / "Bank.java").write_text(DEADLOCK)
    output_of("javac", tmp_path / "Bank.java")
    with running("java", "-cp", tmp_path, "Bank") as java:
        wait_for(lambda: b"Bank" in output_of("jps"))
        dump = wait_for(lambda: (text := output_of("jstack", java.pid)).count(b"BLOCKED") == 2 and text)
    result = inquest_json("stacks", "-", input=dump)
    assert [len(deadlock["threads"]) for deadlock in result["deadlocks"]] == [2]
    assert (sum(count_of(result, "Bank.move")), result["warnings"]) == (2, [])


def test_faulthandler_s_threads():
    result = inquest_json("stacks", "-", input=output_of(sys.executable, "-c", WAITING_THREADS))
    assert (count_of(result, "wait_for_batch"), result["threads"]) == ([3], 4)


@needs("go")
def test_goroutine_dump(tmp_path):
    (tmp_path / "main.go").write_text("""package main
import ("os"; "runtime/pprof"; "time")
func drain(c chan int) { <-c }
func main() { for i := 0; i < 5; i++ { go drain(make(chan int)) }
  time.Sleep(300 * time.Millisecond); pprof.Lookup("goroutine").WriteTo(os.Stdout, 2) }
""")
    dump = output_of("env", f"GOCACHE={ROOT / 'build' / 'go-cache'}", "go", "run", "main.go", cwd=tmp_path)
    result = inquest_json("stacks", "-", input=dump)
    assert (count_of(result, "main.drain"), result["warnings"]) == ([5], [])
    assert "no crash was found" in inquest_json("show", "-", input=dump, status=2)["error"]
