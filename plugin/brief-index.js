// Loading the file that jobs/brief/index.py writes, in slices so short that DSH never stands still for it.
import { statSync } from "node:fs";
import { readFile } from "node:fs/promises";
import { join } from "node:path";
import { setImmediate as pause } from "node:timers/promises";
import zlib from "node:zlib";
import { Recall } from "./recall.js";

const FORMAT = 1;
const SLICE_MS = 5;
const CHECKED_BYTES_PER_SLICE = 1 << 21;
const NEWLINE = 10;

/** Returns a function that gives the index as it is now, or null if the file is missing or cannot be used. */
export function followIndex(volume) {
  const path = join(volume.root, "brief.jsonl");
  let loadedAt, loading;
  return async function current() {
    const found = statSync(path, { throwIfNoEntry: false });
    const version = found && `${found.ino} ${found.size} ${found.mtimeMs}`;
    if (!version) return (loadedAt = loading = null);
    if (version !== loadedAt) {
      loadedAt = version;
      // On a file share, a file that is being replaced can be cut short for a moment, so a failure is not kept.
      loading = load(path).catch(() => (loadedAt = null));
    }
    return loading;
  };
}

async function load(path) {
  const bytes = await readFile(path);
  let at = 0;
  function nextLine() {
    const end = bytes.indexOf(NEWLINE, at);
    const line = JSON.parse(bytes.toString("utf8", at, end));
    at = end + 1;
    return line;
  }
  const summary = nextLine();
  if (summary.format !== FORMAT || summary.checksum !== (await checksumOf(bytes.subarray(at)))) throw new Error("unusable");
  const rules = nextLine();
  await pause();
  const recall = new Recall(rules, bytes.length >> 1);
  const [items, byKey] = [[], new Map()];
  while (at < bytes.length) {
    await pause();
    for (const until = performance.now() + SLICE_MS; at < bytes.length && performance.now() < until; ) {
      const [id, revision, key, line, day, group, weight, newer, agent, workspace, masked, length, words] = nextLine();
      const chars = line.length - (line.match(/[\ud800-\udbff]/g)?.length ?? 0);
      const item = { place: items.length, id, revision, key, line, chars, day, group, newer, agent, workspace, masked };
      items.push(item);
      byKey.set(key, [...(byKey.get(key) ?? []), item]);
      recall.add(words, length, weight);
    }
  }
  await recall.finish(pause);
  return { rules, items, byKey, recall, briefs: new Map() };
}

async function checksumOf(bytes) {
  let checksum = 0;
  for (let at = 0; at < bytes.length; at += CHECKED_BYTES_PER_SLICE) {
    checksum = zlib.crc32(bytes.subarray(at, at + CHECKED_BYTES_PER_SLICE), checksum);
    await pause();
  }
  return checksum;
}
