from types import SimpleNamespace

import pytest
import torch
from conftest import BLEND, SHIPPED, mels_of
from speech_eval.audio import to_pcm16

from speech_training.config import Rendering
from speech_training.data import voice_frames
from speech_training.data.features import mel_filters, power_spectra
from speech_training.data.shards import Description, StoredClip
from speech_training.export.live_pack import read_student
from speech_training.losses.asr import Recognizer, can_be_marked, plain_words
from speech_training.losses.hearing import Hearing, articulation_only
from speech_training.losses.perceptual import perceptual_loss, with_voicing_as_a_share
from speech_training.losses.rendering import Excitation


@pytest.fixture(scope="module")
def samples(speech):
    return speech[:48_000]


@pytest.fixture
def frames(samples):
    torch.manual_seed(0)
    student = read_student(SHIPPED).eval().requires_grad_(False)
    return student(mels_of(samples), BLEND, "").frames


def test_it_hears_what_the_element_says(frames, samples, element):
    ours = Excitation(frames[..., voice_frames.PITCH]).levels(with_voicing_as_a_share(frames))[0]
    # Losses hear the model's own intonation.
    said = element(samples, "vaeanonymize", "prosody=replace")
    spoken = power_spectra(torch.tensor(said)) @ mel_filters()
    theirs = (spoken + 1e-9).log10()

    def likeness(lag):
        pair = torch.stack([ours[lag : lag + 250].flatten(), theirs[:250].flatten()])
        return pair.corrcoef()[0, 1]

    # The model answers 8 frames late, which the element trims.
    assert likeness(8) > 0.9 > likeness(20)


def test_the_loss_is_nothing_for_the_teachers_frames_and_leads_back_to_them(frames):
    wanted = with_voicing_as_a_share(frames)

    def loss(predicted):
        torch.manual_seed(1)
        return perceptual_loss(predicted, wanted)

    assert loss(frames) < 1e-4
    blurred = frames.clone()
    blurred[..., voice_frames.ENVELOPE] = frames.lerp(frames.roll(4, 1), 0.5)[..., :64]
    before = loss(blurred.requires_grad_())
    before.backward()
    assert loss(blurred - 0.3 * blurred.grad / blurred.grad.norm()) < before


def example_of(spoken, wanted, samples, first, source):
    clip = StoredClip(Description("clip"), {"samples": to_pcm16(samples)})
    return SimpleNamespace(
        batch=SimpleNamespace(clips=[clip], firsts=[first], blend=BLEND),
        prediction=SimpleNamespace(spoken=spoken),
        target=SimpleNamespace(frames=with_voicing_as_a_share(wanted), source=source),
    )


def test_hearing_wants_the_clean_clip_in_step_or_else_the_anchors_speech(frames, speech):
    crop = frames[:, 28:268]
    others = [example_of(crop, crop, speech, first, "teacher") for first in range(0, 200, 7)]
    hearing = Hearing(SimpleNamespace(config=SimpleNamespace(rendering=Rendering())), others)

    def loss(spoken, first, source):
        torch.manual_seed(1)
        return hearing(example_of(spoken, crop, speech, first, source))["hearing"]

    # The crop answers the clip from its tenth step on.
    assert loss(crop, 10, "teacher") < min(loss(crop, first, "teacher") for first in (8, 12))
    assert loss(crop, 50, "anchor") < 0.3 * loss(crop.roll(6, 1), 50, "anchor")


def test_hearing_teaches_no_flutter_colour_or_voicing_and_nothing_in_a_pause():
    is_speech = (torch.arange(60) < 40).float()[None, :, None]

    def taught(pull):
        frames = torch.ones(1, 60, voice_frames.SIZE, requires_grad=True)
        same = articulation_only(frames, is_speech)
        assert torch.equal(same, frames)
        (same * pull[:, None]).sum().backward()
        return frames.grad[0]

    time = torch.arange(60.0)
    movement = taught((time * torch.pi / 10).sin())
    assert movement[5, voice_frames.ENVELOPE].min() > 0.9
    assert not movement[:, voice_frames.ENVELOPE.stop :].any() and not movement[41:].any()
    for pull in (torch.ones(60), (-1) ** time):
        assert taught(pull)[2:38].abs().max() < 0.05


def test_the_recognizer_knows_right_words_from_wrong_and_ignores_their_spelling(speech):
    levels = (power_spectra(torch.from_numpy(speech)) @ mel_filters() + 1e-10).log10()[None]
    recognizer = Recognizer(torch.device("cpu"))
    said = plain_words("And Mister John Dashwood had then leisure, to consider")
    right, wrong, foreign = (
        recognizer.surprises(levels, *given)
        for given in ((said, "en"), ("and the old man had", "en"), ("größe 你好 привет", "de"))
    )
    assert said == "and mister john dashwood had then leisure to consider"
    assert 2 * right.mean() < min(wrong.mean(), foreign.mean()) and foreign.isfinite().all()


def test_only_words_whose_sound_is_known_are_marked():
    def is_marked(text, language):
        return can_be_marked(Description("", language=language, text=text))

    assert is_marked("Café!", "fr") and is_marked("你好", "zh-CN")
    assert not is_marked("Room 101", "en") and not is_marked("Saluton", "eo")
