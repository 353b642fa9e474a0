// The review page: keeps the strings in step with the server, and turns keys into decisions.
import { $, pictureUrl } from "./dom.js";
import { StringList } from "./list.js";
import { LineMap } from "./map.js";
import { markText, showLabels, showPanel, showProgress } from "./panel.js";
import { Viewer } from "./viewer.js";

const POLL_MS = 1500;
const OFFLINE = "The review server does not answer; nothing is saved until it is back.";

const strings = new Map();
const undoable = [];
let version = 0;
let total = 0;
let overviewVersion = 0;
let detail = null;
// The string that a comment or a new defect was begun on, whatever is selected by the time that it is finished.
let subject = null;
let pendingBox = null;
let work = Promise.resolve();
let messageTimer;

const list = new StringList($("#list"), $("#filters"), strings, (id) => inTurn(() => select(id)));
const map = new LineMap($("#map"), (id) => inTurn(() => select(id)), filterByTower);
const crop = new Viewer($("#crop"), askLabel);
const context = new Viewer($("#context"), askLabel);

// Everything runs in the order of the keys, so fast typing never decides on the wrong string. After a failure,
// what was typed ahead is dropped: it was meant for strings that were then not reached.
function inTurn(step) {
  const turn = (work = work.then(step));
  turn.catch((error) => {
    if (work === turn) work = Promise.resolve();
    say(error.message);
  });
}

function say(text) {
  Object.assign($("#message"), { textContent: text, hidden: false });
  clearTimeout(messageTimer);
  messageTimer = setTimeout(() => ($("#message").hidden = true), 4000);
}

async function api(path, body) {
  const post = body && { method: "POST", headers: { "Content-Type": "application/json" }, body: JSON.stringify(body) };
  const response = await fetch(`api/${path}`, post).catch(() => Promise.reject(new Error(OFFLINE)));
  const answer = await response.json();
  if (!response.ok) throw new Error(answer.error);
  return answer;
}

async function sync(query = version ? `since=${version}` : "findings") {
  const news = await api(`strings?${query}`);
  if (news.run !== document.body.dataset.run) return location.reload();
  ({ version, total } = news);
  if (!news.strings.length && !news.gone.length && detail) return;
  for (const string of news.strings) strings.set(string.id, string);
  for (const id of news.gone) strings.delete(id);
  list.update(news.strings);
  showListed();
  if (!strings.has(list.selected)) await select(list.ids[0]);
  else if (news.strings.some((string) => string.id === list.selected)) await select(list.selected);
}

async function poll() {
  await sync();
  if (overviewVersion === version) return;
  const overview = await api("overview");
  overviewVersion = version;
  showLabels(overview.labels);
  map.showLine(overview);
  map.frameOnce();
}

function showListed() {
  map.showStrings(list.ids.map((id) => strings.get(id)));
  $("#count").textContent = `${list.ids.length} of ${total} strings listed`;
  showProgress(strings);
}

async function select(id) {
  const chosen = id ? await api(`strings/${encodeURIComponent(id)}`) : null;
  if (id !== list.selected) list.select(id);
  detail = chosen;
  showPanel(detail, (index) => inTurn(() => decide({ action: "remove", index })));
  map.select(detail);
  const evidence = detail?.evidence;
  const marks = (detail?.marks ?? []).filter((mark) => mark.box);
  const boxes = marks.map((mark) => ({ box: mark.box, text: markText(mark) }));
  crop.show(evidence?.crop, evidence?.crop_box, [...boxes, { box: evidence?.box, faint: true }]);
  context.show(evidence?.context, evidence && [0, 0, ...evidence.frame_size], [{ box: evidence?.box }]);
  const next = strings.get(list.neighbour(1));
  if (next?.crop) new Image().src = pictureUrl(next.crop);
}

async function decide(wish, string = detail) {
  if (!string) return;
  const { decision } = await api(`strings/${encodeURIComponent(string.id)}`, { shown: string.shown, ...wish });
  undoable.push(decision);
  await sync();
}

async function move(step) {
  if (list.neighbour(step)) await select(list.neighbour(step));
}

