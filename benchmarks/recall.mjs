// Times the plugin's side for recall.py. It takes the volume as its argument, and a list of messages on standard input.
import { monitorEventLoopDelay } from "node:perf_hooks";
import { json } from "node:stream/consumers";
import { setTimeout as sleep } from "node:timers/promises";
import { followIndex } from "../plugin/brief-index.js";
import { Brief } from "../plugin/brief.js";

const [messages, volume] = [await json(process.stdin), { root: process.argv[2] }];

async function elapsedMs(work) {
  await sleep(2); // so that the delay's monitor sees each piece of work alone
  const began = performance.now();
  await work();
  return performance.now() - began;
}

async function medianMs(work) {
  const times = [];
  for (const message of messages) times.push(await elapsedMs(() => work(message)));
  return times.sort((a, b) => a - b)[times.length >> 1];
}

const delay = monitorEventLoopDelay({ resolution: 1 });
delay.enable();
let brief;
const loadMs = await elapsedMs(() => (brief = new Brief(volume)).find({}, "", 1));
const turnMs = await medianMs((message) => brief.news({}, [], message));
await elapsedMs(() => brief.news({}, [], messages.join("\n")));
await sleep(2);
delay.disable();
const { recall } = await followIndex(volume)();
const lookupMs = await medianMs((message) => recall.ranked(message, () => true, 100));
console.log(JSON.stringify({ loadMs, turnMs, lookupMs, stallMs: delay.max / 1e6 }));
