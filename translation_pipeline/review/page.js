// Corpus text reaches the page only as text nodes.
const $ = (id) => document.getElementById(id);
const token = new URLSearchParams(location.search).get("token");
const PAGE_ROWS = Number(document.body.dataset.pageRows);
const FILTERS = ["view", "reason", "shard", "search"];
const state = { overview: null, page: null, at: 0, isEditing: false, showsDrafts: false, listId: null, doubt: 0 };
// The changes that can be undone and redone, each with its row's place. They outlast a reload.
const changes = JSON.parse(sessionStorage.getItem("changes")) ?? { undo: [], redo: [] };
let lastAction = Promise.resolve();

const current = () => state.page?.rows[state.at % PAGE_ROWS];
const latest = (text) => text.correction ?? text.translation;
const percent = (share) => `${(100 * share).toFixed(1)}%`;
const editKey = () => `edit ${current().digest}`;

function make(tag, className, ...children) {
  const element = document.createElement(tag);
  element.className = className;
  element.append(...children);
  return element;
}

function say(text, kind = "") {
  Object.assign($("message"), { textContent: text, className: kind });
}

async function ask(path, method = "GET", body = undefined) {
  const response = await fetch(path, { method, body: JSON.stringify(body), headers: { "X-Token": token } });
  if (!response.ok) throw new Error(await response.text());
  return response.json();
}

// One at a time, so that quick keys each act on the row that the one before has led to.
function act(action) {
  lastAction = lastAction.then(action).catch((error) => say(`Not done: ${error.message}`, "error"));
}

const place = () => String(new URLSearchParams([...FILTERS.map((id) => [id, $(id).value]), ["list_id", state.listId], ["at", state.at]]));
const newListId = () => Math.random().toString(36).slice(2);

function goTo(where) {
  const kept = new URLSearchParams(where);
  for (const id of FILTERS) $(id).value = kept.get(id) ?? $(id).value;
  state.listId = kept.get("list_id") ?? newListId();
  return load(Number(kept.get("at")) || 0);
}

async function load(at, staysInPlace = false) {
  const query = new URLSearchParams([...FILTERS.map((id) => [id, $(id).value]), ["list_id", state.listId]]);
  const page = await ask(`/rows?${query}&start=${at - (at % PAGE_ROWS)}`);
  if (at >= page.total && at > 0) return load(Math.max(page.total - 1, 0));
  Object.assign(state, { page, at });
  history.replaceState(null, "", `#${place()}`);
  state.isEditing = Boolean(current() && sessionStorage.getItem(editKey()));
  draw();
  if (!staysInPlace) showDoubt(0);
  if (state.isEditing) focusAtDoubt();
}

// Each doubted place once: on the side of its text that has more marks.
function doubts() {
  return [...$("row").querySelectorAll(".turn")].flatMap((turn) => {
    const [source, translation] = [1, 2].map((side) => [...turn.children[side].querySelectorAll("mark")]);
    return translation.length >= source.length ? translation : source;
  });
}

function showDoubt(number) {
  const marks = doubts(), main = document.querySelector("main");
  state.doubt = marks.length ? number % marks.length : 0;
  for (const mark of marks) mark.classList.toggle("current", mark === marks[state.doubt]);
  if (!number) main.scrollTop = 0;
  const box = marks[state.doubt]?.getBoundingClientRect();
  if (box && (box.top < $("bar").getBoundingClientRect().bottom || box.bottom > main.getBoundingClientRect().bottom)) {
    marks[state.doubt].scrollIntoView({ block: box.height > main.clientHeight / 2 ? "nearest" : "center" });
  }
}

// The turn to edit: that of the current doubt if it is in view, or else the first in view.
function turnInView() {
  const top = $("bar").getBoundingClientRect().bottom, bottom = document.querySelector("main").getBoundingClientRect().bottom;
  const shown = [...$("row").querySelectorAll(".turn")].filter((turn) => {
    const box = turn.getBoundingClientRect();
    return box.bottom > top + 20 && box.top < bottom;
  });
  return shown.find((turn) => turn.querySelector("mark.current")) ?? shown[0];
}

// Draws the row again, and keeps the turn in view where it is.
function redraw() {
  const turns = () => [...$("row").querySelectorAll(".turn")], turn = turnInView(), index = turns().indexOf(turn);
  const top = turn?.getBoundingClientRect().top;
  draw();
  if (turn) document.querySelector("main").scrollTop += turns()[index].getBoundingClientRect().top - top;
  return index;
}

function focusAtDoubt(index = Math.max(current().texts.findIndex((text) => text.source_pieces.length + text.translation_pieces.length > 2), 0)) {
  const box = $("row").querySelectorAll("textarea")[index], pieces = current().texts[index].translation_pieces;
  box.focus({ preventScroll: true });
  if (pieces.length > 1 && box.value === pieces.join("")) box.setSelectionRange(pieces[0].length, pieces[0].length);
}

