"""Seccomp: which system calls a process may make. See seccomp(2).

Only those listed work. That shuts what Landlock leaves open: sockets, new processes, signals,
the kernel's keyrings, and changes to a file's mode, owner or times.
"""

import ctypes
import errno
import os
import struct
import sys

from protonkit.documents.sandbox import libc

_ARCHITECTURES = {"x86_64": (0, 0xC000003E), "aarch64": (1, 0xC00000B7)}
_Numbers = tuple[int, int | None]
"""A call on x86-64, and on aarch64 if it is there."""

# fmt: off
_HARMLESS: dict[str, _Numbers] = {
    "read": (0, 63), "readv": (19, 65), "pread64": (17, 67), "write": (1, 64), "writev": (20, 66),
    "close": (3, 57), "lseek": (8, 62), "getdents64": (217, 61), "getcwd": (79, 17),
    "stat": (4, None), "lstat": (6, None), "fstat": (5, 80), "newfstatat": (262, 79),
    "statx": (332, 291), "access": (21, None), "faccessat": (269, 48),
    "readlink": (89, None), "readlinkat": (267, 78),
    "mmap": (9, 222), "munmap": (11, 215), "mremap": (25, 216), "mprotect": (10, 226),
    "madvise": (28, 233), "brk": (12, 214),
    "futex": (202, 98), "sched_yield": (24, 124), "sched_getaffinity": (204, 123),
    "set_tid_address": (218, 96), "set_robust_list": (273, 99), "rseq": (334, 293),
    "arch_prctl": (158, None), "exit": (60, 93), "exit_group": (231, 94),
    "rt_sigaction": (13, 134), "rt_sigprocmask": (14, 135), "rt_sigreturn": (15, 139),
    "sigaltstack": (131, 132), "restart_syscall": (219, 128),
    "setitimer": (38, 103), "gettimeofday": (96, 169),
    "clock_gettime": (228, 113), "clock_getres": (229, 114), "clock_nanosleep": (230, 115),
    "getrandom": (318, 278), "uname": (63, 160), "sysinfo": (99, 179),
    "getpid": (39, 172), "gettid": (186, 178), "getuid": (102, 174), "geteuid": (107, 175),
    "getgid": (104, 176), "getegid": (108, 177),
}
# fmt: on
_OPEN, _OPENAT, _FCNTL, _IOCTL = (2, None), (257, 56), (72, 25), (16, 29)
_CLONE, _EXECVE, _PRLIMIT = (56, 220), (59, 221), (302, 261)
_WRITING = os.O_WRONLY | os.O_RDWR | os.O_CREAT | os.O_TRUNC
_CLONE_THREAD = 0x10000

_LOAD, _JUMP_IF_EQUAL, _JUMP_IF_ANY, _RETURN = 0x20, 0x15, 0x45, 0x06
_NUMBER_AT, _ARCHITECTURE_AT, _ARGUMENTS_AT = 0, 4, 16
_MODE_FILTER = 2


def _step(code: int, operand: int, skip_if_true: int = 0, skip_if_false: int = 0) -> bytes:
    return struct.pack("=HBBI", code, skip_if_true, skip_if_false, operand)


def _fail(code: int) -> bytes:
    return _step(_RETURN, 0x50000 | code)


_ALLOW = _step(_RETURN, 0x7FFF0000)
_DENY = _fail(errno.EPERM)


def _if_any(argument: int, bits: int, then: bytes, high_half: bool = False) -> list[bytes]:
    load = _step(_LOAD, _ARGUMENTS_AT + 8 * argument + (4 if high_half else 0))
    return [load, _step(_JUMP_IF_ANY, bits, skip_if_false=1), then]


def _rules(may_exec: bool) -> dict[_Numbers, list[bytes]]:
    return {numbers: [_ALLOW] for numbers in _HARMLESS.values()} | {
        _OPEN: [*_if_any(1, _WRITING, _DENY), _ALLOW],
        _OPENAT: [*_if_any(2, _WRITING, _DENY), _ALLOW],
        # From F_SETOWN up, its commands can signal other processes.
        _FCNTL: [*_if_any(1, 0xFFFFFFF8, _DENY), _ALLOW],
        _IOCTL: [_fail(errno.ENOTTY)],
        _CLONE: [*_if_any(0, _CLONE_THREAD, _ALLOW), _DENY],
        _EXECVE: [_ALLOW if may_exec else _DENY],
        # Limits may be read but not set, since root could raise them.
        _PRLIMIT: [
            *_if_any(2, 0xFFFFFFFF, _DENY),
            *_if_any(2, 0xFFFFFFFF, _DENY, high_half=True),
            _ALLOW,
        ],
    }


def program(machine: str, may_exec: bool) -> bytes:
    column, architecture = _ARCHITECTURES[machine]
    steps = [
        _step(_LOAD, _ARCHITECTURE_AT),
        _step(_JUMP_IF_EQUAL, architecture, skip_if_true=1),
        _DENY,
        _step(_LOAD, _NUMBER_AT),
    ]
    for numbers, verdict in _rules(may_exec).items():
        if (number := numbers[column]) is not None:
            steps += [_step(_JUMP_IF_EQUAL, number, skip_if_false=len(verdict)), *verdict]
    # "Not implemented" makes the C library fall back to an older call, as from clone3 to clone.
    return b"".join([*steps, _fail(errno.ENOSYS)])


def restrict(may_exec: bool) -> bool:
    """False if the kernel refuses, or the processor is another."""
    machine = os.uname().machine
    if machine not in _ARCHITECTURES or sys.maxsize < 1 << 32:
        return False
    steps = program(machine, may_exec)
    buffer = ctypes.create_string_buffer(steps)
    header = struct.pack("HP", len(steps) // len(_ALLOW), ctypes.addressof(buffer))
    return libc.prctl(libc.PR_SET_SECCOMP, _MODE_FILTER, header) == 0
