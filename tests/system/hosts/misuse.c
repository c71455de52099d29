/* What a program may get wrong. It aborts if the library does not do as its header says. */

#include <assert.h>
#include <speechprivacy.h>
#include <string.h>

static float sound[8000];

static float *loud(void) {
    for (size_t n = 0; n < 8000; n++) sound[n] = n % 100 / 200.0f;
    return sound;
}

static bool is_silent(size_t samples) {
    for (size_t n = 0; n < samples; n++)
        if (sound[n] != 0) return false;
    return true;
}

static bool is_refused(const char *setting, uint32_t rate, size_t channels, const char *cause) {
    char error[256];
    const char *settings[] = {setting, NULL};
    return !speech_privacy_new(settings, rate, channels, error, sizeof error) &&
           strstr(error, cause) && !strstr(error, "secret");
}

int main(void) {
    assert(is_refused("secret", 16000, 1, "name=value"));
    assert(is_refused("voice=\xff", 16000, 1, "UTF-8"));
    assert(is_refused("colour=red", 16000, 1, "cannot set \"colour\""));
    assert(is_refused("voice=nobody", 16000, 1, "the voices are"));
    assert(is_refused("method=pitch", 0, 1, "0 Hz"));
    assert(is_refused("method=pitch", 16000, 9, "9 channels"));

    char error[] = "xxxxxxxx";
    assert(!speech_privacy_set(NULL, "voice=deep", error, 4) && !memcmp(error, "the\0xxxx", 8));
    assert(!speech_privacy_set(NULL, NULL, NULL, 99) && speech_privacy_has_failed(NULL, error, 0));
    speech_privacy_reset(NULL);
    speech_privacy_free(NULL);

    SpeechPrivacy *stream = speech_privacy_new(NULL, 16000, 2, NULL, 0);
    assert(!speech_privacy_set(stream, "batch=2", NULL, 0));
    assert(speech_privacy_process(stream, NULL, NULL, 0));
    assert(!speech_privacy_process(stream, NULL, loud(), 8000) && is_silent(8000));
    assert(!speech_privacy_process(stream, loud(), NULL, 8000));
    speech_privacy_free(stream);

    stream = speech_privacy_new((const char *[]){"method=pitch", NULL}, 16000, 2, NULL, 0);
    assert(speech_privacy_process(stream, loud(), sound, 8000) && !is_silent(8000));
    speech_privacy_reset(stream);
    memset(sound, 0, sizeof sound);
    assert(speech_privacy_process(stream, sound, sound, 8000) && is_silent(8000));
    /* Half a frame. */
    assert(!speech_privacy_process(stream, loud(), sound, 7999) && is_silent(7999));
    assert(!speech_privacy_process(stream, loud(), sound, 8000) && is_silent(8000));
    assert(speech_privacy_has_failed(stream, NULL, 0));
    speech_privacy_free(stream);
}
