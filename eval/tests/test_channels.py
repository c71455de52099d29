import numpy as np
import pytest
from fakes import tone
from pytest import approx

from speech_eval import channels
from speech_eval.audio import RATE, resample, rms
from speech_eval.commands import find_command


@pytest.fixture
def random():
    return np.random.default_rng(0)


def decibels(signal, reference):
    return 20 * np.log10(rms(signal) / rms(reference))


def test_noise_is_10_db_down(random):
    noisy, _ = channels.pink_noise(tone(200), random)
    assert decibels(noisy - tone(200), tone(200)) == approx(-10)


def test_the_room_dies_away_by_60_db_in_half_a_second(random):
    response, _ = channels.room(np.eye(1, RATE)[0], random)
    assert decibels(response[4100:5700], response[100:1700]) == approx(-30, abs=1)


def test_g711_is_narrow_and_coarse(random):
    coded, rate = channels.g711(tone(440) + tone(6000), random)
    exact = resample(tone(440), RATE, 8000)
    assert rate == 8000
    assert -45 < decibels((coded - exact)[100:-100], exact) < -30


def test_opus_keeps_the_speech_but_not_the_samples(random, reading):
    speech = reading[0].sound.samples()
    coded, _ = channels.opus(speech, random)
    assert len(coded) == approx(len(speech), abs=RATE / 50)
    assert decibels(coded, speech) == approx(0, abs=1.5)
    assert decibels(coded[:RATE] - speech[:RATE], speech[:RATE]) > -30


def test_one_packet_in_twenty_is_lost_whole(random):
    packets = channels.packet_loss(np.ones(200 * RATE), random)[0].reshape(-1, 320)
    assert set(packets.mean(axis=1)) == {0, 1}
    assert 1 - packets.mean() == approx(0.05, abs=0.006)


def test_quiet_speech_is_at_minus_45_dbfs(random):
    assert decibels(channels.quiet(tone(200), random)[0], np.ones(1)) == approx(-45)


def test_a_command_is_whole_words_that_were_heard_rightly():
    heard = [("TERN", 0.2, 0.5), ("ON", 0.6, 0.8), ("THE", 0.9, 1.0), ("LIGHT", 1.1, 1.4)]
    assert find_command("Turn on the light!", heard) == ("ON THE LIGHT", approx(0.55), approx(1.55))
    assert find_command("Something else", heard) is None
