// Masks each text of the JSON list on standard input as the plugin would, and prints the results.
import { readFileSync } from "node:fs";
import { DatabaseSync } from "node:sqlite";
import { guessedSecrets, masked, storedSecrets } from "../../plugin/masks.js";

const [masksPath, storePath] = process.argv.slice(2);
const masks = JSON.parse(readFileSync(masksPath, "utf8"));
const stored = storePath && storedSecrets(new DatabaseSync(storePath), masks);
const texts = JSON.parse(readFileSync(0, "utf8"));
console.log(JSON.stringify(texts.map((text) => masked(text, stored ?? guessedSecrets(text, masks)))));
