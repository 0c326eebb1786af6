// Asks the server, and turns keys into decisions. It keeps no state of a row but what is being typed.
const token = new URLSearchParams(location.search).get("token");
const FILTERS = ["view", "reason", "shard", "search"];
const WATCH_MILLISECONDS = 5000;
// The changes that can be undone and redone, each with its row's place. They outlast a reload.
const changes = JSON.parse(sessionStorage.getItem("history")) ?? { undo: [], redo: [] };
let lastAction = Promise.resolve(), interruptions = 0;

const editorKey = () => `editor ${current().digest}`;
const keepEditor = () => sessionStorage.setItem(editorKey(), JSON.stringify(state.editor)); // a reload keeps it
const named = (row) => `${row.shard}, row ${row.row}`;
const at = (row, place) => ({ ...place, from_shard: row.shard, from_row: row.row });
const here = () => (current() ? at(current(), { ...state.page.list, at: state.page.at }) : state.page.list);

async function ask(path, body = undefined) {
  const response = await fetch(path, { method: body ? "POST" : "GET", body: JSON.stringify(body), headers: { "X-Token": token } });
  if (!response.ok && response.status !== 409) throw new Error(await response.text());
  return { ...(await response.json()), isConflict: !response.ok };
}

// One at a time, so that quick keys each act on the row that the one before has led to.
function act(action) {
  const before = interruptions;
  lastAction = lastAction.then(() => before === interruptions && action()).catch((error) => interrupt(`Not done: ${error.message}`, "error"));
}

// The keys that are waiting were meant for another row, so they are forgotten.
function interrupt(message, kind) {
  interruptions += 1;
  say(message, kind);
}

async function fetchPage(place, step = 0) {
  const list = Object.fromEntries([...FILTERS, "list_id"].map((id) => [id, place[id]]));
  state.page = { ...(await ask(`/rows?${new URLSearchParams({ ...place, step })}`)), list };
  for (const id of ["view", "search"]) if ($(id) !== document.activeElement) $(id).value = list[id];
  for (const id of ["reason", "shard"]) setOptions(id, [], list[id]);
  history.replaceState(null, "", `#${new URLSearchParams(here())}`);
  drawHeader();
}

async function load(place, step = 0) {
  await fetchPage(place, step);
  const editor = current() ? JSON.parse(sessionStorage.getItem(editorKey())) : null;
  Object.assign(state, { editor, seen: editor?.version ?? current()?.version, isClosing: false, refused: null, doubt: 0 });
  say("");
  drawRow();
  showDoubt(0);
  if (editor) focusEditor(turnInView());
}

// After a write, which stands even if the page cannot go on. Returns whether it could.
async function loadAfter(message, kind, place, step = 0) {
  try {
    await load(place, step);
    say(message, kind);
  } catch (error) {
    Object.assign(state, { editor: null, isClosing: false });
    drawRow();
    interrupt(`${message} But the rows cannot be read now: ${error.message}`, "error");
  }
}

// Shows what runs, other tabs and the file have changed. `seen` stays, so that no key replaces what was not read.
async function watch() {
  if (!state.page || document.hidden || (await ask("/overview")).stamp === state.page.overview.stamp) return;
  act(async () => {
    const { page } = state, before = current(), [row, editor] = [JSON.stringify(before), state.editor];
    await fetchPage(here());
    if (editor) state.page = { ...page, overview: state.page.overview };
    else if (JSON.stringify(current()) !== row) redraw();
    if (!before) state.seen = current()?.version;
    else if (current() && current().version !== before.version) say(`${changedTo(current())}.`, "warning");
  });
}

function keepChanges() {
  try {
    sessionStorage.setItem("history", JSON.stringify(changes));
  } catch {
    sessionStorage.removeItem("history"); // too large, so they last only until a reload
  }
}

const changedTo = (row) => `${named(row)} has changed since you saw it, and is now ${row.decision ?? `${row.status}, with no decision`}`;

// Takes back the last change of one list, shows its row, and puts what that did on the other list.
async function reverse(from, to, done) {
  const last = changes[from].at(-1);
  if (!last) return say(`There is nothing to ${from} in this tab.`);
  const { row, change, isConflict } = await ask("/changes", { ...last.change, before: last.change.after, after: last.change.before });
  changes[from].pop();
  if (!isConflict) changes[to].push({ change, place: last.place });
  keepChanges();
  if (!isConflict) return loadAfter(done, "", at(row, last.place));
  await load(at(row, last.place));
  interrupt(`Not done: ${changedTo(row)}. The newer decision stands.`, "error");
}

