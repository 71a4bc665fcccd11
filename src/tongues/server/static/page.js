import * as api from "./api.js";
import { Candidates } from "./candidates.js";
import { Card } from "./card.js";
import { announce, byId, element } from "./dom.js";
import { record } from "./microphone.js";

const candidates = new Candidates();
const choice = () => ({ model: byId("model").value, languages: candidates.codes });

let loaded = loadModels();
let uploads = Promise.resolve();
let recording = null;

async function loadModels() {
  try {
    const models = await api.get("v1/models");
    byId("model").replaceChildren(...models.map(({ name }) => element("option", { value: name }, name)));
    byId("unlock").hidden = true;
    await loadLanguages();
  } catch (error) {
    if (error.status !== 401) return new Card("The server", new Map()).showError(error.message);
    if (!byId("unlock").hidden) byId("token").labels[0].textContent = "That token is wrong. Try again";
    byId("unlock").hidden = false;
    byId("token").focus();
  }
}

async function loadLanguages() {
  candidates.offer(await api.get("v1/languages", { model: byId("model").value }));
}

async function identify(files) {
  await loaded;
  const chosen = choice();
  const cards = files.toReversed().map((file) => new Card(file.name, candidates.languages)).reverse();
  cards.forEach((card, index) => {
    card.showWork("Waiting…");
    // One at a time, which leaves the server's other places to other people.
    uploads = uploads.then(() => upload(files[index], chosen, card));
  });
  cards[0]?.reveal();
}

async function upload(file, chosen, card) {
  try {
    const onProgress = (share) => card.showWork(share < 1 ? "Uploading…" : "Listening…", share);
    const [first, ...others] = await api.timelines(file, chosen, card.signal, onProgress);
    card.showTimeline(file, first);
    for (const timeline of others) {
      card = new Card(`${file.name}, track ${timeline.track + 1}`, card.languages, card);
      card.showTimeline(file, timeline);
    }
  } catch (error) {
    if (!card.signal.aborted) card.showError(error.message.replace(`${file.name}: `, ""));
  }
}

async function toggleMicrophone() {
  if (recording) return recording.abort();
  const [button, stop] = [byId("microphone"), (recording = new AbortController())];
  const label = button.textContent;
  await loaded;
  const card = new Card("Microphone", candidates.languages);
  card.signal.addEventListener("abort", () => stop.abort());
  card.showLive({ event: "guess", status: "uncertain", ranking: [] });
  card.reveal();
  Object.assign(button, { textContent: "Stop listening", className: "recording" });
  announce("Listening.");
  try {
    const file = await record(choice(), stop.signal, (update) => card.showLive(update));
    if (!card.signal.aborted) identify([file]);
    card.remove();
  } catch (error) {
    card.showError(error.message);
  } finally {
    Object.assign(button, { textContent: label, className: "" });
    recording = null;
  }
}

byId("choose").onclick = () => byId("files").click();
byId("files").onchange = ({ target }) => {
  identify([...target.files]);
  target.value = "";
};
byId("microphone").onclick = toggleMicrophone;
byId("model").onchange = () => (loaded = loadLanguages());
byId("unlock").onsubmit = (event) => {
  event.preventDefault();
  api.setToken(byId("token").value.trim());
  loaded = loadModels();
};
for (const button of byId("examples").querySelectorAll("button")) {
  const name = button.dataset.example;
  button.onclick = async () => identify([new File([await (await fetch(`static/examples/${name}`)).blob()], name)]);
}
for (const type of ["dragover", "dragleave", "drop"]) {
  document.addEventListener(type, (event) => {
    event.preventDefault();
    document.body.classList.toggle("dragging", type === "dragover");
    if (type === "drop") identify([...event.dataTransfer.files]);
  });
}
