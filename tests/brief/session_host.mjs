// The plugin's brief without DSH. Each line of input is one step of a session, and each line of output what it is told.
import { createInterface } from "node:readline";
import { Brief } from "../../plugin/brief.js";

const brief = new Brief({ root: process.argv[2] }, { memoryDir: process.argv[3] });
const histories = new Map();
for await (const line of createInterface({ input: process.stdin })) {
  const { session, header, message, find } = JSON.parse(line);
  const history = histories.get(session) ?? [];
  const news = find ? await brief.find({ session: { header } }, find, 10) : await brief.news({ header }, history, message);
  if (session) histories.set(session, [...history, ...news.map(({ sections }) => ({ source: { sections } }))]);
  console.log(JSON.stringify(news));
}
