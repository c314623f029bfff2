"""CPU seconds of a call or a command, and Markdown tables of them."""

import re
import resource
import subprocess
import sys
import time
from collections.abc import Callable, Iterable
from pathlib import Path
from typing import Any

COMMAND = [sys.executable, "-m", "choicebench.harness"]


def timed[T](work: Callable[[], T], repeats: int = 1) -> tuple[float, T]:
    """The least CPU time of a few calls, with the GPU's work finished, and the last result."""
    torch = sys.modules.get("torch")
    on_gpu = torch is not None and torch.cuda.is_available()
    clock, times = time.perf_counter if on_gpu else time.process_time, []
    for _ in range(repeats):
        started = clock()
        result = work()
        if torch and on_gpu:
            torch.cuda.synchronize()
        times.append(clock() - started)
    return min(times), result


def timed_command(*arguments: Any) -> float:
    before = resource.getrusage(resource.RUSAGE_CHILDREN)
    subprocess.run([*COMMAND, *map(str, arguments)], check=True, capture_output=True)
    after = resource.getrusage(resource.RUSAGE_CHILDREN)
    return after.ru_utime + after.ru_stime - before.ru_utime - before.ru_stime


def peak_bytes() -> int:
    """This process's peak memory. Unlike `ru_maxrss`, it leaves out what the parent held. Linux only."""
    return int(re.findall(r"VmHWM:\s*(\d+)", Path("/proc/self/status").read_text())[0]) * 1024


def table(header: list[str], rows: Iterable[list[Any]]) -> None:
    print("\n| " + " | ".join(header) + " |\n" + "|---" * len(header) + "|")
    for row in rows:
        print(
            "| " + " | ".join(f"{cell:.3g}" if isinstance(cell, float) else str(cell) for cell in row) + " |",
            flush=True,
        )
