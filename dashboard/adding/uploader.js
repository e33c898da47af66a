// Sends files in slices. The server says how much it has, so any interruption resumes where it stopped.

const SLICE_BYTES = 8 << 20;
const SAMPLE_BYTES = 1 << 16;
const LONGEST_RETRY_MS = 15000;

// On the window, so that uploads go on while the user looks at other pages.
const shared = (window.hubbubUploads ??= { entries: [], sending: false, skipped: [], view: null });

class Refusal extends Error {}

// Recorders reuse names, sizes and dates, so a file is known by samples of its content.
async function tokenOf(file) {
  let hash = 0x811c9dc5;
  for (const share of [0, 0.25, 0.5, 0.75, 1]) {
    const start = Math.max(0, Math.floor((file.size - SAMPLE_BYTES) * share));
    for (const byte of new Uint8Array(await file.slice(start, start + SAMPLE_BYTES).arrayBuffer())) {
      hash = Math.imul(hash ^ byte, 0x01000193);
    }
  }
  return `${hash >>> 0}-${file.lastModified}`;
}

async function ask(entry, url, options) {
  for (let waitMs = 500; ; waitMs = Math.min(2 * waitMs, LONGEST_RETRY_MS)) {
    try {
      const response = await fetch(url, { ...options, signal: entry.stopper.signal, redirect: "manual" });
      if (response.ok) {
        entry.note = "";
        return (await response.json()).received;
      }
      if (response.status === 401 || response.type === "opaqueredirect") {
        throw new Refusal("You were signed out. Sign in and choose the file again to go on.");
      }
      if (response.status < 502) throw new Refusal((await response.text()).slice(0, 400));
    } catch (error) {
      if (error instanceof Refusal || entry.stopper.signal.aborted) throw error;
    }
    await entry.file.slice(0, 1).arrayBuffer(); // fails if it was the drive that went, not the network
    entry.note = "Connection lost. Trying again…";
    draw();
    await new Promise((resume) => setTimeout(resume, waitMs));
  }
}

async function send(entry) {
  const { file } = entry;
  const query = new URLSearchParams({ name: entry.name, size: file.size, token: await tokenOf(file) });
  const url = `${entry.url}&${query}`;
  entry.sent = entry.firstSent = await ask(entry, url, { cache: "no-store" });
  entry.startedMs = performance.now();
  while (entry.sent < file.size) {
    draw();
    const body = file.slice(entry.sent, entry.sent + SLICE_BYTES);
    entry.sent = await ask(entry, `${url}&offset=${entry.sent}`, { method: "PUT", body });
  }
}

async function sendAll() {
  if (shared.sending) return;
  shared.sending = true;
  window.onbeforeunload = () => true;
  for (let entry; (entry = shared.entries.find((one) => !one.problem)); ) {
    try {
      await send(entry);
      forget(entry);
    } catch (error) {
      const unreadable = "It can no longer be read. Connect its drive and choose it again to go on.";
      entry.problem = error instanceof Refusal ? error.message : unreadable;
    }
  }
  shared.sending = false;
  window.onbeforeunload = null;
  draw();
  shared.view?.tell();
}

function forget(entry) {
  entry.stopper.abort();
  shared.entries = shared.entries.filter((one) => one !== entry);
}

function choose(files, { url, suffixes, clutter }) {
  const isClutter = (part) => part.startsWith(".") || clutter.includes(part.toLowerCase());
  const isWanted = ({ name, inFolder }) =>
    !name.split("/").some(isClutter) && (!inFolder || suffixes.some((end) => name.toLowerCase().endsWith(end)));
  const wanted = files.filter(isWanted);
  shared.skipped = files.filter((file) => !isWanted(file) && !file.name.split("/").some(isClutter)).map(({ name }) => name);
  shared.entries = shared.entries.filter((entry) => !entry.problem);
  for (const { file, name } of wanted) {
    shared.entries.push({ file, name, url, sent: 0, stopper: new AbortController() });
  }
  sendAll();
  shared.view?.tell();
}

