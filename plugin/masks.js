// Masks the store's secrets in a text. The runner finds them, and its masks.json says only where they are (see
// jobs/runner/masks.py). Their values are read from the store here, and are never written down.
export const MASK = "••••••";

const MOST_UNCHECKED_ROWS = 500;
const MOST_GUESSED_CHARS = 20_000;
const LEAD_CHARS = 12;
const SHORTEST_CUT_CHARS = 4;
const CUT = /^(?:…|\.\.\.|\n|$)/;
const ROWS = "SELECT CAST(title AS TEXT) AS title, CAST(content AS TEXT) AS content, updated_at AS version FROM memories";
// The rough rules, for text that the runner has yet to check.
const LONG_KEY = /(?<![\w-])(?![\da-f-]+(?![\w-]))(?=[\w-]*\d)(?=sk-|[\w-]*[A-Z_])[\w-]{20,}/g;
const PASSWORD_IN_URL = /(?<=:\/\/[^\s:/@]{0,64}:)[^\s/@]{1,128}(?=@)/g;
const LONG_NUMBER = /(?<!\d)\d{4}(?:[ -]?\d{4}){3}\d{0,3}X?/g;
const HAS_DIGIT = /(?<![!-~])(?!\[?\d{4}-\d\d-\d\d)(?=[!-~]*\d)[!-~]{3,}/g;
const COMMONEST_LABELS = ["password", "passcode", "pin", "api key", "密码", "密碼", "口令", "密钥"]; // until the runner lists its own
const LINK = String.raw`\s*(?:is\b|[:=：是为為])\s*`;

/** The secrets in the store `db`. Rows that have changed since the runner checked them get the rough rules. */
export function storedSecrets(db, masks) {
  const guess = guesser(masks);
  const found = [];
  for (const { id, version, spans } of masks.entries ?? []) {
    const row = db.prepare(`${ROWS} WHERE id = ?`).get(id);
    if (!row) continue;
    const values = Object.entries(spans).flatMap(([field, places]) => cutOut(row[field], places));
    // A save under the same title appends to the text, so the old places are masked in a changed row too.
    found.push(secretsIn([row.title, row.content], values));
    if (row.version !== version) found.push(guess([row.title, row.content]));
  }
  for (const [key, places] of Object.entries(masks.settings ?? {})) {
    const text = db.prepare("SELECT value FROM user_settings WHERE key = ?").get(key)?.value.trim() ?? "";
    found.push(cutOut(text, places).map((value) => ({ value, lead: "" })));
  }
  const unchecked = db.prepare(`${ROWS} WHERE updated_at > ? ORDER BY updated_at DESC LIMIT ${MOST_UNCHECKED_ROWS}`);
  for (const { title, content } of unchecked.all(masks.checkedUpTo ?? "")) found.push(guess([title, content]));
  return found.flat();
}

/** For when the store cannot be read: the rough rules, on each line of the text itself. */
export function guessedSecrets(text, masks) {
  const guess = guesser(masks);
  return text.split("\n").flatMap((line) => guess([line]));
}

export function masked(text, secrets) {
  const spans = secrets.flatMap((secret) => [...placesOf(secret, text)]).sort(([a], [b]) => a - b);
  let result = "";
  let done = 0;
  for (const [start, end] of spans) {
    if (start >= done) result += text.slice(done, start) + MASK;
    done = Math.max(done, end);
  }
  return result + text.slice(done);
}

/** The runner counts in code points. */
function cutOut(text, places) {
  const characters = [...text];
  return places.map(([start, end]) => characters.slice(start, end).join("")).filter(Boolean);
}

/** A function that gives the likely secrets in the texts of one entry. */
function guesser({ labels = COMMONEST_LABELS }) {
  const escaped = (label) => String(label).replace(/[.*+?^${}()|[\]\\]/g, "\\$&").replaceAll(" ", "[ _-]?");
  const label = `(?<![a-z](?=[a-z]))(?:${[labels].flat().map(escaped).join("|") || "(?!)"})(?!(?<=[a-z])[a-z])`;
  const [hasLabel, afterLabel] = [new RegExp(label, "i"), new RegExp(`${label}${LINK}([!-~]{4,})`, "gi")];
  return (whole) => {
    const texts = whole.map((text) => text.slice(0, MOST_GUESSED_CHARS));
    const joined = texts.join("\n");
    const rules = [LONG_KEY, LONG_NUMBER, PASSWORD_IN_URL, ...(hasLabel.test(joined) ? [HAS_DIGIT, afterLabel] : [])];
    return secretsIn(texts, rules.flatMap((rule) => [...joined.matchAll(rule)].map((match) => match[1] ?? match[0])));
  };
}

/** Each value, with the `lead` that comes before it. One that could be an everyday word or number is masked only there. */
function secretsIn(texts, values) {
  return [...new Set(values)].flatMap((value) => {
    const isDistinctive = value.length >= 6 && !/^\p{L}+$/u.test(value);
    const leads = texts.flatMap((text) => [...indexesOf(value, text)].map((at) => text.slice(Math.max(0, at - LEAD_CHARS), at)));
    return [...new Set(isDistinctive ? ["", ...leads] : leads)].map((lead) => ({ value, lead }));
  });
}

/** Where the value stands, whole or up to the point at which mneme cut its entry short. */
function* placesOf({ value, lead }, text) {
  const head = value.slice(0, Math.max(1, SHORTEST_CUT_CHARS - lead.length));
  for (const at of indexesOf(lead + head, text)) {
    const start = at + lead.length;
    let length = 0;
    while (length < value.length && text[start + length] === value[length]) length++;
    if (length === value.length || CUT.test(text.slice(start + length, start + length + 3))) yield [start, start + length];
  }
}

function* indexesOf(part, text) {
  for (let at = text.indexOf(part); at >= 0; at = text.indexOf(part, at + 1)) yield at;
}
