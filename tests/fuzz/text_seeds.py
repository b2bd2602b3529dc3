"""Made-up logs, pastes and tables: one small example of each dialect."""

import re

from tests.support import locate_listing
from tests.support import inquest
from tests.support.dialects import EXAMPLES, IPS_REPORT, WRAPPINGS

GDB = """GNU gdb (Debian 13.1-3) 13.1
[Current thread is 1 (Thread 0x7f01 (LWP 11))]
Thread 2 (Thread 0x7f02 (LWP 12) "pool"):
#0  futex_wait (private=0, futex_word=0x55501040 <lock>) at futex.h:146
#1  0x00007f0000001234 in ___pthread_mutex_lock (mutex=0x55501040 <lock>, rwlock@entry=0x10)
    at ./nptl/mutex_lock.c:93
--Type <RET> for more, q to quit, c to continue without paging--
#2  <signal handler called>
#3  \033[34m0x0000555500001100\033[m in Pool<int>::run (this=...) from /lib/libx.so
Backtrace stopped: frame did not save the PC
Thread 1.1 (process 11):
#0  0x00007f0000002345 in PMPI_Barrier () from /lib/libmpi.so
#1  0x0000555500001200 in ?? ()
(gdb) quit
"""
LOGS = [
    GDB,
    "PID 7 - process\nTID 7:\n#0  0x00007f0000001234     poll - /lib/libc.so.6\n    poll.c:29:10\n"
    "#1  0x0000555500001100 - 1 _ZN4Pool3runEv\nTID 8:\n#0  0x00007f0000001234 - /lib/libc.so.6\n",
    "Message: Process 7 (app) dumped core.\nStack trace of thread 7:\n#0  0x00007f0000001234 raise (libc.so.6 + 0x3c)\n"
    "#1  0x0000555500001100 n/a (app + 0x1100)\n" + GDB,
    "(lldb) bt\n* thread #1, name = 'app', tid = 0x1f\n  * frame #0: 0x0000555500001100 app`f(x=1) + 63 at a.c:3:1\n"
    "    frame #1: 0x0000555500001200 app`g() [inlined] h() at a.c:9 [opt]\n",
    "frame #0: c10::Error::Error() + 0x42 (0x7f1000 in /lib/libc10.so)\nframe #1: <unknown function> + 0x1 (0x7f in a)",
    '.  0  Id: 1a4.2b0 Suspend: 1 "main"\n # ChildEBP RetAddr\n00 0019ff10 77e89b01 ntdll!Wait+0x1 (FPO: [0,0,0])\n'
    "01 (Inline) -------- app!f+0x2 [c:\\a.cpp @ 12]\n02 00000000`0019ff20 00000000`77e89b05 : app+0x1234\n",
    "Application exception occurred:\nState Dump for Thread Id 0x1a4\nChildEBP RetAddr  Args to Child\n"
    "0019ff10 77e89b01 00000000 00000001 00000002 00000003 ntdll!Wait\n"
    "0019ff20 77e89b05 00000000 00000001 00000002 00000003 app!<nosymbols>\n",
    "Incident Identifier: 1\nThread 0 Crashed:: main\n0   libsystem.dylib \t0x00007fff2030 __psynch_cvwait + 10\n"
    "1   app  0x0000000100001000 main + 4 (a.c:3)\n2   app  0x0000000100001100 0x100000000 + 4352\nBinary Images:\n",
    "*** SIGSEGV (@0x0) received by PID 7 (linux TID 8) ***\nPC: @     0x555500001100  (unknown)  f()\n"
    "    @     0x7f0000001234         64  handler\n    @     0x555500001200  main\n",
    "*** Signal 11 (SIGSEGV) received by PID 7 (linux TID 8) ***\n    @ 0000000000459674 main\n",
    "READ of size 4 at 0x6020 thread T0\n    #0 0x555500001100 in int f<int>(int) const /src/a.cpp:4:8\n"
    "    #1 0x555500001200 in _start (/bin/app+0x1200) (BuildId: 8f)\nfreed by thread T1 here:\n"
    "    #0 0x555500001300  (<unknown module>)\n    #1 g() <null> (app+0x13)\n",
    "Stack dump:\n #0 0x0000555500001100 main (/bin/app+0x1100)\n #1 pc 0x10 a.so\n 2: (f()+0x1) [0x7f001000]\n",
]
PREFIXES = ["[1,{}]<stdout>:", "{}: ", "Mar  1 10:00:00 n{} app[7]: ", "2026-03-01T10:00:00Z (w pid={}) ", "web{} | "]