async function filesUnder(entry, inFolder = false) {
  if (entry.isFile) {
    const file = await new Promise((resolve, reject) => entry.file(resolve, reject));
    return [{ file, name: entry.fullPath.slice(1), inFolder }];
  }
  const reader = entry.createReader();
  const found = [];
  for (let batch; (batch = await new Promise((resolve) => reader.readEntries(resolve, () => resolve([])))).length; ) {
    for (const child of batch) found.push(...(await filesUnder(child, true)));
  }
  return found;
}

function sizeText(bytes) {
  return bytes >= 1e9 ? `${(bytes / 1e9).toFixed(1)} GB` : `${(bytes / 1e6).toFixed(bytes < 1e7 ? 1 : 0)} MB`;
}

function statusText({ file, sent, firstSent, startedMs, note, problem }) {
  if (problem || note) return problem || note;
  if (!startedMs) return `Waiting, ${sizeText(file.size)}`;
  const leftS = (((performance.now() - startedMs) / 1000) * (file.size - sent)) / (sent - firstSent);
  const left = !isFinite(leftS) ? "" : leftS < 60 ? ", under a minute left" : `, ${Math.round(leftS / 60)} min left`;
  return `${sizeText(sent)} of ${sizeText(file.size)}${firstSent ? " (resumed)" : ""}${left}`;
}

function rowOf(entry, root) {
  const row = (entry.row ??= root.querySelector("template").content.firstElementChild.cloneNode(true));
  row.className = entry.problem ? "problem" : "";
  row.querySelector(".name").textContent = entry.name;
  row.querySelector(".status").textContent = statusText(entry);
  row.querySelector("progress").value = entry.sent / (entry.file.size || 1);
  row.querySelector("button").textContent = entry.problem ? "Dismiss" : "Stop";
  row.querySelector("button").onclick = () => {
    forget(entry);
    draw();
  };
  return row;
}

function draw() {
  const root = shared.view?.root;
  if (!root) return;
  const list = root.querySelector("ul");
  const queued = shared.entries.filter((entry) => !entry.problem);
  const rows = [...shared.entries.filter((entry) => entry.problem), ...queued.slice(0, 4)].map((entry) => rowOf(entry, root));
  if (rows.length !== list.children.length || rows.some((row, index) => row !== list.children[index])) {
    list.replaceChildren(...rows);
  }
  root.querySelector(".more").textContent = [
    queued.length > 4 ? `${queued.length - 4} more to send.` : "",
    shared.skipped.length
      ? `Left out, as Hubbub does not take this type of file: ${shared.skipped.slice(0, 50).join(", ")}${shared.skipped.length > 50 ? " and more" : ""}.`
      : "",
  ].join(" ");
}

export default function ({ data, parentElement: root, setStateValue }) {
  const tell = () => setStateValue("status", { sending: shared.sending, at: Date.now() });
  const isNew = shared.view?.root !== root;
  shared.view = { root, tell };
  if (isNew && shared.sending) tell();
  for (const input of root.querySelectorAll("input")) {
    input.accept = input.webkitdirectory ? "" : data.suffixes.join(",");
    input.previousElementSibling.onclick = () => input.click();
    input.onchange = () => {
      const chosen = [...input.files].map((file) => ({
        file,
        name: file.webkitRelativePath || file.name,
        inFolder: input.webkitdirectory,
      }));
      choose(chosen, data);
      input.value = "";
    };
  }
  const zone = root.querySelector(".zone");
  zone.ondragover = (event) => {
    event.preventDefault();
    zone.classList.add("over");
  };
  zone.ondragleave = () => zone.classList.remove("over");
  zone.ondrop = async (event) => {
    event.preventDefault();
    zone.classList.remove("over");
    const entries = [...event.dataTransfer.items].map((item) => item.webkitGetAsEntry()).filter(Boolean);
    choose((await Promise.all(entries.map((entry) => filesUnder(entry)))).flat(), data);
  };
  draw();
  return () => {
    if (shared.view?.root === root) shared.view = null;
  };
}
