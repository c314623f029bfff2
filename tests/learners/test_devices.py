"""Networks on devices: the stand-in GPU, the `meta` device for memory, and a real GPU where there is one."""

from concurrent.futures import ProcessPoolExecutor
from dataclasses import replace
from multiprocessing import get_context

import numpy as np
import pytest
import stand_in_fits
import torch
from peak_memory import PeakMemory

from choicebench.datasets import ChoiceData
from choicebench.datasets.errors import InputError
from choicebench.learners import FETANet, Model, NeuralLearner, find_learner, load_model, save_model
from choicebench.learners.catalog import BUILT_IN
from choicebench.learners.neural import devices, replay
from choicebench.learners.neural.schedule import steps

NETWORKS = [name for name in BUILT_IN if issubclass(find_learner(name), NeuralLearner)]
CASES = [
    *((name, setting, {}) for name in NETWORKS for setting in find_learner(name).settings),
    ("feta-net", "subset", {"norm": "batch", "optimizer": "sgd", "penalty": 0.01}),
    ("pareto", "subset", {"norm": "batch-after", "mds_weight": 0.5, "optimizer": "sgd"}),
    ("fate-net", "singleton", {"singleton_loss": "hinge", "optimizer": "soap", "max_objects": 4}),
]
BRIEF = {"epochs": 2, "batch_size": 16, "learning_rate": 0.003, "bins": 4}
GIGABYTE = 2**30
needs_cuda = pytest.mark.skipif(not torch.cuda.is_available(), reason="needs a CUDA device")


@pytest.fixture(scope="module")
def on_stand_in():
    with ProcessPoolExecutor(1, get_context("spawn")) as worker:
        yield lambda *arguments: worker.submit(stand_in_fits.fit, *arguments).result()


@pytest.fixture(scope="module")
def varied_tasks(make_tasks):
    """Tasks of two sizes, with weights and a large category."""

    def make(setting, count=100):
        data = make_tasks(np.resize([5, 5, 5, 4], count), setting)
        return replace(
            data,
            objects=np.column_stack([data.objects, np.arange(data.n_entries) % 150]),
            feature_names=(),
            categories={"x4": tuple(map(str, range(150)))},
            weights=np.linspace(1, 3, count),
        )

    return make


def centred(scores):
    """Many losses leave the level of the scores free, and Adam lets rounding move it."""
    return scores - scores.mean()


@pytest.mark.parametrize(("name", "setting", "params"), CASES)
def test_a_network_trains_on_the_stand_in_as_on_the_cpu(on_stand_in, varied_tasks, name, setting, params):
    data, params = varied_tasks(setting), BRIEF | params
    fit = on_stand_in(name, params, data)
    expected = find_learner(name)(device="cpu", **params).fit(data).predict_scores(data)
    assert centred(fit.scores) == pytest.approx(centred(expected), abs=2e-3)
    assert fit.waits == []
    assert ["fill_", "copy_"] in fit.operations or "max_objects" in params  # a step that was replayed


# The operations of a step that is not replayed, on tasks of one size.
@pytest.mark.parametrize(
    ("name", "most"),
    {"ranknet": 54, "fate-net": 59, "dominance-net": 114, "relation-net": 255, "set-attention": 170}.items(),
)
def test_a_step_takes_few_operations(on_stand_in, make_tasks, name, most):
    fit = on_stand_in(name, {"epochs": 1}, make_tasks([6] * 50, "subset"))
    assert len(fit.operations[1]) <= most


def test_attention_gets_a_mask_only_where_there_is_padding(make_tasks, monkeypatch):
    model = find_learner("set-attention")(epochs=1, blocks=1, device="cpu").fit(
        make_tasks([4] * 20, "subset")
    )
    masks, attend = [], torch.nn.functional.scaled_dot_product_attention
    monkeypatch.setattr(
        torch.nn.functional,
        "scaled_dot_product_attention",
        lambda *arguments: masks.append(arguments[3]) or attend(*arguments),
    )
    model.predict_scores(make_tasks([20, 20], "subset"))
    model.predict_scores(make_tasks([20, 19], "subset"))
    assert masks[0] is None and masks[1].sum() == 39


def shared_objects(tasks, size, features, setting="subset"):
    rng = np.random.default_rng(0)
    members = rng.integers(50, size=(tasks, size))
    chosen = np.arange(size) == np.zeros((tasks, 1))
    return ChoiceData.from_members(rng.normal(size=(50, features)), members, chosen, setting)


def on_meta(name, features, **params):
    """A network that has no memory behind its tensors."""
    kind = find_learner(name)
    small = {key: 1 for key in params if key.endswith("units")}
    brief = kind(**params | small | {"epochs": 1, "device": "cpu"})
    learner = Model(brief).fit(shared_objects(10, 3, features, kind.settings[-1])).learner
    vars(learner).update(params, device="meta")
    learner._assemble()
    return learner


def training_pieces(learner, data):
    step = next(steps(learner, replace(data, parts=np.arange(len(data)) % 5)))
    return step.source.pieces(step.batch)


