/** The open microphone. Only the disguised track is ever played or recorded. */

import { type AnonymizedTrack, anonymize, type Options } from "speech-privacy";

const REFUSALS: Record<string, string> = {
  NotAllowedError:
    "The microphone was refused. Allow it in this site's settings, or use a recording.",
  NotFoundError: "No microphone was found. Connect one, or use a recording.",
  NotReadableError: "The microphone could not be opened. Another program may be using it.",
};

export class Microphone {
  private readonly context = new AudioContext();
  private readonly volume = new GainNode(this.context, { gain: 0 });
  private readonly analysers: [AnalyserNode, AnalyserNode];
  private readonly window = new Float32Array(2048);
  private recorder: MediaRecorder | undefined;

  static async open(options: Options): Promise<Microphone> {
    const request = navigator.mediaDevices.getUserMedia({ audio: { channelCount: 1 } });
    const stream = await request.catch((error: Error) => {
      throw new Error(
        REFUSALS[error.name] ?? `The microphone could not be opened: ${error.message}`,
      );
    });
    const [original] = stream.getAudioTracks() as [MediaStreamTrack];
    try {
      return new Microphone(original, await anonymize(original, options));
    } catch (error) {
      original.stop();
      throw error;
    }
  }

  private constructor(
    private readonly original: MediaStreamTrack,
    readonly disguised: AnonymizedTrack,
  ) {
    const analyse = (track: MediaStreamTrack) => {
      const analyser = new AnalyserNode(this.context, { fftSize: this.window.length });
      this.context.createMediaStreamSource(new MediaStream([track])).connect(analyser);
      return analyser;
    };
    this.analysers = [analyse(original), analyse(disguised)];
    this.analysers[1].connect(this.volume).connect(this.context.destination);
  }

  /** The peaks before and after, in dB. */
  levels(): number[] {
    return this.analysers.map((analyser) => {
      analyser.getFloatTimeDomainData(this.window);
      return 20 * Math.log10(this.window.reduce((peak, x) => Math.max(peak, Math.abs(x)), 1e-6));
    });
  }

  setHeard(isHeard: boolean): void {
    this.volume.gain.setTargetAtTime(Number(isHeard), this.context.currentTime, 0.01);
  }

  get isRecording(): boolean {
    return this.recorder?.state === "recording";
  }

  /** It resolves when the recording ends, for whatever reason. */
  record(): Promise<Blob> {
    const recorder = new MediaRecorder(new MediaStream([this.disguised]), {
      audioBitsPerSecond: 128000,
    });
    this.recorder = recorder;
    recorder.start();
    return new Promise((resolve) => {
      recorder.ondataavailable = ({ data }) => resolve(data);
    });
  }

  stopRecording(): void {
    if (this.isRecording) this.recorder?.stop();
  }

  close(): void {
    this.stopRecording();
    this.original.stop();
    this.disguised.stop();
    void this.context.close();
  }
}
