import shutil
from dataclasses import replace

import numpy as np
import pytest
import torch
from conftest import BLEND, CONFIGS, SHIPPED_GAN, history_of, mels_of, train, with_labels_of
from speech_eval.audio import read_mono

from speech_training.config import Norms, Rendering, Start, read_config
from speech_training.data.batches import Batch
from speech_training.data.classes import ATTRIBUTES
from speech_training.data.corpora import read_corpora
from speech_training.data.shards import Shards, StoredClip
from speech_training.data.voice_frames import ENVELOPE
from speech_training.export.live_pack import read_student, write_live_pack
from speech_training.losses.adversary import Contest
from speech_training.losses.asr import Asr
from speech_training.losses.base import Example, Resources
from speech_training.losses.realism import Realism, Restraint
from speech_training.models.gan import GanStudent
from speech_training.start import take_weights

FRESH = ("encoder.layers.3", "erasers", "generator")
CPU = torch.device("cpu")


def stage(name, steps, trains, losses):
    small = "crops = 2, crop_steps = 48"
    return (
        f'{{ name = "{name}", steps = {steps}, {small}, trains = ["{trains}"], losses = {losses} }}'
    )


def train_gan(data, work, adversary_steps=6):
    stages = (
        stage("distillation", 4, "encoder.layers.3", "{ voice = 1 }"),
        stage("adversaries", adversary_steps, "erasers", "{ voice = 1, adversary = 1 }"),
        stage("generator", 6 * (adversary_steps == 6), "generator", "{ realism = 1 }"),
    )
    start = f"{{ weights = '{work / 'vae'}', fresh = {list(FRESH)} }}"
    shape = {"shape__lookaheads": [1, 1, 1, 2], "stages": f"[{', '.join(stages)}]"}
    train(data, work, kind='"gan"', start=start, **shape)


def with_a_loud_pack(work, folder):
    """The tiny VAE only mumbles, and the generator learns from speech alone."""
    copy, vae = with_labels_of(work, folder), read_student(work / "tiny/pack").requires_grad_(False)
    vae.decoder.exit.bias += 1.5
    write_live_pack(vae, Rendering(), copy / "vae", [], {})
    return copy


@pytest.fixture(scope="module")
def gan_work(data, work, tmp_path_factory):
    copy = with_a_loud_pack(work, tmp_path_factory.mktemp("gan"))
    train_gan(data, copy)
    return copy


def grown(vae):
    gan = GanStudent(replace(vae.shape, lookaheads=(1, 1, 1, 2)))
    take_weights(gan, vae.state_dict(), Start("the VAE", FRESH))
    return gan.eval()


def example_of(model, samples, about=None):
    mels, empty = mels_of(samples), torch.empty(0)
    batch = Batch(mels, empty, empty, empty, BLEND, [StoredClip(about, {})], "gender")
    return Example(model, batch, model.predict(batch), None)


def test_the_grown_model_says_what_the_vae_says_later(work, speech):
    vae = read_student(work / "tiny/pack").eval()
    vae.norm_strength.zero_()
    expected, found = (example_of(one, speech[:32_000]).prediction for one in (vae, grown(vae)))
    torch.testing.assert_close(found.spoken[:, 40:], expected.spoken[:, 40:-4], atol=1e-4, rtol=0)


@pytest.mark.parametrize("backend", ["builtin", "onnxruntime"])
def test_the_element_runs_each_variant_of_the_new_pack(gan_work, element, speech, backend):
    words = ["gananonymize", f"backend={backend}", f"model={gan_work / 'tiny/pack'}"]
    outputs = [element(speech[:32_000], *words, f"attribute={one}") for one in ATTRIBUTES]
    assert all(output.std() > 1e-4 for output in outputs)
    assert len({output.tobytes() for output in outputs}) == len(ATTRIBUTES)


def test_only_the_named_parts_learn(gan_work):
    vae, gan = (read_student(gan_work / name) for name in ("vae", "tiny/pack"))
    assert torch.equal(gan.encoder.second.weight, vae.encoder.second.weight)
    assert all(eraser.narrow.weight.any() for eraser in gan.erasers.values())
    assert gan.generator.exit.weight.any()


def test_a_run_that_is_stopped_among_adversaries_gives_the_same_pack(
    data, work, gan_work, tmp_path
):
    copy = with_a_loud_pack(work, tmp_path)
    train_gan(data, copy, adversary_steps=3)
    train_gan(data, copy)
    model = "tiny/pack/model.onnx"
    assert (copy / model).read_bytes() == (gan_work / model).read_bytes()


