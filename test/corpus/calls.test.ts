import { Ajv } from "ajv";
import { expect, test } from "vitest";
import { Scratch } from "../support/scratch.js";
import { echo, recordedCalls } from "./corpus.js";

test.each(["kubernetes-mcp-server.jsonl", "bfcl-live-simple.jsonl"])(
  "%s gets plain ajv's verdicts",
  async (file) => {
    const calls = recordedCalls(file);
    // One name can have unrelated definitions, so each definition becomes a tool of its own.
    const tools = new Map();
    for (const { tool } of calls) {
      const key = JSON.stringify(tool);
      if (!tools.has(key)) tools.set(key, { ...tool, name: `${tool.name}.${tools.size}` });
    }
    const project = new Scratch({ "tools.json": JSON.stringify([...tools.values()]) });
    await project.must("import", "tools.json");
    await project.must("gen");
    const { createToolbox } = await project.load();
    const toolbox = createToolbox({ handlers: echo([...tools.values()].map(({ name }) => name)) });

    const ajv = new Ajv({ strict: false });
    let refused = 0;
    for (const call of calls) {
      const { name, inputSchema } = tools.get(JSON.stringify(call.tool));
      const answer = await toolbox.dispatch({
        name,
        arguments: JSON.stringify(call.arguments),
      });
      const expected = ajv.validate(inputSchema, call.arguments) ? undefined : "schema_mismatch";
      expect(answer.error, JSON.stringify(call.arguments)).toBe(expected);
      if (!answer.ok) refused += 1;
    }
    console.log(`${file}: ${calls.length} calls agree with plain ajv; ${refused} refused`);
  },
);