async function decide(kind, edits = {}) {
  const { shard, row: number, digest } = current(), place = here();
  const asked = { shard, row: number, digest, kind, edits, version: state.seen, is_in_sample: place.view === "sample" };
  const { row, change, warnings, isConflict } = await ask("/decisions", asked);
  if (isConflict) return showConflict(kind, row, place);
  sessionStorage.removeItem(editorKey());
  if (change) {
    Object.assign(changes, { undo: [...changes.undo.slice(-200), { change, place }], redo: [] });
    keepChanges();
  }
  if (kind === "withdraw") {
    const rest = row.decision ? "A line of the file corrects every row with this text. Remove it there." : "";
    return loadAfter([change && "Withdrawn.", rest].filter(Boolean).join(" "), rest && "warning", at(row, place));
  }
  const stays = Boolean(change) && isBad(row), said = [`${named(row)}: ${row.decision}${stays ? `, but it stays ${row.status}` : ""}`, ...warnings];
  await loadAfter(`${said.join("; ")}.`, stays || warnings.length ? "warning" : "", at(row, place), stays ? 0 : 1);
  if (stays) interruptions += 1;
}

async function showConflict(kind, row, place) {
  const { editor } = state;
  if (editor) {
    Object.assign(editor, { version: row.version, hasConflict: true });
    keepEditor();
  }
  await load(at(row, place));
  state.seen = row.version;
  if (editor) turns()[Object.keys(editor.edits)[0]]?.lastChild.scrollIntoView({ block: "nearest" });
  else {
    state.refused = kind;
    redraw();
  }
  interrupt(`Not saved: ${changedTo(row)}. ${editor ? "Both texts are shown. Save again to replace" : "Press o to replace"} that, or Esc to keep it.`, "error");
}

const ACTIONS = {
  approve: () => decide("keep"),
  drop: () => decide("drop"),
  withdraw: () => decide("withdraw"),
  insist: () => decide(state.refused),
  edit() {
    // An existing turn that a run could not pair is the best start.
    const starts = current().texts.flatMap((text, index) => (text.translation === null && text.existing ? [[index, text.existing]] : []));
    state.editor = { version: state.seen, edits: Object.fromEntries(starts) };
    keepEditor();
    say("");
    focusEditor(redraw());
  },
  async save() {
    try {
      await decide("keep", state.editor.edits);
    } catch (error) {
      state.isClosing = false;
      const index = redraw(), boxes = [...$("row").querySelectorAll("textarea")];
      const empty = boxes.findIndex((box, own) => !box.value.trim() && current().texts[own].source.trim());
      focusEditor(empty < 0 ? index : empty);
      throw error;
    }
  },
  cancel() {
    sessionStorage.removeItem(editorKey());
    Object.assign(state, { editor: null, isClosing: false, refused: null, seen: current().version });
    say("");
    redraw();
  },
  undo: () => reverse("undo", "redo", "Undone."),
  redo: () => reverse("redo", "undo", "Redone."),
  doubt: () => showDoubt(state.doubt + 1),
  previous: () => load(here(), -1),
  next: () => load(here(), 1),
  drafts() {
    state.showsDrafts = !state.showsDrafts;
    redraw();
  },
};
const KEYS = {
  a: "approve", e: "edit", d: "drop", u: "undo", r: "redo", x: "withdraw", o: "insist", Escape: "cancel",
  n: "doubt", k: "previous", j: "next", v: "drafts", ArrowLeft: "previous", ArrowRight: "next",
};

function press(id) {
  // At once, and not when the server has answered, so that the next key is a command.
  if (state.editor && (id === "save" || id === "cancel")) {
    if (state.isClosing) return;
    state.isClosing = true;
    for (const box of $("row").querySelectorAll("textarea")) box.readOnly = true;
    $("row").focus({ preventScroll: true });
  }
  act(() => $(id).hidden || $(id).disabled || ACTIONS[id]());
}

for (const button of $("actions").children) button.onclick = () => press(button.id);

document.addEventListener("keydown", (event) => {
  // An input method uses Enter and Esc itself. Safari says so only by this key code.
  if (event.isComposing || event.keyCode === 229) return;
  let id;
  if (state.editor && !state.isClosing) {
    id = event.key === "Escape" ? "cancel" : event.key === "Enter" && (event.ctrlKey || event.metaKey) && "save";
  } else if (event.target.matches("input, select")) {
    if (event.key === "Enter" || event.key === "Escape") event.target.blur();
  } else if (event.key === "/") {
    event.preventDefault();
    $("search").focus();
  } else if (!(event.ctrlKey || event.metaKey || event.altKey)) {
    id = KEYS[event.key];
  }
  if (id) {
    event.preventDefault();
    if (!event.repeat || id === "next" || id === "previous") press(id); // a held key must not decide many rows
  }
});

const newList = () => ({ ...Object.fromEntries(FILTERS.map((id) => [id, $(id).value])), list_id: Math.random().toString(36).slice(2) });

for (const id of FILTERS) {
  $(id).onchange = () => {
    const list = newList();
    $(id).blur();
    act(() => load(list));
  };
}

const watchQuietly = () => watch().catch(() => {}); // the next key will tell what is wrong
addEventListener("focus", watchQuietly);
setInterval(watchQuietly, WATCH_MILLISECONDS);
act(() => load({ ...newList(), ...Object.fromEntries(new URLSearchParams(location.hash.slice(1))) }));
