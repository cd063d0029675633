// The brief and recall: which items a session has yet to be told, and which it was told that no longer stand.
// For a new session with no scope, jobs/brief/telling.py comes to the same texts.
import { rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { setImmediate as pause } from "node:timers/promises";
import { followIndex } from "./brief-index.js";
import { rowChecker } from "./brief-rows.js";
import { readStore } from "./read-store.js";

const GROUPS = ["pinned", "vital", "manner", "personal", "project"];
// A section that the model is not shown. It lists a message's items, so the history itself says what has been told.
const RECORD = "keeper-items";
const SQLITE_BUSY = 5;

export class Brief {
  #index;
  #config;
  #untoldPath;

  constructor(volume, config) {
    this.#index = followIndex(volume);
    this.#config = config;
    this.#untoldPath = join(volume.root, "brief.untold");
    this.#index().catch(() => {}); // so that the first turn finds it loaded
  }

  /** What to add to a session with this history, as `{sections, text}`. `typed` is empty in a step that follows a tool. */
  async news(session, history, typed) {
    const index = await this.#index();
    const told = new Told(history);
    if (!index || !(index.rules.briefChars || index.rules.recallEntries || told.records.length)) return [];
    const telling = new Telling(index, session, told);
    const standing = telling.standing();
    await pause();
    const ranked = typed && index.rules.recallEntries ? telling.ranked(typed) : [];
    await pause();
    const news = this.#checking(index, (rowOf) => [
      telling.withdrawals(rowOf),
      telling.brief(standing, rowOf),
      telling.recall(ranked, rowOf),
    ]);
    return news?.filter(Boolean) ?? [];
  }

  /** Whole entries, best first, told or not. Null if the index or the store cannot be read. */
  async find(agent, query, limit) {
    const index = await this.#index();
    return index && this.#checking(index, (rowOf) => new Telling(index, agent?.session, new Told([])).find(query, limit, rowOf));
  }

  /** Null if the store cannot be read: then nothing is told, and `doctor` says so. */
  #checking({ rules }, use) {
    try {
      const result = readStore(rules.store, this.#config, (db) => use(rowChecker(db)));
      rmSync(this.#untoldPath, { force: true });
      return result;
    } catch (error) {
      if (error.errcode !== SQLITE_BUSY) writeFileSync(this.#untoldPath, "", { mode: 0o600 });
      return null;
    }
  }
}

/** What the model can still see. Compaction drops our messages, and so what they told is told again. */
class Told {
  records = []; // each is [number, id, revision, key]
  withdrawnIds = new Set(); // and not told again since
  lastNumber = 0;
  hasBrief = false;

  constructor(history) {
    for (const message of history) {
      const [first, second] = message.source?.sections ?? [];
      if (second?.name !== RECORD) continue;
      const records = JSON.parse(second.text);
      if (first.name === "keeper-withdrawn") this.withdraw(records);
      else this.add(records);
      this.hasBrief ||= first.name === "keeper-brief";
    }
  }

  add(records) {
    this.records.push(...records);
    for (const [, id] of records) this.withdrawnIds.delete(id);
    this.lastNumber = Math.max(this.lastNumber, records.at(-1)[0]);
  }

  withdraw(records) {
    const numbers = new Set(records.map(([number]) => number));
    this.records = this.records.filter(([number]) => !numbers.has(number));
    for (const [, id] of records) this.withdrawnIds.add(id);
    this.lastNumber = Math.max(this.lastNumber, records.at(-1)[0]);
  }

  keys() {
    return new Set(this.records.map(([, , , key]) => key));
  }
}

class Telling {
  #index;
  #header;
  #told;

  constructor(index, session, told) {
    [this.#index, this.#header, this.#told] = [index, session?.header ?? {}, told];
  }

  /** The places of the items that make up this scope's brief, apart from the newer ones that they bring. */
  standing() {
    const { items, rules, briefs } = this.#index;
    const scope = JSON.stringify([this.#header.agentPreset, this.#header.cwd]);
    if (!briefs.has(scope)) {
      const room = rules.briefChars - this.#framed("brief", GROUPS.map((group) => rules.texts[group])).length;
      const wanted = [...items.keys()].filter((place) => items[place].group);
      briefs.set(scope, this.#chosen(wanted, new Set(), room, Infinity, () => true).map(([, place]) => place));
    }
    return briefs.get(scope);
  }

  ranked(message) {
    const { items, rules, recall } = this.#index;
    return recall.ranked(message, (place) => this.#isInScope(items[place]), rules.scoring.candidates);
  }

  /** By number alone, since the words may be just what the person wanted forgotten. */
  withdrawals(rowOf) {
    const isSaidByAnother = (key) => this.#index.byKey.get(key)?.some((item) => this.#isInScope(item) && rowOf(item));
    const gone = this.#told.records.filter(([, id, revision, key]) => !rowOf({ id, revision }) && !isSaidByAnother(key));
    if (!gone.length) return null;
    this.#told.withdraw(gone);
    return news("keeper-withdrawn", `${this.#index.rules.texts.withdrawn}\n${gone.map(([number]) => number).join(", ")}`, gone);
  }

  brief(standing, rowOf) {
    const { items, rules } = this.#index;
    const causes = new Set([...standing, ...this.#followUps()]);
    const chosen = this.#chosen(causes, this.#told.keys(), rules.briefChars + rules.recallChars, Infinity, rowOf);
    const grouped = this.#sideBySide(chosen.map(([item, place]) => ({ ...item, group: items[place].group || "project" })));
    grouped.sort((a, b) => GROUPS.indexOf(a.group) - GROUPS.indexOf(b.group));
    return this.#numbered(this.#told.hasBrief || !standing.length ? "news" : "brief", grouped, rules.texts);
  }

  recall(ranked, rowOf) {
    const { rules } = this.#index;
    const room = rules.recallChars - this.#framed("recall", []).length;
    const chosen = this.#chosen(ranked, this.#told.keys(), room, rules.recallEntries, rowOf);
    return this.#numbered("recall", this.#sideBySide(chosen.map(([item]) => item)));
  }

  find(query, limit, rowOf) {
    const found = new Map(this.#chosen(this.ranked(query), new Set(), Infinity, limit, rowOf).map(([item]) => [item.id, item]));
    return [...found.values()].map((item) => {
      const row = rowOf(item);
      const [title, text] = item.masked ?? [row.title, row.content];
      return { id: item.id, title, text, day: item.day };
    });
  }

  /** Even outside the brief, a session hears when what it was told has been corrected, or may have been replaced. */
  #followUps() {
    const { items, byKey } = this.#index;
    const ids = this.#told.withdrawnIds;
    const corrected = ids.size ? items.filter(({ id }) => ids.has(id)) : [];
    const replaced = [...this.#told.keys()].flatMap((key) => byKey.get(key) ?? []).filter(({ newer }) => newer.length);
    return [...corrected, ...replaced].map(({ place }) => place);
  }

  /** As many as fit, each with its newer items or not at all. Beside each stands the place of the item that brought it. */
  #chosen(wanted, told, room, most, isLive) {
    const { items } = this.#index;
    const chosen = new Map();
    for (const place of wanted) {
      if (chosen.size >= most) break;
      const { key, chars: ownChars } = items[place];
      if (chosen.has(key) || (ownChars > room && !told.has(key))) continue;
      const together = [items[place], ...items[place].newer.map((newer) => items[newer])];
      const fresh = new Map(together.filter(({ key }) => !told.has(key) && !chosen.has(key)).map((item) => [item.key, item]));
      const count = chosen.size + fresh.size;
      const numbering = `${told.size + count}. \n`.length;
      const chars = [...fresh.values()].reduce((sum, item) => sum + item.chars + numbering, 0);
      if (!fresh.size || chars > room || count > most) continue;
      if (!together.every((item) => this.#isInScope(item) && isLive(item))) continue;
      room -= chars;
      for (const [key, item] of fresh) chosen.set(key, [item, place]);
    }
    return [...chosen.values()];
  }

  /** Each older item moves to just before its newest successor, and into that one's group. */
  #sideBySide(chosen) {
    const places = new Map(chosen.map(({ key }, place) => [key, place]));
    const anchored = chosen.map((item, place) => {
      const anchor = places.get(this.#index.items[item.newer.at(-1)]?.key) ?? place;
      return { item, anchor, isAnchor: anchor === place };
    });
    const byDay = (a, b) => (a.item.day > b.item.day) - (a.item.day < b.item.day);
    anchored.sort((a, b) => a.anchor - b.anchor || a.isAnchor - b.isAnchor || byDay(a, b));
    return anchored.map(({ item, anchor }) => ({ ...item, group: chosen[anchor].group }));
  }

  /** mneme takes a session's preset for its agent, and its folder for its workspace. */
  #isInScope({ agent, workspace }) {
    return (!agent || agent === this.#header.agentPreset) && (!workspace || workspace === this.#header.cwd);
  }

  #numbered(kind, items, headings) {
    if (!items.length) return null;
    const records = items.map(({ id, revision, key }, index) => [this.#told.lastNumber + index + 1, id, revision, key]);
    const lines = items.flatMap(({ group, line }, index) => [
      ...(headings && group !== items[index - 1]?.group ? [headings[group]] : []),
      `${records[index][0]}. ${line}`,
    ]);
    this.#told.add(records);
    return news(`keeper-${kind}`, this.#framed(kind, lines), records);
  }

  #framed(kind, lines) {
    return [this.#index.rules.texts[kind], "<memories>", ...lines, "</memories>"].join("\n");
  }
}

function news(name, text, records) {
  return { text, sections: [{ name, text }, { name: RECORD, text: JSON.stringify(records) }] };
}