function draw() {
  const { page, isEditing } = state, row = current(), isSample = $("view").value === "sample", rate = page.error_rate;
  $("filters").hidden = isSample;
  $("rate").hidden = !isSample;
  $("rate").textContent = rate
    ? `Error rate ${percent(rate.share.value)} (95% interval ${percent(rate.share.low)} to ${percent(rate.share.high)}): ${rate.wrong} of ${rate.rows} rows`
    : "Decide on the rows in order. An edited or dropped row counts as an error.";
  $("count").textContent = `${row ? state.at + 1 : 0} of ${page.total.toLocaleString()} · ${page.decided.toLocaleString()} decided`;
  $("list").replaceChildren(...page.rows.map(listItem));
  $("list").querySelector('[aria-current="true"]')?.scrollIntoView({ block: "nearest" });
  for (const button of $("actions").children) button.hidden = isEditing !== ["save", "cancel"].includes(button.id);
  $("drafts").hidden ||= !row?.texts.some((text) => text.draft !== null);
  for (const id of ["edit", "drop"]) $(id).disabled = !row?.texts.length;
  $("approve").disabled = !row?.texts.length || row.texts.some((text) => latest(text) === null);
  const nothing = state.overview.rows ? "No row is left here." : "Nothing is translated yet.";
  $("row").replaceChildren(...(row ? [heading(row), ...row.reasons.map(reason), ...row.texts.map(turn)] : [nothing]));
  $("doubt").hidden ||= !doubts().length;
  $("withdraw").hidden ||= !row?.decision;
}

function listItem(row, index) {
  const label = row.decision ?? row.status, checks = new Set(row.notes.map((note) => note.split(":")[0]));
  const facts = [label, row.score?.toFixed(2), ...checks].filter(Boolean).join(" · ");
  const item = make("li", "", make("b", label, facts), make("span", "", row.texts[0]?.source.slice(0, 80) ?? ""));
  item.setAttribute("aria-current", index === state.at % PAGE_ROWS);
  item.onclick = () => act(() => load(state.at - (state.at % PAGE_ROWS) + index));
  return item;
}

function heading(row) {
  const scores = [["score", row.score?.toFixed(2)], ["judge", row.judge_score]].filter(([, value]) => value != null);
  const facts = [`${row.shard}, row ${row.row}`, ...scores.map((pair) => pair.join(" "))].join(" · ");
  const decision = row.decision ? [" → ", make("span", row.decision, row.decision)] : [];
  return make("h2", "", make("span", row.status, row.status), ...decision, " ", make("small", "", facts));
}

function reason({ plain, note }) {
  return make("p", "reason", plain, make("small", "", note));
}

function marked(pieces, language) {
  const element = make("div", "text", ...pieces.map((piece, index) => (index % 2 ? make("mark", "", piece) : piece)));
  return Object.assign(element, { lang: language, dir: "auto" });
}

function turn(text, index) {
  const { source_lang, target_lang } = state.overview, isChanged = latest(text) !== text.translation;
  let shown = marked(isChanged ? [text.correction] : text.translation_pieces, target_lang);
  if (latest(text) === null) shown = make("div", "failed", "No translation. Edit the row, or drop it.");
  if (state.isEditing) {
    const value = JSON.parse(sessionStorage.getItem(editKey()))[index];
    shown = Object.assign(make("textarea", ""), { value, lang: target_lang, ariaLabel: "Translation" });
    shown.oninput = () => sessionStorage.setItem(editKey(), JSON.stringify(typed())); // a reload keeps it
  }
  const right = make("div", "", shown);
  if (text.draft !== null && (state.showsDrafts || state.isEditing) && (!state.isEditing || text.draft !== latest(text))) {
    right.append(make("div", "draft", make("small", "", "draft"), marked([text.draft], target_lang)));
  }
  const label = text.role ? [text.column, text.role].filter(Boolean).join(" · ") : text.field;
  return make("section", "turn", make("small", "", label), marked(text.source_pieces, source_lang), right);
}

const typed = () => [...$("row").querySelectorAll("textarea")].map((box) => box.value);

function remember(change) {
  Object.assign(changes, { undo: [...changes.undo.slice(-200), { change, place: place() }], redo: [] });
  keepChanges();
}

function keepChanges() {
  try {
    sessionStorage.setItem("changes", JSON.stringify(changes));
  } catch {
    sessionStorage.removeItem("changes"); // too large, so they last only until a reload
  }
}