@pytest.mark.parametrize(
    ("name", "params", "features", "size"),
    [
        *((name, {}, 5, 1831) for name in NETWORKS),
        ("feta-net", {"units": 1024}, 46, 1831),
        ("pairwise-pareto", {"units": 512, "layers": 6}, 5, 40),
        ("ranknet", {"units": 16}, 20_000, 40),
        ("fate-net", {"bins": 8, "bin_channels": 512}, 40, 40),
    ],
)
def test_memory_stays_within_the_cell_s_share_of_the_card(monkeypatch, name, params, features, size):
    monkeypatch.setattr(devices, "card_bytes", lambda device: 16 * GIGABYTE)
    monkeypatch.setenv("CHOICEBENCH_GPU_SHARE", "0.25")
    learner = on_meta(name, features, batch_size=2048, **params)
    with PeakMemory() as scoring:
        learner.evaluate(learner.utilities, shared_objects(2 if size > 1000 else 2048, size, features))
    with PeakMemory() as training:
        piece = next(training_pieces(learner, shared_objects(2048, min(size, 128), features)))
        learner.loss(learner.embedding_(piece.x), piece.mask, piece.chosen).sum().backward()
    assert 0 < scoring.peak < 2 * GIGABYTE and 0 < training.peak < 2 * GIGABYTE  # the rest is for the data


@pytest.mark.parametrize("name", ["feta-net", "fate-net", "ranknet"])
def test_batch_normalisation_gets_the_whole_batch_of_chapter_6(monkeypatch, name):
    monkeypatch.setenv("CHOICEBENCH_GPU_SHARE", "0.125")
    learner = on_meta(name, 35, layers=6, units=128, norm="batch", batch_size=2048)
    for learner.device in ("meta", "cpu"):
        assert [len(piece.x) for piece in training_pieces(learner, shared_objects(4096, 10, 35))] == [2048]


class Cramped(FETANet):
    """Runs out of memory on more pairs than `room`."""

    room: int = 10**9

    def build(self, n_features):
        network = super().build(n_features)
        network.pairs.rest.register_forward_pre_hook(self.allocate)
        return network

    def allocate(self, layer, inputs):
        if len(inputs[0]) > self.room:
            raise torch.OutOfMemoryError


def test_pieces_are_halved_when_the_memory_runs_out(make_tasks):
    data, large = make_tasks([6, 4, 4] * 20, "subset"), make_tasks([50, 3], "subset")
    roomy, cramped = (Cramped(room=room, device="cpu", **BRIEF).fit(data) for room in (10**9, 100))
    assert cramped.predict_scores(large) == pytest.approx(roomy.predict_scores(large), abs=1e-5)
    assert cramped.curve_[-1] == pytest.approx(roomy.curve_[-1])
    with pytest.raises(torch.OutOfMemoryError):
        Cramped(room=10, device="cpu").fit(data)


@pytest.mark.parametrize("text", ["0", "-1", "nan", "a quarter"])
def test_a_share_that_is_none_is_refused(monkeypatch, text):
    monkeypatch.setenv("CHOICEBENCH_GPU_SHARE", text)
    with pytest.raises(InputError, match="CHOICEBENCH_GPU_SHARE must be a number above 0"):
        devices.gpu_share()


@pytest.mark.gpu
@needs_cuda
@pytest.mark.parametrize(("name", "setting", "params"), CASES)
def test_a_network_trains_on_a_gpu_as_on_the_cpu(varied_tasks, tmp_path, monkeypatch, name, setting, params):
    kind, data = find_learner(name), varied_tasks(setting)
    if "dropout" in kind().params():  # whose random numbers differ between devices
        params = params | {"dropout": 0.0}
    model, on_cpu = (kind(device=device, **BRIEF | params).fit(data) for device in ("cuda", "cpu"))
    scores = model.predict_scores(data)
    assert centred(scores) == pytest.approx(centred(on_cpu.predict_scores(data)), abs=0.01)

    save_model(model, tmp_path / "model")
    monkeypatch.setattr(devices, "chosen", lambda name: torch.device("cpu"))
    assert load_model(tmp_path / "model").predict_scores(data) == pytest.approx(scores, abs=1e-4)


@pytest.mark.gpu
@needs_cuda
@pytest.mark.parametrize("name", NETWORKS)
def test_replayed_steps_give_the_scores_of_ordinary_ones(varied_tasks, monkeypatch, name):
    learner = find_learner(name)(device="cuda", **BRIEF)
    data = varied_tasks(learner.settings[-1], 200)
    monkeypatch.setenv(replay.SWITCH, "1")
    replayed = learner.fit(data).predict_scores(data)
    monkeypatch.setenv(replay.SWITCH, "0")
    assert centred(learner.fit(data).predict_scores(data)) == pytest.approx(centred(replayed), abs=0.01)


@pytest.mark.gpu
@needs_cuda
@pytest.mark.parametrize("believed", [1, 64])
@pytest.mark.parametrize("graphs", ["0", "1"])
def test_a_wide_network_keeps_to_its_share_of_a_gpu_and_frees_it(monkeypatch, believed, graphs):
    """It does so too if it plans for a far larger card, and runs out of memory."""
    monkeypatch.setenv(replay.SWITCH, graphs)
    card = devices.card_bytes(torch.device("cuda"))
    monkeypatch.setenv("CHOICEBENCH_GPU_SHARE", str(2 * GIGABYTE / card))
    monkeypatch.setattr(devices, "card_bytes", lambda device: believed * card)
    torch.cuda.empty_cache()
    torch.cuda.reset_peak_memory_stats()
    before = torch.cuda.memory_reserved()
    model = FETANet(units=1024, epochs=6, batch_size=128, device="cuda").fit(shared_objects(300, 50, 46))
    assert np.isfinite(model.predict_scores(shared_objects(1, 1831, 46))).all()
    assert torch.cuda.max_memory_reserved() < 2 * GIGABYTE
    assert torch.cuda.memory_reserved() - before < GIGABYTE / 4
