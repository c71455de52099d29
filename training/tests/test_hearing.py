from types import SimpleNamespace

import pytest
import torch
from conftest import CONFIGS, SHIPPED, frames_of

from speech_training.config import Rendering, read_config
from speech_training.data import voice_frames
from speech_training.data.features import band_levels, power_spectra
from speech_training.export.live_pack import read_student
from speech_training.live.hearing import Hearing, articulation_only
from speech_training.losses.rendering import Excitation, sharpened
from speech_training.models import whisper

# The model answers so many frames late, which the element trims.
LATE = 8


@pytest.fixture(scope="module")
def samples(speech):
    return speech[:48_000]


@pytest.fixture
def frames(samples):
    torch.manual_seed(0)
    return frames_of(read_student(SHIPPED), samples)


def test_it_hears_what_the_element_says(frames, samples, element):
    shaped = sharpened(frames, read_config(CONFIGS / "vae.toml").rendering)
    ours = Excitation(frames[..., voice_frames.PITCH]).levels(shaped)[0]
    # Losses hear the model's own intonation.
    said = element(samples, "vaeanonymize", "prosody=replace")
    theirs = band_levels(power_spectra(torch.tensor(said))).clamp(min=-9)

    def likeness(lag):
        pair = torch.stack([ours[lag : lag + 250].flatten(), theirs[:250].flatten()])
        return pair.corrcoef()[0, 1]

    assert likeness(LATE) > 0.9 > likeness(20)


def losses_of(spoken, wanted, samples, detail=1.0):
    wanted, flag = wanted.clone(), torch.ones(1, 1, 1)
    wanted[..., voice_frames.VOICING].sigmoid_()
    levels = band_levels(power_spectra(torch.from_numpy(samples)))[None, 1 : 1 + wanted.shape[1]]
    batch = SimpleNamespace(
        frames=wanted, clean_levels=levels, detail=detail * flag, takes_phonemes=flag > 0
    )
    encoder = whisper.whisper(whisper.TINY, torch.device("cpu")).encoder
    torch.manual_seed(1)
    return Hearing(encoder, Rendering())(spoken, batch)


def test_the_loss_is_nothing_for_the_teachers_frames_and_leads_back_to_them(frames, samples):
    wanted = frames[:, LATE:]
    assert all(losses_of(wanted, wanted, samples)[one] < 1e-3 for one in ("perceptual", "lasting"))
    blurred = wanted.clone()
    blurred[..., voice_frames.ENVELOPE] = wanted.lerp(wanted.roll(4, 1), 0.5)[..., :64]
    before = losses_of(blurred.requires_grad_(), wanted, samples)["perceptual"]
    before.backward()
    nearer = blurred - 0.3 * blurred.grad / blurred.grad.norm()
    assert losses_of(nearer, wanted, samples)["perceptual"] < before


def test_hearing_wants_the_clean_clip_in_step(frames, samples):
    crops = (frames[:, first:][:, :260] for first in (LATE, LATE - 4, LATE + 4))
    in_step, *others = (losses_of(crop, crop, samples)["hearing"] for crop in crops)
    assert in_step < min(others)


def test_hearing_teaches_no_flutter_or_voicing_and_nothing_in_a_pause():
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
    assert taught((-1) ** time)[2:38].abs().max() < 0.05