PASTES = [
    "eip=00401003 esp=0019ff10\napp!Run+0xa0c:\n00401003 8d4c2404        lea     ecx,[esp+4]\n"
    "00401007 8b512c     mov edx,dword ptr [ecx+2Ch] ds:0023:0000002c=????????\n0040100a 6810324000 push 403210h",
    "function: Run\n        00401000 55               push    ebp\nFAULT ->00401001 8bec             mov     ebp,esp\n",
    "Dump of assembler code for function f<int>::g:\n   0x0000555500001000 <+0>:\tpush   %rbp\n"
    "=> 0x0000555500001001 <+1>:\tmov    %esp,%ebp\n   0x0000555500001003 <f+3>:\tlea    0x4(%esp,%eax,2),%ecx\n",
    "app`f:\n->  0x40100f <+15>: calll *%edx\n  0x401011 <+17>: testl %eax, %eax\n  0x401013 <+19>: jge 0x401016\n",
    "00401007 mov edx,dword ptr [ecx+2Ch]\n0040100a push offset x (403210h)\n0040100f rep movs byte ptr es:[edi],[esi]",
    "0000000000401000 <f>:\n  401000:\t48 b8 01 02 03 04 05 \tmovabs $0x807060504030201,%rax\n  401007:\t06 07 08\n",
    "[ 12.5] RIP: 0010:run+0x3/0x20\n[ 12.5] Code: 55 8b ec 8d 4c 24 04 <8\nb> 51 2c 68\nEIP: run+0x3/0x20\n",
    "# C  [libx.so+0x10]  run+0x3\nInstructions: (pc=0x00401003)\n0x00401000:   55 8b ec 8d 4c 24 04 8b\n",
    "> 00000000`00401000  55 8b ec 8d 4c 24 04 8b-51 2c 68 10 32 40 00 ff  U....L$..Q,h.2@.\n",
    "8d 4c ?? 04", "=\\x85\\xc0, 0x7d 015dc3cccc", "=c3",
    "app+0x1003", "./app(run+0x3)[0x401003]\n./app(+0x1010)[0x401010]", "0x401003",
    "#0 0x401003 (/srv/app+0x1003) (BuildId: 0123456789abcdef)",
    "p[7]: segfault at 10 ip 0000000000401003 sp 00007ffe0000 error 4\n in app[1003,401000+1000]\nCode: ?? 55 <8b> ec",
    "traps: p[7] general protection fault ip:401003 sp:7ffe0 error:0 in app[401000+1000]",
    "instruction bytes: 0x8d 0x4c 0x24 0x4", "vex amd64->IR: unhandled instruction bytes: 0x62 0xF1 0x75 0x48",
    "# Crashed running the instruction at: 0x401003\nSymbol: run (base: 0x401000)\nModule: app *:1 (base 0x400000)\n"
    "# dump of function (hexdump of 7 bytes):\n558bec8d4c2404\n",
    "  1.50 │30:   push %rbp\n       │    ↓ jne 30\n  0.00 :   401003:   lea 0x4(%rsp),%ecx\n       │    ← ret",
    "run:\n\tpushq\t%rbp\n=> movl 44(%rcx), %edx\n.L2:\n\tvpcmpeqb 0x40(%rdi),%zmm16,%k1{%k2}\n\tcall f@PLT\n\tret",
    "ldr x1, [x0, #8]\nadrp x2, 0x410000\nadd x2, x2, #0x10\ncbz x1, 0x400100\nblr x1\nret",
]

TABLES = [
    "host,hours,rack\nn1,1234.5,a\nn2,\"1,234.5\",\"b \"\"x\"\"\nc\"\n",
    "sep=;\r\nFleet\r\n\r\nHost;Hours;From;Until\r\nn1;1.234,5;01.03.2026 10:00;13/03/2026 3:04:05 pm\r\n",
    "host\tfrom\tuntil\nn1\t2026-03-01T10:00:00.5+01:30\tSun, 1 Nov 2026 10:00:00 GMT\n"
    "n2\t@1772359200\t20260401T101500Z\n",
    "| host | from |\n| n1 | Mar 1, 2026 |\n| n2 | 1772359200000 |\n",
]

