import { get, openStream, SILENT, UNREACHED } from "./api.js";
import { sleep, whenAborted } from "./dom.js";

const MOST_MINUTES = 10;
const REFUSALS = {
  NotAllowedError: "The page was not allowed to use the microphone.",
  NotReadableError: "The microphone could not be opened. Another program may be using it.",
};
const REFUSED = "The server is full, or could not be reached. A proxy in front of it must pass the Host, Upgrade and Connection headers.";

/** Until `stop`, whatever becomes of the server. It gives a WAV file, with a note if it ended by itself. */
export async function record(settings, stop, card) {
  const [context, blocks] = [new AudioContext(), []];
  const rate = context.sampleRate;
  try {
    const { media, choice } = (await Promise.race([microphone(settings, context, stop, card), whenAborted(stop)])) ?? {};
    if (stop.aborted) return {};
    stream({ ...choice, sample_rate: rate, start: 0 }, blocks, stop, card);
    const note = await new Promise((resolve) => {
      whenAborted(stop).then(resolve);
      media.getTracks()[0].onended = () => resolve("The microphone was disconnected, so the recording ends here.");
      const node = new AudioWorkletNode(context, "capture", { numberOfOutputs: 0 });
      node.port.onmessage = ({ data }) => {
        const seconds = (blocks.push(data) * data.length) / rate;
        card.showLevel(Math.max(...data) / 32767, seconds, 60 * MOST_MINUTES);
        if (seconds >= 60 * MOST_MINUTES) resolve(`The recording stopped at its limit of ${MOST_MINUTES} minutes.`);
      };
      context.createMediaStreamSource(media).connect(node);
    });
    if (note && !blocks.length) throw new Error(note);
    return { file: blocks.length && wav(blocks, rate), note };
  } finally {
    context.close();
  }
}

/** It is given up at `stop`, even if that comes before the permission. */
async function microphone(settings, context, stop, card) {
  if (!navigator.mediaDevices) throw new Error("Browsers allow the microphone only on localhost or over HTTPS.");
  card.showNotice("Connecting…", "Nothing is recorded yet.");
  const given = await settings();
  card.showSettings(given);
  await context.audioWorklet.addModule(new URL("capture.js", import.meta.url)).catch(() => {
    throw new Error(UNREACHED);
  });
  stop.throwIfAborted();
  card.showNotice("Waiting for the microphone…", "Allow it when the browser asks. Nothing is recorded yet.");
  const media = await navigator.mediaDevices.getUserMedia({ audio: { channelCount: 1 } }).catch((error) => {
    throw new Error(REFUSALS[error.name] ?? "No microphone was found.");
  });
  whenAborted(stop).then(() => media.getTracks().forEach((track) => track.stop()));
  context.resume();
  return { media, choice: given.choice };
}

/** Sends the blocks as they come and shows the answers, until `stop` or the end of the connection. */
async function stream(options, blocks, stop, card) {
  const onTrouble = (cause) => stop.aborted || card.showNotice("Recording…", `${cause} The recording goes on, and is kept.`);
  card.showNotice("Recording…", "");
  const socket = openStream(options);
  let [sent, cause, update] = [0, REFUSED, { event: "guess", status: "uncertain", ranking: [] }];
  const sending = setInterval(() => {
    while (socket.readyState === WebSocket.OPEN && sent < blocks.length) socket.send(blocks[sent++]);
  }, 100);
  whenAborted(stop).then(() => socket.close());
  socket.onopen = () => {
    cause = "The connection to the server was lost.";
    card.showLive(update);
  };
  socket.onmessage = ({ data }) => {
    const message = JSON.parse(data);
    if (message.error) cause = `Live answers have ended: ${message.error}.`;
    else card.showLive((update = message));
  };
  socket.onclose = () => {
    clearInterval(sending);
    onTrouble(cause);
  };
  // A stream that has decided sends nothing more, so only asking shows that the server has frozen.
  for (let wasSilent = false; ; await sleep(2000)) {
    const isSilent = await get("healthz", {}, { patience: 3000 }).then(() => false, () => true);
    if (socket.readyState > WebSocket.OPEN) return;
    if (isSilent) onTrouble(SILENT);
    else if (wasSilent) card.showLive(update);
    wasSilent = isSilent;
  }
}

function wav(blocks, rate) {
  const size = blocks.reduce((sum, block) => sum + block.byteLength, 0);
  const [words, halves] = [(...all) => new Uint32Array(all), (...all) => new Uint16Array(all)];
  const format = [words(16), halves(1, 1), words(rate, 2 * rate), halves(2, 16)];
  return new File(["RIFF", words(36 + size), "WAVEfmt ", ...format, "data", words(size), ...blocks], "microphone.wav", { type: "audio/wav" });
}
