import shutil

import numpy as np
import onnxruntime
import pytest
import torch
from conftest import CONFIGS, SHIPPED_STUDIO, history_of, train
from safetensors.numpy import load_file
from scipy import signal
from speech_eval.models.runtime import model_folder

from speech_training.data.alignment import ANY_LENGTH, align, is_speech
from speech_training.data.hums import hum
from speech_training.data.scripts import Script, Scripts
from speech_training.export.manifest import manifest_of, read_graph
from speech_training.export.studio_graphs import ContentEncoderWriter, read_translation
from speech_training.losses.priors import LastingErrors
from speech_training.models import wav2vec2
from speech_training.models.denoiser import Denoiser
from speech_training.models.translator import FRAME_VALUES, Translator


def test_alignment_finds_each_tokens_frames_and_skips_none():
    random = np.random.default_rng(1)
    priors = random.normal(size=(6, 20))
    places = np.repeat(np.arange(6), [3, 1, 7, 2, 1, 4])
    heard, free = priors[places] + random.normal(0, 0.3, (18, 20)), np.full(6, ANY_LENGTH)
    assert np.array_equal(align(heard, priors, free), places)
    assert set(align(priors[[0] * 9 + [5] * 9], priors, free)) == set(range(6))


def test_tokens_that_sound_alike_get_their_usual_lengths_and_a_pause_the_rest():
    places = align(np.zeros((90, 4)), np.zeros((4, 4)), np.array([2, 6, ANY_LENGTH, 3]))
    assert list(np.bincount(places)) == [2, 6, 79, 3]


def test_only_the_middle_of_a_long_run_of_blanks_is_a_pause():
    is_sound = np.repeat([True, False, True, False, True], [5, 10, 5, 30, 5])
    assert np.array_equal(np.flatnonzero(~is_speech(is_sound)), np.arange(26, 44))


def lasting_loss(errors, lengths=(11, 11)):
    """Of clips in which 20 tokens last as long as `lengths` say, and 20 others as usual."""
    priors = np.random.default_rng(1).normal(size=(40, 20)) + np.arange(40)[:, None] // 20
    scripts = [
        Script(0, np.arange(40), priors, np.full(40, 10), np.ones(40, bool), places)
        for places in (np.arange(40).repeat([n] * 20 + [11] * 20) for n in (11, *lengths))
    ]
    clips = [
        (torch.tensor(priors[script.places] + error).float()[None], [script])
        for script, error in zip(scripts[1:], errors, strict=True)
    ]
    return LastingErrors([scripts[:1]], 1)(clips)


def test_only_errors_that_last_and_differ_between_clips_are_lasting():
    random = np.random.default_rng(2)
    own = lasting_loss(random.normal(0, 0.3, (2, 20)))
    assert lasting_loss(random.normal(0, 0.3, (2, 440, 20))) < 0.15 * own
    assert lasting_loss(random.normal(0, 0.3, (1, 20)).repeat(2, axis=0)) < 0.01 * own


def test_drawing_some_sounds_out_is_a_lasting_error():
    assert lasting_loss([0, 0], lengths=(11, 16)) > 100 * lasting_loss([0, 0])


def test_a_low_pure_tone_does_not_break_the_first_norm():
    weights = model_folder(wav2vec2.MODEL) / "model.safetensors"
    writer, stored = ContentEncoderWriter(Denoiser(), Translator(), weights), load_file(weights)
    _, filters, _ = writer._first_layer(writer.input("samples", "count", 5))
    writer.output("filters", filters, 512, 10)
    session = onnxruntime.InferenceSession(writer.finish().SerializeToString())
    given = {one["input"]: stored[f"wav2vec2.{one['input']}"] for one in writer.external}
    encode = wav2vec2.Wav2Vec2Features(1, torch.device("cpu"))
    for hertz in range(100, 300, 20):
        tone = np.sin(2 * np.pi * hertz * np.arange(48_000) / 16_000).astype("f")
        assert np.isfinite(session.run(None, given | {"samples": tone.reshape(-1, 5)})).all()
        assert np.isfinite(encode(tone)).all()


