import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { Scratch } from "../support/scratch.js";

export function corpusPath(...parts: string[]) {
  const folder = process.env.TOOLPIN_CORPUS;
  if (folder === undefined) throw new Error("Run this through: npm run corpus -- <folder>");
  return join(folder, ...parts);
}

export const servers = () => readdirSync(corpusPath("histories")).toSorted();

/** A server's tool lists, oldest first. */
export function historyFiles(server: string) {
  const names = readdirSync(corpusPath("histories", server)).toSorted();
  return names.map((name) => corpusPath("histories", server, name));
}

export const toolsIn = (file: string) => JSON.parse(readFileSync(file, "utf8")).tools;

export function recordedCalls(name: string) {
  const lines = readFileSync(corpusPath("calls", name), "utf8").split("\n");
  return lines.filter(Boolean).map((line) => JSON.parse(line));
}

/** A scratch project with a server's history imported: all of it, or the tools named. By default import chooses the scheme. */
export async function imported(server: string, names?: string[], scheme?: string) {
  const project = new Scratch(scheme ? { "toolpin.config.json": JSON.stringify({ scheme }) } : {});
  const files = historyFiles(server).flatMap((file, index) => {
    if (names === undefined) return [file];
    const tools = toolsIn(file).filter(({ name }) => names.includes(name));
    if (tools.length === 0) return [];
    project.write(`lists/${index}.json`, JSON.stringify({ tools }));
    return [`lists/${index}.json`];
  });
  await project.must("import", ...files);
  return project;
}

/** Handlers that answer with their arguments. */
export const echo = (names: Iterable<string>) =>
  Object.fromEntries([...names].map((name) => [name, (args) => args]));