// Takes back the last change of one list, shows its row, and puts what that did on the other list.
async function reverse(from, to, done) {
  const last = changes[from].at(-1);
  if (!last) return say(`There is nothing to ${from} in this tab.`);
  const { change } = await ask("/changes", "POST", { added: last.change.removed, removed: last.change.added });
  changes[from].pop();
  changes[to].push({ change, place: last.place });
  keepChanges();
  await goTo(last.place);
  say(done);
}

const named = (text, translation) => ({ source: text.source, occurrence: text.occurrence, translation });

async function decide(kind, texts) {
  const row = current(), sample = $("view").value === "sample" ? row.signature : null;
  const { warnings, change } = await ask("/decisions", "POST", { kind, digest: row.digest, texts, sample });
  sessionStorage.removeItem(editKey());
  remember(change);
  await load(state.at + 1);
  say([`${row.shard}, row ${row.row}: ${kind}`, ...warnings].join("; ") + ".", warnings.length ? "warning" : "");
}

// Approving what was edited before keeps it an edit.
const keeping = (texts) => (texts.every((text, index) => text.translation === current().texts[index].translation) ? "approved" : "edited");

const ACTIONS = {
  approve() {
    const texts = current().texts.map((text) => named(text, latest(text)));
    if (current().decision === keeping(texts)) return load(state.at + 1);
    return decide(keeping(texts), texts);
  },
  // On the last row a second press finds the same row, and must not add a step to undo.
  drop: () => (current().decision === "dropped" ? load(state.at + 1) : decide("dropped", [named(current().texts[0])])),
  edit() {
    sessionStorage.setItem(editKey(), JSON.stringify(current().texts.map((text) => latest(text) ?? "")));
    state.isEditing = true;
    focusAtDoubt(Math.max(redraw(), 0));
  },
  save() {
    // A text area changes line ends, so a text that was not touched is sent as it came.
    const values = typed(), texts = current().texts.map((text, index) => ({
      ...named(text),
      translation: values[index] === latest(text)?.replace(/\r\n?/g, "\n") ? latest(text) : values[index],
    }));
    // Where the row failed, an empty box leaves that text to the model.
    const given = texts.filter((text, index) => text.translation || latest(current().texts[index]) !== null);
    if (!given.length) throw new Error("type a translation");
    return decide(keeping(texts), given);
  },
  cancel() {
    sessionStorage.removeItem(editKey());
    state.isEditing = false;
    redraw();
  },
  undo: () => reverse("undo", "redo", "Undone."),
  redo: () => reverse("redo", "undo", "Redone."),
  async withdraw() {
    const { change } = await ask(`/decisions/${current().digest}`, "DELETE");
    if (change.removed.length) remember(change);
    await load(state.at, true);
    say(change.removed.length ? "Withdrawn." : "This correction is for every row with its text. Remove it in the file.");
  },
  doubt: () => showDoubt(state.doubt + 1),
  previous: () => load(Math.max(state.at - 1, 0)),
  next: () => load(state.at + 1),
  drafts() {
    state.showsDrafts = !state.showsDrafts;
    redraw();
  },
};
const KEYS = { a: "approve", e: "edit", d: "drop", u: "undo", r: "redo", x: "withdraw", n: "doubt", k: "previous", j: "next", v: "drafts", ArrowLeft: "previous", ArrowRight: "next" };

function press(id) {
  act(() => $(id).hidden || $(id).disabled || ACTIONS[id]());
}

for (const button of $("actions").children) button.onclick = () => press(button.id);

document.addEventListener("keydown", (event) => {
  // An input method uses Enter and Esc itself. Safari says so only by this key code.
  if (event.isComposing || event.keyCode === 229) return;
  let id;
  if (state.isEditing) {
    id = event.key === "Escape" ? "cancel" : event.key === "Enter" && (event.ctrlKey || event.metaKey) && "save";
  } else if (event.target.matches("input, select")) {
    if (event.key === "Enter" || event.key === "Escape") event.target.blur();
  } else if (event.key === "/") {
    event.preventDefault();
    $("search").focus();
  } else if (!(event.ctrlKey || event.metaKey || event.altKey)) {
    id = KEYS[event.key];
    if (event.repeat && id !== "next" && id !== "previous") id = undefined; // a held key must not decide many rows
  }
  if (id) {
    event.preventDefault();
    press(id);
  }
});

for (const id of FILTERS) {
  $(id).onchange = () => {
    $(id).blur();
    act(() => goTo(""));
  };
}

// Another tab may have decided meanwhile.
addEventListener("focus", () => act(() => state.page && !state.isEditing && load(state.at, true)));

act(async () => {
  state.overview = await ask("/overview");
  $("file").textContent = state.overview.file;
  for (const [id, counts] of [["reason", state.overview.reasons], ["shard", state.overview.shards]]) {
    for (const [name, count] of counts) $(id).add(new Option(`${name} (${count.toLocaleString()})`, name));
  }
  await goTo(location.hash.slice(1));
});