def test_an_adversary_erases_its_label_and_only_when_it_counts():
    def confusion(strength):
        torch.manual_seed(1)
        contest, encoder = Contest({"F": 0.5, "M": 0.5}, 12, 8), torch.nn.Linear(16, 8)
        optimizer, found = torch.optim.Adam(encoder.parameters(), 3e-3), []
        for _ in range(200):
            sexes, heard = torch.randint(2, (16,)), torch.randn(16, 12, 16)
            heard[..., :2] += sexes[:, None, None]
            crops = torch.cat([encoder(heard), torch.ones(16, 12, 1)], dim=2)
            found.append(contest(crops, sexes))
            optimizer.zero_grad()
            (-strength * found[-1].clamp(max=1.1)).backward(inputs=list(encoder.parameters()))
            optimizer.step()
        return np.mean([one.item() for one in found[-50:]])

    assert confusion(0) + 0.2 < confusion(1)


def test_the_generator_sharpens_what_is_duller_than_the_donors(work, speech):
    torch.manual_seed(1)
    gan = grown(read_student(work / "tiny/pack")).requires_grad_(False)
    gan.decoder.exit.weight.zero_()
    gan.decoder.exit.bias.fill_(2)
    gan.speech.bias.fill_(20)
    resources = Resources(
        None, CPU, None, lambda: Shards(work / "whisper-tiny-1/donors").clips, None
    )
    example = example_of(gan, speech[:9600])
    realism, restraint = (kind(resources, [example]) for kind in (Realism, Restraint))
    # The two take turns: learning at once, they circle, and any one step is a matter of chance.
    for _ in range(100):
        before = realism(example)["realism"]
    realism.critic.learn = lambda terms: None
    optimizer = torch.optim.Adam(gan.generator.requires_grad_().parameters(), 1.5e-3, (0.5, 0.99))
    for _ in range(100):
        example = example_of(gan, speech[:9600])
        terms = realism(example) | restraint(example)
        optimizer.zero_grad()
        sum(terms.values()).backward()
        optimizer.step()
    assert terms["realism"] < before / 2
    plain, spoken = (
        one[..., ENVELOPE] for one in (example.prediction.frames, example.prediction.spoken)
    )
    assert plain.std() == 0 < 0.05 < spoken.std()
    gan.speech.bias.fill_(-200)
    in_a_pause = example_of(gan, speech[:9600]).prediction
    assert torch.equal(in_a_pause.spoken, in_a_pause.frames)


def test_the_asr_loss_needs_no_teacher_and_teaches_the_shipped_pack_its_clips(data, tmp_path):
    words = 'name = "words", steps = 6, crops = 6, whole_clips = true, rate = 0.4, target = "start"'
    words += ', trains = ["encoder", "decoder"], losses = { asr = 5, voice = 1, traits = 1 }'
    settings = {"stages": f"[{{ {words} }}]", "norms": "{}"}
    settings |= {"data": '{ corpora = [{ folder = "speech", language = "en" }] }'}
    settings |= {"teacher": '{ encoder = "openai/whisper-tiny", layer = 1 }'}
    train(data, tmp_path, "--from-pack", SHIPPED_GAN, config=CONFIGS / "gan.toml", **settings)
    before, after = (read_student(pack).eval() for pack in (SHIPPED_GAN, tmp_path / "gan/pack"))
    assert torch.equal(after.generator.exit.weight, before.generator.exit.weight)
    assert len(history_of(tmp_path / "gan")) == 6 and not list(tmp_path.rglob("teacher*"))
    before.add_norms(Norms())
    config = read_config(CONFIGS / "gan.toml", [f"data={settings['data']}"])
    [clips] = read_corpora(config.data.corpora, data).values()
    asr = Asr(Resources(config, CPU, None, None, None), [])

    @torch.no_grad()
    def loss(model):
        torch.manual_seed(1)
        said = [(read_mono(one.path, 16_000), one.about) for one in clips if one.about.text]
        return sum(asr(example_of(model, *one))["asr"] for one in said)

    assert loss(after) < loss(before)


def test_adversaries_need_labels(data, work, tmp_path):
    unlabelled = shutil.copytree(data, tmp_path / "data")
    table = unlabelled / "speech/list.tsv"
    table.write_text(table.read_text().replace("england", "us"))
    copy = with_a_loud_pack(work, tmp_path)
    with pytest.raises(SystemExit, match="accent adversary needs labelled clips"):
        train_gan(unlabelled, copy)