// Takes back this page's last decision, wherever it was, or else the selected string's.
async function undo() {
  const decision = undoable.at(-1) ?? detail?.history.find(({ undone }) => !undone)?.id;
  if (!decision) return say("There is nothing to undo.");
  const { id } = await api(`decisions/${decision}/undo`, {});
  undoable.pop();
  await sync();
  if (strings.has(id)) await select(id);
}

function askLabel(box = null) {
  pendingBox = box;
  inTurn(() => (subject = detail));
  if (detail) $("#labels").showModal();
}

function addDefect(label) {
  $("#labels").close();
  const box = pendingBox;
  inTurn(() => decide({ action: "add", label, box }, subject));
}

async function refilter() {
  const wantsUnflagged = /^$|unflagged/.test($("[name=state]").value);
  if (wantsUnflagged && strings.size < total) await sync("since=0");
  list.refilter();
  showListed();
  await select(list.ids[0]);
}

function filterByTower(name) {
  $("[name=tower]").value = $("[name=tower]").value === name ? "" : name;
  inTurn(refilter);
}

const large = () => ($("#string").classList.contains("swapped") ? context : crop);
const queued = (step) => () => inTurn(step);
const verdict = (action) => queued(() => decide({ action }).then(() => move(1)));
const regrade = (severity) => queued(() => decide({ action: "regrade", severity }));
const ACTIONS = {
  next: { keys: ["j", "arrowdown"], run: queued(() => move(1)), repeats: true },
  previous: { keys: ["k", "arrowup"], run: queued(() => move(-1)), repeats: true },
  confirm: { keys: ["c"], run: verdict("confirm") },
  reject: { keys: ["x"], run: verdict("reject") },
  low: { keys: ["1"], run: regrade("low") },
  medium: { keys: ["2"], run: regrade("medium") },
  high: { keys: ["3"], run: regrade("high") },
  critical: { keys: ["4"], run: regrade("critical") },
  undo: { keys: ["z"], run: queued(undo) },
  add: { keys: ["a"], run: () => askLabel() },
  comment: { keys: ["n"], run: () => $("#comment").focus() },
  swap: { keys: ["f"], run: () => $("#string").classList.toggle("swapped") },
  boxes: { keys: ["b"], run: () => $("#string").classList.toggle("bare") },
  closer: { keys: ["+", "="], run: () => large().zoom(1), repeats: true },
  further: { keys: ["-"], run: () => large().zoom(-1), repeats: true },
  map: { keys: ["m"], run: queued(() => map.toggleCloseUp(detail)) },
  find: { keys: ["/"], run: () => $("[name=tower]").select() },
  help: { keys: ["?"], run: () => $("#help").showModal() },
};

addEventListener("keydown", (event) => {
  if (event.ctrlKey || event.metaKey || event.altKey || event.isComposing || $("#help").open) return;
  if ($("#labels").open) return $("#labels div").children[event.key - 1]?.click();
  if (event.target.matches("input, select")) {
    if (event.key === "Escape" && event.target.id === "comment") event.target.value = event.target.defaultValue;
    if (["Enter", "Escape"].includes(event.key)) $("#list").focus();
    return;
  }
  const action = Object.values(ACTIONS).find(({ keys }) => keys.includes(event.key.toLowerCase()));
  if (!action) return;
  event.preventDefault();
  if (action.repeats || !event.repeat) action.run();
});
for (const button of document.querySelectorAll("[data-action]")) button.onclick = ACTIONS[button.dataset.action].run;
$("#labels div").onclick = (event) => event.target.closest("button") && addDefect(event.target.closest("button").value);
$("#help").onclick = () => $("#help").close();
$("#filters").onsubmit = (event) => event.preventDefault();
$("#filters").oninput = (event) => {
  if (event.target.matches("select:not(:focus-visible)")) $("#list").focus();
  inTurn(refilter);
};
$("#comment").onfocus = queued(() => (subject = detail && { id: detail.id }));
$("#comment").onchange = ({ target: { value } }) => inTurn(() => decide({ action: "comment", text: value }, subject));

(function keepPolling() {
  inTurn(poll);
  work.catch(() => {}).then(() => setTimeout(keepPolling, POLL_MS));
})();
