const BLOCK_SAMPLES = 4096;

/** Runs on the audio thread, and posts the microphone's samples as 16-bit blocks. */
registerProcessor(
  "capture",
  class extends AudioWorkletProcessor {
    #block = new Int16Array(BLOCK_SAMPLES);
    #filled = 0;

    process([[samples = []]]) {
      for (const sample of samples) {
        this.#block[this.#filled++] = Math.max(-1, Math.min(1, sample)) * 32767;
        if (this.#filled === BLOCK_SAMPLES) {
          this.port.postMessage(this.#block);
          this.#filled = 0;
        }
      }
      return true;
    }
  },
);