RECORDS = [
    '{"id":"a","mechanism":"abort","stack":["abort",{"function":"f(int)","module":"m","module_offset":"0x10",'
    '"file":"a.c","line":3}],"program":"p","host":"n1","time":"2026-03-01T10:00:00Z","labels":{"rack":7,"a":"\\u00e9"},'
    '"modules":[{"name":"m","version":"1","build_id":"ab"}],"fault_address":16,"measurements":{"pc":"0x1","n":true}}\n',
    '{"record":"host-report","host":"n1","time":1772359200,"labels":{"kernel":"6.1"}}\r\n'
    '{"record":"note","cluster":"c","time":1772359200,"author":"a","text":"t","status":"fixed","build":"b"}\n',
    '{"record":"move","from":"a","to":"b","cases":2}\n{"record":"announcement","subject":"s"}',
]


def other_encodings(text):
    return [text.replace("\n", "\r\n").encode("utf-16"), text.encode("utf-16-be"), text.replace(" ", "\xa0").encode()]


def logs(folder):
    yield from LOGS
    yield from (example.text for example in EXAMPLES if example.stacks)
    yield from other_encodings(GDB)
    short = GDB[GDB.index("Thread 1.1"):]
    for prefix in PREFIXES:
        yield "".join(re.sub("(?m)^(?=.)", prefix.format(rank), short.replace("Barrier", "Recv" if rank else "Wait"))
                      for rank in range(5))
    yield f"{GDB}\n==> after <==\n{LOGS[1]}"
    yield f"{LOGS[2]}\n==> second <==\n{LOGS[1]}\n==> third <==\n{LOGS[3]}"
    yield inquest("stacks", "-", "--save", input=GDB.encode()).stdout
    yield ('inquest-stacks 1 {"label":"a","host":"h","rank":1,"frames":[[16,"f","m",1,"a.c",2,true,""]],"stacks":[[0]],'
           '"threads":[[1,0,"t","",true],[2,0,"","",null]],'
           '"waits":[[1,0,8,"a",0,2,false,"f"],[2,0,9,"",0,1,false,""]]}')
    yield "".join(
        'inquest-stacks 1 {"label":"r","host":"h","rank":%d,"frames":[[16,"MPI_Send","m",1,"",0,false,""]],'
        '"stacks":[[0]],"threads":[[%d,0,"t","",true,1,true,83,true]],'
        '"waits":[[%d,%d,0,"MPI_COMM_WORLD",%d,0,false,"f","MPI_Send",[10],%d,7,3]],'
        '"process":{"pid":%d,"forked":false,"gil_holder":null,"job_size":5,"unread_ranks":[4]}}\n'
        % (rank, rank + 10, rank + 10, kind, 6 if kind == 16 else 7, 1 - rank % 2, rank + 10)
        for rank, kind in enumerate([22, 16, 20, 21])
    )


def crash_logs(folder):
    crashes = [example.text for example in EXAMPLES if example.crash]
    yield from crashes
    yield from (wrap(crashes[n] + crashes[-n]) for n, wrap in enumerate(WRAPPINGS.values()))
    yield IPS_REPORT


def snippets(folder):
    return PASTES + other_encodings(PASTES[0])


def listings(folder):
    yield locate_listing.service_listing(fillers=1)
    funclet = locate_listing.routine("?dtor$0@?0??run@@YAXXZ@4HA", "`run'::`1'::dtor$0", "run.cpp", [(9, "}", [
        ("48 8d 8a 20 00 00 00", "lea\t rcx, QWORD PTR guard$[rdx]"), ("00 00 00 00", "DD\t $LN2@run"),
        ("e9 00 00 00 00", "jmp\t ?dtor$0@?0??run@@YAXXZ@4HA"), ("c3", "ret\t 0")])])
    text = "\n".join(["PUBLIC\trun", "pdata\tSEGMENT", "$pdata$run DD imagerel $LN3", "; Line 4", *funclet * 2])
    yield text
    yield from other_encodings(text)


def tables(folder):
    return TABLES + other_encodings(TABLES[1])
