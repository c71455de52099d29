import numpy as np
import onnxruntime
import pytest
import torch
from conftest import SHIPPED_STUDIO
from safetensors.numpy import save_file
from speech_eval import channels
from speech_eval.audio import to_pcm16

from speech_training.config import Corpus, DenoiserSettings
from speech_training.data.augmentation import Surroundings
from speech_training.data.hums import hum
from speech_training.data.shards import Description, StoredClip
from speech_training.denoiser_training import spectral_loss, train_denoiser
from speech_training.export.chunk_writer import ChunkWriter
from speech_training.export.denoiser_graph import denoised, read_denoising
from speech_training.export.studio_pack import read_denoiser
from speech_training.mixtures import Mixtures
from speech_training.models.denoiser import Denoiser


@pytest.fixture(scope="module")
def shipped():
    denoiser = read_denoiser(SHIPPED_STUDIO, DenoiserSettings())
    return lambda samples: denoiser(torch.tensor(samples).float()[None])[0].detach().numpy()


def decibels_over_error(clean, sound):
    """The test clip has an offset, which may go."""
    return 20 * np.log10(clean.std() / (sound - clean).std())


@pytest.mark.parametrize("length", [320, 3280, 5119])
def test_unmasked_spectra_give_the_sound_back_in_place(length):
    model, sound = Denoiser(), torch.linspace(0, 900, length).square().sin()[None]
    assert torch.allclose(model.sounds(model.spectra(sound))[:, :length], sound, atol=1e-5)


def test_the_graph_does_what_the_weights_read_from_it_do(speech, tmp_path):
    torch.manual_seed(1)
    save_file({}, tmp_path / "none")
    model, writer = Denoiser(), ChunkWriter(torch.nn.Module(), tmp_path / "none", "")
    writer.output("sound", denoised(writer, model, writer.input("samples", "length")), "length")
    session = onnxruntime.InferenceSession((graph := writer.finish()).SerializeToString())
    for samples in (speech[16_000:][: 16 * 320 + 80], np.zeros(32 * 320 + 80, "f")):
        [sound] = session.run(None, {"samples": samples})
        for one, error in ((read_denoising(graph), 1e-5), (model, 1e-2)):
            assert np.allclose(sound, one(torch.tensor(samples)[None])[0].detach(), atol=error)


def test_it_learns(speech):
    clips = [StoredClip(Description("clip", "speech"), {"samples": to_pcm16(speech)})]
    mixtures = Mixtures(clips, [Corpus("speech")], Surroundings([], []), 8, 1, torch.device("cpu"))
    model, _ = train_denoiser(DenoiserSettings(steps=100, seconds=12, warm_up_steps=5), mixtures, 1)
    noisy, clean = map(model.spectra, mixtures.draw(16, 100))
    assert spectral_loss(model.masked(noisy), clean) < 0.8 * spectral_loss(noisy, clean)


def test_the_shipped_one_takes_noise_out_at_any_level(shipped, speech):
    noisy, _ = channels.pink_noise(speech, np.random.default_rng(1))
    assert decibels_over_error(speech, shipped(noisy)) > decibels_over_error(speech, noisy) + 2
    assert np.allclose(1000 * shipped(noisy / 1000), shipped(noisy), atol=1e-3)


def test_the_shipped_one_keeps_whispers_hums_and_a_softer_turn(shipped, speech):
    random = np.random.default_rng(2)
    for sound in (speech, channels.whispered(speech, random)[0], hum(random).samples):
        assert decibels_over_error(sound, shipped(sound)) > 15
    for soft in np.outer([0.3, 0.1], speech[48_000:96_000]):
        assert decibels_over_error(soft, shipped(np.append(speech[:48_000], soft))[48_000:]) > 12


def test_a_pack_s_denoiser_is_not_taken_for_other_settings():
    assert read_denoiser(SHIPPED_STUDIO, DenoiserSettings(steps=1)) is None
