// Draws what the server says of a row. Corpus text reaches the page only as text nodes.
const $ = (id) => document.getElementById(id);
const state = {
  page: null,
  seen: null, // the version of the row that a decision replaces
  editor: null, // what has been typed, by the text's index
  isClosing: false, // the editor takes no more keys
  refused: null, // a decision that met another one
  showsDrafts: false,
  doubt: 0,
};

const current = () => state.page?.rows[state.page.at - state.page.start];
const turns = () => [...$("row").querySelectorAll(".turn")];
const isBad = (row) => ["flagged", "failed"].includes(row.status);
const percent = (share) => `${(100 * share).toFixed(1)}%`;

function make(tag, className, ...children) {
  const element = document.createElement(tag);
  element.className = className;
  element.append(...children);
  return element;
}

function say(text, kind = "") {
  Object.assign($("message"), { textContent: text, className: kind });
}

// A choice stays in its menu when no row has it any more.
function setOptions(id, counts, chosen = $(id).value) {
  const all = chosen && !counts.some(([name]) => name === chosen) ? [...counts, [chosen, 0]] : counts;
  $(id).replaceChildren($(id).options[0], ...all.map(([name, count]) => new Option(`${name} (${count.toLocaleString()})`, name)));
  $(id).value = chosen;
}

function rateText({ error_rate: all, error_rate_of_these_settings: recent }) {
  const said = ({ share, wrong, rows }) => `${percent(share.value)} (95% interval ${percent(share.low)} to ${percent(share.high)}): ${wrong} of ${rows} rows`;
  if (!all) return "Decide on the rows in order. An edited or dropped row counts as an error.";
  if (recent?.rows === all.rows) return `Error rate ${said(all)}`;
  return `Error rate ${said(all)}, ${recent ? `and since the settings changed ${said(recent)}` : "all decided before the settings changed"}`;
}

function drawHeader() {
  const { overview, at, total } = state.page, isSample = $("view").value === "sample";
  $("filters").hidden = isSample;
  $("rate").hidden = !isSample;
  $("rate").textContent = rateText(overview);
  $("count").textContent = `${total ? at + 1 : 0} of ${total.toLocaleString()} · ${overview.decided.toLocaleString()} decided`;
  $("file").textContent = overview.file;
  setOptions("reason", overview.reasons);
  setOptions("shard", overview.shards);
  $("list").replaceChildren(...state.page.rows.map(listItem));
  $("list").querySelector('[aria-current="true"]')?.scrollIntoView({ block: "nearest" });
}

function drawRow() {
  const row = current(), usual = ["approve", "edit", "drop", "undo", "redo", "withdraw", "doubt", "previous", "next", "drafts"];
  const offered = state.editor ? ["save", "cancel"] : state.refused ? ["insist", "cancel", "doubt", "previous", "next"] : usual;
  for (const button of $("actions").children) button.hidden = !offered.includes(button.id);
  $("drafts").hidden ||= !row?.texts.some((text) => text.draft !== null);
  $("doubt").hidden ||= !row?.doubts.length;
  $("withdraw").hidden ||= !row?.decision;
  for (const id of ["edit", "drop"]) $(id).disabled = !row || row.is_closed;
  $("approve").disabled = $("edit").disabled || row.texts.some((text) => text.translation === null);
  $("heading").replaceChildren(...(row ? heading(row) : []));
  $("reasons").replaceChildren(...(row?.reasons ?? []).map(({ plain, note }) => make("p", "reason", plain, make("small", "", note))));
  $("row").replaceChildren(...(row?.texts.map(turn) ?? [state.page.overview.rows ? "No row is left here." : "Nothing is translated yet."]));
  markDoubt();
}

function listItem(row, index) {
  const label = row.decision ?? row.status, checks = new Set(row.notes.map((note) => note.split(":")[0]));
  checks.delete("corrected");
  const facts = [label, row.decision && isBad(row) && row.status, !row.decision && row.score?.toFixed(2), ...checks].filter(Boolean).join(" · ");
  const text = row.texts[row.doubts[0]?.text ?? 0];
  const item = make("li", "", make("b", isBad(row) ? row.status : label, facts), make("span", "", text?.source.slice(0, 80) ?? ""));
  const place = { ...here(), from_shard: row.shard, from_row: row.row, at: state.page.start + index };
  item.setAttribute("aria-current", row === current());
  item.onclick = () => act(() => load(place));
  return item;
}

function heading(row) {
  const scores = [["score", row.score?.toFixed(2)], ["judge", row.judge_score]].filter(([, value]) => value != null);
  const facts = [
    `${row.shard}, row ${row.row}`,
    ...scores.map((pair) => pair.join(" ")),
    row.is_pending ? "the next run may have more to ask about it" : row.status !== row.written_status && "from the next run on",
    row.is_closed && "no decision can change it",
  ];
  const decision = row.decision ? [make("span", row.decision, row.decision), " → "] : [];
  return [...decision, make("span", row.status, row.status), " ", make("small", "", facts.filter(Boolean).join(" · "))];
}

