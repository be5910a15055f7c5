import { Scratch } from "../support/scratch.js";

export const V1 = `1: { description: "Search.", input: Type.Object({ q: Type.String() }) },`;
export const V2 = `2: {
  description: "Search.",
  input: Type.Object({ query: Type.String() }),
  changes: [renamed("q", "query")],
},`;
export const V3 = `3: { description: "Search the docs.", input: Type.Object({ query: Type.String() }) },`;

export const oldCall = { name: "search_v1", arguments: { q: "cats" } };
export const newCall = { name: "search_v2", arguments: { query: "cats" } };
export const handlers = { search: () => "found" };

export async function searchProject(...versions: string[]) {
  const project = new Scratch().tool("search", `versions: { ${versions.join("\n")} }`);
  await project.must("gen");
  return project;
}
