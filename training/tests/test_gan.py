import shutil

import numpy as np
import pytest
import torch
from conftest import SHIPPED_GAN, train
from speech_eval.audio import read_mono

from speech_training.corpora import read_clips
from speech_training.features import log_mels, mel_filters, power_spectra
from speech_training.gan.adversaries import Adversaries
from speech_training.gan.encodings import UNKNOWN, Encodings
from speech_training.gan.examiner import Examiner, plain_words
from speech_training.gan.model import ATTRIBUTES, FURTHER_AHEAD, GanStudent
from speech_training.gan.refinement import Refinement
from speech_training.pack import read_student, write_pack
from speech_training.student import SHAPES
from speech_training.teacher import WIDTH, Teacher
from speech_training.voice_frames import ENVELOPE


def train_gan(corpus, work, *options):
    small = "--steps 4 --encoded-crops 16 --adversary-steps 6 --generator-steps 60"
    start = ["--kind", "gan", "--from-pack", work / "pack", "--bottleneck-from", 0]
    stages = ["--only", "student", "pack", "--out", work / "gan/pack"]
    train(corpus, work, *start, *stages, *small.split(), *options)


def with_a_loud_pack(work, folder):
    """The tiny VAE only mumbles, and the generator learns from speech alone."""
    copy = shutil.copytree(work, folder / "work")
    vae = read_student(copy / "pack").requires_grad_(False)
    vae.decoder.exit.bias += 1.5
    write_pack(vae, copy / "pack", [], {})
    return copy


@pytest.fixture(scope="module")
def gan_work(corpus, work, tmp_path_factory):
    copy = with_a_loud_pack(work, tmp_path_factory.mktemp("gan"))
    train_gan(corpus, copy)
    return copy


