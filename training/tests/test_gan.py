import shutil
from types import SimpleNamespace

import numpy as np
import pytest
import torch
from conftest import BLEND, history_of, train, with_labels_of

from speech_training.config import Shape
from speech_training.data import voice_frames
from speech_training.data.classes import ATTRIBUTES
from speech_training.data.shards import Description
from speech_training.data.voice_frames import ENVELOPE
from speech_training.live.critics import Adversary, Realism
from speech_training.live.objective import LOSSES
from speech_training.models.discriminator import Discriminator
from speech_training.models.gan import GanStudent

CPU = torch.device("cpu")


def train_gan(data, work, steps=6):
    losses = {"stages__1__losses": "{" + ", ".join(f"{name} = 1" for name in sorted(LOSSES)) + "}"}
    sizes = {"stages__1__crops": 4, "stages__1__steps": steps, "stages__1__cooling": 0}
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr("speech_training.data.classes.FEWEST_CLIPS", 2)
        train(data, work, kind='"gan"', **losses | sizes)


@pytest.fixture(scope="module")
def gan_work(data, work, tmp_path_factory):
    train_gan(data, copy := with_labels_of(work, tmp_path_factory.mktemp("gan")))
    return copy


def test_every_loss_trains_it(gan_work):
    last = history_of(gan_work / "tiny")[-1]
    assert last.keys() == LOSSES and all(0 < abs(loss) < np.inf for loss in last.values())


@pytest.mark.parametrize("backend", ["builtin", "onnxruntime"])
def test_the_element_runs_each_variant_of_the_new_pack(gan_work, element, speech, backend):
    words = ["gananonymize", f"backend={backend}", f"model={gan_work / 'tiny/pack'}"]
    outputs = [element(speech[:32_000], *words, f"attribute={one}") for one in ATTRIBUTES]
    assert all(output.std() > 1e-4 for output in outputs)
    assert len({output.tobytes() for output in outputs}) == len(ATTRIBUTES)


def test_a_run_that_is_stopped_among_adversaries_gives_the_same_pack(
    data, work, gan_work, tmp_path
):
    train_gan(data, copy := with_labels_of(work, tmp_path), steps=3)
    train_gan(data, copy)
    model = "tiny/pack/model.onnx"
    assert (copy / model).read_bytes() == (gan_work / model).read_bytes()


def test_an_adversary_erases_its_label_and_only_when_it_counts():
    clips = [Description("", speaker=one, sex=one, accent=one) for one in "FM" * 10]
    formant, flags = (torch.arange(voice_frames.SIZE) / 3).sin(), torch.ones(20, 1, 1, dtype=bool)
    wanted = torch.ones(20, 16, voice_frames.SIZE)
    batch = SimpleNamespace(frames=wanted, numbers=torch.arange(20), is_speech=flags)
    batch.takes_phonemes, batch.attributes = flags, torch.eye(3)[[1] * 20]

    def left_of_it(attribute):
        torch.manual_seed(1)
        batch.attributes = torch.eye(4)[[attribute] * 20, :3]
        adversary, leak = Adversary(clips, batch, 16), torch.tensor(0.1, requires_grad=True)
        optimizer = torch.optim.Adam([leak], 2e-3)
        for _ in range(120):
            told = leak * formant * (-1) ** batch.numbers[:, None, None]
            optimizer.zero_grad()
            frames = wanted + told + 0.3 * torch.randn_like(wanted)
            adversary(frames, batch)["adversary"].backward(inputs=[leak])
            optimizer.step()
        return leak.abs().item()

    assert left_of_it(ATTRIBUTES.index("gender")) < 0.5 * left_of_it(len(ATTRIBUTES))


def test_the_generator_sharpens_what_is_dull_and_leaves_a_pause_alone():
    torch.manual_seed(1)
    gan = GanStudent(Shape(32, 2, (1,), 16, decoder_width=32))
    plain, given = torch.full((1, 60, voice_frames.SIZE), 2.0), torch.randn(1, 30, 48)
    lifelike = plain + 0.3 * torch.arange(voice_frames.SIZE).sin()
    realism, batch = Realism(Discriminator(4), CPU), SimpleNamespace(lifelike=lifelike)

    def spoken(speech=1.0):
        return gan.refined(
            plain, *given.split([16, 32], dim=2), BLEND, torch.full((1, 30, 1), speech)
        )

    # The two take turns: learning at once, they circle, and any one step is a matter of chance.
    for _ in range(100):
        before = realism(spoken(), batch)["realism"]
    realism.learn = lambda loss: None
    optimizer = torch.optim.Adam(gan.generator.parameters(), 1.5e-3, (0.5, 0.99))
    for _ in range(100):
        optimizer.zero_grad()
        (after := realism(spoken(), batch)["realism"]).backward()
        optimizer.step()
    assert after < before / 2 and spoken()[..., ENVELOPE].std() > 0.05
    assert torch.equal(spoken(0.0), plain)


def test_adversaries_need_labels(data, work, tmp_path):
    unlabelled = shutil.copytree(data, tmp_path / "data")
    table = unlabelled / "speech/list.tsv"
    table.write_text(table.read_text().replace("england", "us"))
    with pytest.raises(SystemExit, match="accent adversary needs labelled clips"):
        train_gan(unlabelled, with_labels_of(work, tmp_path))
