import pytest
import torch
from conftest import SHIPPED

from speech_training import voice_frames
from speech_training.features import log_mels, mel_filters, power_spectra
from speech_training.listener import Rendering, listening_loss
from speech_training.pack import read_student


@pytest.fixture(scope="module")
def samples(speech):
    return speech[:48_000]


@pytest.fixture
def frames(samples):
    torch.manual_seed(0)
    student = read_student(SHIPPED).eval().requires_grad_(False)
    mels = log_mels(power_spectra(torch.from_numpy(samples)))[None]
    return student(mels, student.donor_codes.mean(dim=0, keepdim=True))[0]


def voicing(frames):
    return (2 * frames[..., voice_frames.VOICING]).sigmoid()


def test_it_hears_what_the_element_says(frames, samples, element):
    ours = Rendering(frames[..., voice_frames.PITCH]).levels(frames, voicing(frames))[0]
    spoken = power_spectra(torch.tensor(element(samples, "vaeanonymize"))) @ mel_filters()
    theirs = (spoken + 1e-9).log10()

    def likeness(lag):
        pair = torch.stack([ours[lag : lag + 250].flatten(), theirs[:250].flatten()])
        return pair.corrcoef()[0, 1]

    # The model answers 8 frames late, which the element trims.
    assert likeness(8) > 0.9 > likeness(20)


def test_the_loss_is_nothing_for_the_teachers_frames_and_leads_back_to_them(frames):
    wanted = frames.clone()
    wanted[..., voice_frames.VOICING] = voicing(frames)

    def loss(predicted):
        torch.manual_seed(1)
        return listening_loss(predicted, wanted)

    assert loss(frames) < 1e-4
    blurred = frames.clone()
    blurred[..., voice_frames.ENVELOPE] = frames.lerp(frames.roll(4, 1), 0.5)[..., :64]
    before = loss(blurred.requires_grad_())
    before.backward()
    assert loss(blurred - 0.3 * blurred.grad / blurred.grad.norm()) < before