def spoken(student, samples, attribute, most=32_000):
    mels = log_mels(power_spectra(torch.from_numpy(samples[:most][: len(samples) // 320 * 320])))[
        None
    ]
    return student.eval().speak(mels, student.donor_codes[:1], attribute)[0].detach()


def test_the_grown_model_says_what_the_vae_says_later(work, speech):
    vae = read_student(work / "pack").eval()
    vae.norm_strength.zero_()
    mels = log_mels(power_spectra(torch.from_numpy(speech[:32_000])))[None]
    expected = vae(mels, vae.donor_codes[:1])[0][0, 40 : -2 * FURTHER_AHEAD]
    found = spoken(GanStudent.grown_from(vae), speech, "accent")[40 + 2 * FURTHER_AHEAD :]
    torch.testing.assert_close(found, expected, atol=1e-4, rtol=0)


@pytest.mark.parametrize("backend", ["builtin", "onnxruntime"])
def test_the_element_runs_each_variant_of_the_new_pack(gan_work, element, speech, backend):
    words = ["gananonymize", f"backend={backend}", f"model={gan_work / 'gan/pack'}"]
    outputs = [element(speech[:32_000], *words, f"attribute={one}") for one in ATTRIBUTES]
    assert all(output.std() > 1e-4 for output in outputs)
    assert len({output.tobytes() for output in outputs}) == len(ATTRIBUTES)


def test_the_trunk_stays_and_both_stages_learn(gan_work):
    vae, gan = (read_student(gan_work / name) for name in ("pack", "gan/pack"))
    assert torch.equal(gan.encoder.second.weight, vae.encoder.second.weight)
    assert all(eraser.narrow.weight.any() for eraser in gan.erasers.values())
    assert gan.generator.exit.weight.any()


def test_a_run_that_is_stopped_in_stage_two_gives_the_same_pack(corpus, work, gan_work, tmp_path):
    copy = with_a_loud_pack(work, tmp_path)
    train_gan(corpus, copy, "--generator-steps", 50)
    train_gan(corpus, copy)
    model = "gan/pack/model.onnx"
    assert (copy / model).read_bytes() == (gan_work / model).read_bytes()


def test_an_adversary_erases_its_label_and_only_when_it_counts(tmp_path):
    def classifiers_loss(strength):
        torch.manual_seed(1)
        student = GanStudent(SHAPES["tiny"]).eval().requires_grad_(False)
        sexes = torch.arange(3000) % 2
        normed = torch.randn(3000, 12, student.shape.width)
        normed[..., :2] += 0.5 * sexes[:, None, None]
        labels = torch.column_stack([torch.randint(UNKNOWN, 2, (3000,)), sexes, sexes.flip(0)])
        is_taught, hidden = torch.ones(3000, 12, dtype=torch.bool), torch.zeros(3000, 12, WIDTH)
        encodings = Encodings(normed, torch.ones(3000, 12, 1), hidden, is_taught, labels)
        stage = Adversaries(student, encodings, tmp_path / f"{strength}.pt")
        student.decoder.entry.weight.zero_()
        list(stage.run(Teacher().requires_grad_(False), 600, strength, crops=8, seed=1))
        return np.mean([losses["gender classifier"] for losses in stage.course.history[-149::3]])

    assert classifiers_loss(0) + 0.12 < classifiers_loss(1)


def test_the_generator_sharpens_what_is_duller_than_the_donors(work, tmp_path):
    torch.manual_seed(1)
    student = GanStudent(SHAPES["tiny"]).eval().requires_grad_(False)
    student.decoder.exit.weight.zero_()
    student.decoder.exit.bias.fill_(2)
    normed, speech = torch.randn(8, 16, student.shape.width), torch.ones(8, 16, 1)
    encodings = Encodings(normed, speech, *torch.zeros(3, 8))
    stage = Refinement(student, encodings, work / "donors", tmp_path / "generator.pt")
    list(stage.run(150, restraint=1, crops=4, seed=1))
    content, code = student.bottleneck(normed), student.donor_codes[:1].expand(8, -1)
    plain, given = student.decoded(content, code, speech)
    spoken, silent = (student.generator(plain, given, gate) for gate in (speech, 0 * speech))
    assert plain[..., ENVELOPE].std() == 0 < 0.05 < spoken[..., ENVELOPE].std()
    assert torch.equal(silent, plain)


def test_the_examiner_knows_right_words_from_wrong_and_ignores_their_spelling(speech):
    levels = (power_spectra(torch.from_numpy(speech)) @ mel_filters() + 1e-10).log10()[None]
    examiner = Examiner(torch.device("cpu"))
    said = plain_words("And Mister John Dashwood had then leisure, to consider")
    right, wrong = (examiner.surprises(levels, words) for words in (said, "and the old man had"))
    assert said == "and mister john dashwood had then leisure to consider"
    assert 2 * right.mean() < wrong.mean()
    assert plain_words("Room 101") == plain_words("Café") == ""


def test_dictation_needs_no_labels_and_teaches_the_shipped_pack_its_clips(corpus, speech, tmp_path):
    options = "--kind gan --dictation-steps 6 --recognition 5 --only dictation pack"
    train(corpus, tmp_path, "--from-pack", SHIPPED_GAN, *options.split())
    before, after = (read_student(pack) for pack in (SHIPPED_GAN, tmp_path / "pack"))
    assert torch.equal(after.generator.exit.weight, before.generator.exit.weight)

    def loss(student):
        torch.manual_seed(1)
        return sum(
            Examiner(torch.device("cpu")).loss(
                spoken(student, read_mono(clip.path, 16_000), "gender", None)[None], clip.text
            )
            for clip in read_clips(corpus)
            if clip.text
        )

    assert loss(after) < loss(before)


def test_it_needs_a_pack_and_labels(corpus, work, tmp_path):
    with pytest.raises(SystemExit, match="starts from a pack"):
        train(corpus, tmp_path, "--kind", "gan")
    unlabelled = shutil.copytree(corpus, tmp_path / corpus.name, ignore=lambda *_: ["list.tsv"])
    with pytest.raises(SystemExit, match="speaker adversary needs labelled clips"):
        train_gan(unlabelled, shutil.copytree(work, tmp_path / "work"))