def train_studio(data, work, /, *options, **settings):
    small = {"data": '{ corpora = [{ folder = "speech", language = "en" }], recitals = 8 }'}
    small |= {"teacher__donor_minutes": 0.1, "teacher__steps": 4}
    small |= {"stages__0__steps": 8, "stages__1__steps": 8, "stages__2__steps": 0}
    small |= {"stages__3__steps": 0}
    if "--from-pack" not in options:
        small |= {"denoiser": "{ steps = 2, seconds = 2, noises = 2 }"}
    train(data, work, *options, config=CONFIGS / "studio-english.toml", **small | settings)
    return work / "studio-english"


def translator_of(pack):
    with manifest_of(pack) as manifest:
        read_translation(read_graph(pack / "ear.onnx", manifest["ear"]), translator := Translator())
    return translator


@pytest.fixture(scope="module")
def run(data, tmp_path_factory):
    return train_studio(data, tmp_path_factory.mktemp("studio"))


def test_a_studio_pack_learns_and_runs_in_the_element(run, element, speech):
    assert history_of(run)[-1]["pauses"] < history_of(run)[0]["pauses"]
    output = element(speech[:32_000], "vaeanonymize", f"model={run / 'pack'}")
    assert len(output) == 32_000 and output.std() > 1e-4


def test_a_later_stage_learns_hums(data, run, tmp_path):
    work = shutil.copytree(run.parent, tmp_path / "work")
    stage = {"steps": 12, "hum_share": 1, "seconds": 3, "rate": 2, "warm_up_steps": 1}
    later = train_studio(data, work, **{f"stages__2__{k}": value for k, value in stage.items()})
    losses = [step["priors"] for step in history_of(later)[-12:]]
    assert np.mean(losses[-3:]) < 0.8 * np.mean(losses[:3])


def test_the_last_stage_aligns_each_clip_once(data, run, tmp_path, monkeypatch):
    work, aligned, of = shutil.copytree(run.parent, tmp_path / "work"), [], Scripts.of
    monkeypatch.setattr(Scripts, "of", lambda *given: aligned.append(given[1].about) or of(*given))
    later = train_studio(data, work, stages__3__steps=3, stages__3__hum_share=0)
    assert len(aligned) == len(set(aligned)) > 1
    assert all(step["lasting"] > 0 for step in history_of(later)[-3:])


def test_the_graph_hears_the_chunks_mean_as_the_translator_does():
    translator, features = translator_of(SHIPPED_STUDIO).eval(), torch.randn(60, wav2vec2.WIDTH)
    weights = model_folder(wav2vec2.MODEL) / "model.safetensors"
    writer = ContentEncoderWriter(Denoiser(), translator, weights)
    frames = writer._translation(writer.input("rows", *features.shape))
    writer.output("frames", frames, 2 * len(features), FRAME_VALUES)
    session = onnxruntime.InferenceSession(writer.finish().SerializeToString())
    ours = torch.from_numpy(session.run(None, {"rows": features.numpy()})[0][:, -1])
    assert torch.allclose(ours, translator(features)[1], atol=1e-2)
    translator.contexts = Translator().contexts
    assert not torch.allclose(ours, translator(features)[1], atol=1e-2)


def test_the_shipped_pack_hums_through_the_nose(element):
    hums = [0.3 * hum(np.random.default_rng([7, number])).samples for number in range(5)]
    said = element(np.concatenate(hums).astype("f"), "vaeanonymize", "model=studio")
    hertz, power = signal.welch(said, 16_000)
    assert said.std() > 0.01 and power[hertz > 500].sum() < 0.03 * power.sum()


def test_the_shipped_pack_trains_on_with_no_teacher_and_its_own_denoiser(data, run, tmp_path):
    left_out = shutil.ignore_patterns(run.name, "donors", "teacher-*", "denoiser-*")
    work = shutil.copytree(run.parent, tmp_path / "work", ignore=left_out)
    steps = {"stages__0__steps": 0, "stages__1__steps": 1}
    later = train_studio(data, work, "--from-pack", SHIPPED_STUDIO, **steps)
    assert not [*work.rglob("teacher*"), *work.rglob("denoiser*")]
    assert history_of(later)[0]["priors"] < 0.9 * history_of(run)[-1]["priors"]
    with manifest_of(SHIPPED_STUDIO) as shipped, manifest_of(later / "pack") as written:
        assert written["donors"] == shipped["donors"]
    before, after = (translator_of(pack).exit.weight for pack in (SHIPPED_STUDIO, later / "pack"))
    assert 0 < torch.dist(before, after) < 0.05 * before.norm()
