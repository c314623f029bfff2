"""The Tune trial that runs a cell."""

import faulthandler
import sys
from dataclasses import dataclass
from typing import Any, cast

import ray
from ray import tune

from choicebench.harness.cluster import device
from choicebench.harness.cluster.data import SharedInputs
from choicebench.harness.cluster.recording import RemoteRecorder
from choicebench.harness.job.cell import run_cell
from choicebench.harness.job.faults import BrokenDevice
from choicebench.harness.planning.cells import Cell
from choicebench.harness.process import environment, killable
from choicebench.harness.store.recorder import Recorder

GRACE_SECONDS = 5  # after the time limit, for a learner that can be interrupted to stop by itself


@dataclass(frozen=True)
class Assignment:
    """All that a worker gets for one cell."""

    cell: Cell
    inputs: SharedInputs
    recorder: RemoteRecorder
    gpu_share: float


class CellTrial(tune.Trainable):
    """A worker. Tune reuses it for cell after cell, and ends it when a step raises."""

    @classmethod
    def default_resource_request(cls, config: dict[str, Any]) -> Any:
        """Tune's hook for what a trial takes."""
        return config["request"]

    def reset_config(self, new_config: dict[str, Any]) -> bool:
        """Tune's hook for whether the worker can be reused."""
        return True

    def assign(self, assignments: list[ray.ObjectRef[Assignment]]) -> None:
        """The scheduler calls this before each step. Ray leaves a reference in a list for `step` to fetch."""
        self._assignments = assignments

    def step(self) -> dict[str, Any]:
        """Run the assigned cell to its end."""
        work = ray.get(self._assignments.pop())
        if work.cell.time_limit:
            # This watchdog needs no interpreter lock, so it also ends a learner that hangs in compiled code.
            faulthandler.dump_traceback_later(
                work.cell.time_limit + GRACE_SECONDS, exit=True, file=sys.__stderr__ or 2
            )
        try:
            with killable():
                _run(work)
        except BrokenDevice as error:  # every later call to the device would fail in this process
            work.recorder.device_broke(work.cell.id, str(error))
            raise
        except OSError as error:  # the store's; trying again would not help
            cause = getattr(error, "cause", error)
            return {"done": True, "store_error": [cause.errno, cause.strerror or str(cause)]}
        finally:
            faulthandler.cancel_dump_traceback_later()
        return {"done": True}


def _run(work: Assignment) -> None:
    # The node may have joined after the cards were checked, or the cell before may have broken the device.
    if work.gpu_share and (cause := device.problem_for([work.cell.learner])):
        raise BrokenDevice(cause)
    with environment({"CHOICEBENCH_GPU_SHARE": str(work.gpu_share or 1)}):
        run_cell(work.cell, work.inputs, cast(Recorder, work.recorder))
