// Tools and answer keys from the live-simple set of the Berkeley Function Calling Leaderboard
// (ShishirPatil/gorilla, Apache-2.0). Each line of the file is `{ tool, arguments }`.
import { readFileSync } from "node:fs";
import { join } from "node:path";

const TODO_REQUESTS = {
  add: (task) => `Put "${task}" on my todo list.`,
  delete: (task) => `Take "${task}" off my todo list.`,
  complete: (task) => `Mark "${task}" as done on my todo list.`,
};

/** The file has no prompts, so each tool that is used has a sentence to make one from a key. */
const PROMPTS = {
  get_current_weather: ({ location, unit }) =>
    `What is the weather like in ${location} right now${unit ? `, in ${unit}` : ""}?`,
  Weather_1_GetWeather: ({ city, date }) => `What is the forecast for ${city} on ${date}?`,
  todo: ({ type, content }) => TODO_REQUESTS[type](content),
  Movies_3_FindMovies: ({ genre, directed_by, cast }) =>
    [
      `Find me ${genre ? `${genre} movies` : "movies"}`,
      directed_by && ` directed by ${directed_by}`,
      cast && ` starring ${cast}`,
      ".",
    ]
      .filter(Boolean)
      .join(""),
};

/** One name can have several definitions. This takes the one with the most answer keys. */
function commonestDefinition(rows, name) {
  const groups = new Map();
  for (const row of rows.filter(({ tool }) => tool.name === name)) {
    const definition = JSON.stringify(row.tool);
    groups.set(definition, [...(groups.get(definition) ?? []), row]);
  }
  if (groups.size === 0) throw new Error(`bfcl-live-simple.jsonl has no tool named ${name}.`);
  return [...groups.values()].toSorted((a, b) => b.length - a.length)[0];
}

export function readCorpus(folder) {
  const rows = readFileSync(join(folder, "bfcl-live-simple.jsonl"), "utf8")
    .trim()
    .split("\n")
    .map((line) => JSON.parse(line));
  const groups = Object.keys(PROMPTS).map((name) => commonestDefinition(rows, name));
  return {
    tools: groups.map(([{ tool }]) => tool),
    cases: groups.flat().map(({ tool: { name }, arguments: args }) => ({
      prompt: PROMPTS[name](args),
      expect: { name, arguments: args },
    })),
  };
}