function marked(pieces, language, side) {
  const parts = pieces.map(([text, doubts]) => (doubts.length ? Object.assign(make("mark", "", text), { doubts }) : text));
  return Object.assign(make("div", `text ${side}`, ...parts), { lang: language, dir: "auto" });
}

function turn(text, index) {
  const { source_lang, target_lang } = state.page.overview, { editor } = state, row = current();
  const below = (label, value) => make("div", "draft", make("small", "", label), marked([[value, []]], target_lang, ""));
  const lack = row.is_pending ? "Not translated yet." : row.is_closed ? "No translation." : "No translation. Edit the row, or drop it.";
  const shown = text.translation === null ? make("div", "failed", lack) : marked(text.pieces.translation, target_lang, "translation");
  const right = make("div", "", editor ? textArea(text, index) : shown);
  if (editor?.hasConflict && index in editor.edits && text.translation !== null) right.append(below("saved now", text.translation));
  if (text.draft !== null && (editor ? text.draft !== text.translation : state.showsDrafts)) right.append(below("draft", text.draft));
  const sides = [marked(text.pieces.source, source_lang, "source"), right];
  if (text.existing !== null) {
    sides.splice(1, 0, make("div", "", make("small", "", "existing"), marked(text.pieces.existing, target_lang, "existing")));
    sides[0] = make("div", "", make("small", "", "source"), sides[0]);
    right.prepend(make("small", "", "new"));
  }
  const also = text.twins.length ? ` (one text with ${text.twins.map((twin) => row.texts[twin].label).join(", ")})` : "";
  return make("section", `turn ${text.existing === null ? "" : "with-existing"}`, make("small", "", text.label + also), ...sides);
}

function textArea(text, index) {
  const value = state.editor.edits[index] ?? text.translation ?? "";
  const box = Object.assign(make("textarea", ""), { value, lang: state.page.overview.target_lang, ariaLabel: "Translation" });
  box.oninput = () => {
    for (const twin of text.twins) $("row").querySelectorAll("textarea")[twin].value = box.value;
    for (const own of [index, ...text.twins]) state.editor.edits[own] = box.value;
    keepEditor();
  };
  return box;
}

// Returns where the current doubt is: its mark in the translation, or else in the source, or else its turn.
function markDoubt() {
  const doubt = current()?.doubts[state.doubt];
  for (const element of document.querySelectorAll(".current")) element.classList.remove("current");
  if (!doubt) return null;
  const own = turns()[doubt.text], reason = $("reasons").children[doubt.reason];
  const marks = [".translation", ".existing", ".source"].flatMap((side) => [...own.querySelectorAll(`${side} mark`)]);
  const place = marks.find((mark) => mark.doubts.includes(state.doubt)) ?? own;
  for (const element of [place, reason]) element.classList.add("current");
  reason.scrollIntoView({ block: "nearest" });
  return place;
}

function showDoubt(number) {
  state.doubt = number % (current()?.doubts.length || 1);
  if (!number) $("row").scrollTop = 0;
  const place = markDoubt(), box = place?.getBoundingClientRect(), view = $("row").getBoundingClientRect();
  if (box && (box.top < view.top || box.bottom > view.bottom)) {
    place.scrollIntoView({ block: box.height > view.height ? "start" : "center" });
  }
}

function isInView(element) {
  const box = element.getBoundingClientRect(), view = $("row").getBoundingClientRect();
  return box.bottom > view.top + 20 && box.top < view.bottom;
}

// The turn to edit: that of the current doubt if it is in view, or else the first in view.
function turnInView() {
  const doubted = current()?.doubts[state.doubt]?.text;
  return turns()[doubted] && isInView(turns()[doubted]) ? doubted : Math.max(turns().findIndex(isInView), 0);
}

// Draws the row again, and keeps the turn in view where it is.
function redraw() {
  const index = turnInView(), top = () => turns()[index]?.getBoundingClientRect().top ?? 0, before = top();
  drawRow();
  $("row").scrollTop += top() - before;
  return index;
}

function focusEditor(index) {
  const box = $("row").querySelectorAll("textarea")[index], doubt = current().doubts[state.doubt];
  const isLong = box.offsetHeight > $("row").clientHeight;
  const cursor = doubt?.text === index && !(index in state.editor.edits) ? doubt.cursor : isLong ? 0 : box.value.length;
  box.setSelectionRange(cursor, cursor);
  box.focus({ preventScroll: (isLong || doubt?.text === index) && isInView(box) });
}
