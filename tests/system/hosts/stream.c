/* Anonymizes standard input in place, in buffers of many sizes, and takes out the delay.
 * Usage: stream RATE CHANNELS BYTES_A_SAMPLE SETTING...
 * A setting after "+" is set once the stream is made. The status is 3 if processing allocated. */

#include <errno.h>
#include <speechprivacy.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

void *__libc_malloc(size_t);
void *__libc_calloc(size_t, size_t);
void *__libc_realloc(void *, size_t);
void *__libc_memalign(size_t, size_t);
void __libc_free(void *);

static _Thread_local size_t calls;
void *malloc(size_t size) { return calls++, __libc_malloc(size); }
void *calloc(size_t count, size_t size) { return calls++, __libc_calloc(count, size); }
void *realloc(void *old, size_t size) { return calls++, __libc_realloc(old, size); }
void free(void *old) { calls++, __libc_free(old); }
int posix_memalign(void **place, size_t alignment, size_t size) {
    return calls++, (*place = __libc_memalign(alignment, size)) ? 0 : ENOMEM;
}

static _Alignas(float) char sound[1 << 25];

int main(int count, const char **words) {
    const char *later = words[count - 1][0] == '+' ? words[count - 1] + 1 : NULL;
    if (later) words[count - 1] = NULL;
    size_t channels = atoi(words[2]), width = atoi(words[3]), frame = channels * width;
    char error[256] = "";
    SpeechPrivacy *stream = speech_privacy_new(words + 4, atoi(words[1]), channels, error, sizeof error);
    if (stream && calls == 0) return fputs("allocations are not being counted", stderr), 4;
    if (later && !speech_privacy_set(stream, later, error, sizeof error)) return fputs(error, stderr), 1;

    /* As a careless program would, it goes on even with no stream. */
    size_t frames = fread(sound, frame, sizeof sound / frame / 2, stdin);
    size_t delay = speech_privacy_delay(stream), calls_before = calls;
    bool is_fine = true;
    for (size_t done = 0, size = 1; done < frames + delay; done += size) {
        size = (size * 31 + 7) % 2000;
        if (size > frames + delay - done) size = frames + delay - done;
        void *place = sound + done * frame;
        is_fine &= width == 2 ? speech_privacy_process_i16(stream, place, place, size * channels)
                              : speech_privacy_process(stream, place, place, size * channels);
    }
    bool has_allocated = calls != calls_before;
    fwrite(sound + delay * frame, frame, frames, stdout);
    bool has_failed = !stream || speech_privacy_has_failed(stream, error, sizeof error);
    speech_privacy_free(stream);
    fputs(error, stderr);
    return !is_fine ? 1 : has_allocated && !has_failed ? 3 : 0;
}
