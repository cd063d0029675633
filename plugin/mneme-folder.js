// Where dsh-mneme keeps its store. jobs/settings/mneme_folder.py follows the same rules.
import { existsSync, statSync } from "node:fs";
import { homedir } from "node:os";
import { join, resolve } from "node:path";

// mneme takes a new store that is this much smaller than the old one for an accident, and stays with the old.
const ACCIDENT_RATIO = 0.1;

const expanded = (path) => resolve(String(path).replace(/^~(?=$|[/\\])/, () => homedir()));
const variable = (name) => process.env[name]?.trim();

export const hasStore = (folder) => existsSync(join(folder, "memory.db"));

function size(folder) {
  const files = ["", "-wal", "-shm"].map((suffix) => join(folder, `memory.db${suffix}`));
  return files.reduce((sum, file) => sum + (statSync(file, { throwIfNoEntry: false })?.size ?? 0), 0);
}

/** The answer can change until there is a store: mneme makes one at its first start, perhaps after ours. */
export function memoryFolder(config) {
  const named = config?.memoryDir || variable("MNEME_MEMORY_DIR") || variable("DSH_MNEME_MEMORY_DIR");
  if (named) return expanded(named);
  const inHome = (home) => join(expanded(home), "memory");
  const namedHome = variable("MNEME_HOME") || variable("DSH_MNEME_HOME");
  const fresh = inHome(namedHome || "~/.mneme");
  const old = [variable("DSH_HOME") || "~/.dsh", "~/.dsh"].map(inHome).find(hasStore);
  if (hasStore(fresh)) return old && size(fresh) < size(old) * ACCIDENT_RATIO ? old : fresh;
  return old ?? (namedHome || existsSync(fresh) ? fresh : inHome("~/.dsh"));
}
