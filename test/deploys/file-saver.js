import { existsSync, readFileSync, writeFileSync } from "node:fs";
import { deserialize, serialize } from "node:v8";
import { MemorySaver } from "@langchain/langgraph";

/** LangGraph's own checkpointer, with its serialised checkpoints kept in a file between processes. */
export async function withSaver(file, use) {
  const saver = new MemorySaver();
  if (existsSync(file)) Object.assign(saver, deserialize(readFileSync(file)));
  const result = await use(saver);
  writeFileSync(file, serialize({ storage: saver.storage, writes: saver.writes }));
  return result;
}
