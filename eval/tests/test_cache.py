import pytest
from fakes import population

from speech_eval.cache import remember_each


def test_an_interrupted_job_resumes_and_a_new_recipe_starts_afresh():
    sounds = [clip.sound for clip in population(2, 1)]
    names, computed = [sound.digest for sound in sounds], []

    def name(sound):
        computed.append(sound.digest)
        if len(computed) == 3:
            raise KeyboardInterrupt
        return sound.digest

    with pytest.raises(KeyboardInterrupt):
        remember_each("", "first recipe", sounds, name)
    assert remember_each("", "first recipe", sounds, name) == names
    assert computed == names[:3] + names[2:]
    assert remember_each("", "second recipe", sounds, lambda _: "new", jobs=2) == ["new"] * 4
