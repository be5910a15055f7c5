import { check } from "../../generator/commands/check/check.js";
import { ProblemsError } from "../../generator/support/problem.js";
import { run, Scratch, toolSource } from "../support/scratch.js";

export const TOOL = "definitions/ticket/tool.ts";
export const ADAPTER = "definitions/ticket/adapters/v1-to-v2.ts";
export const frozen = (version: number) => `definitions/ticket/published/v${version}.json`;

export const V1 = `1: {
      description: "Open a ticket.",
      input: Type.Object({ title: Type.String(), body: Type.Optional(Type.String()) }),
      output: Type.Object({ id: Type.String() }),
      examples: [{ title: "VPN is down", body: "Since 09:00." }],
    },`;

/** Needs a hand-written adapter, for "queue". */
export const V2 = `2: {
      description: "Open a ticket.",
      input: Type.Object({ title: Type.String(), details: Type.Optional(Type.String()), queue: Type.String() }),
      output: Type.Object({ key: Type.String() }),
      changes: [renamed("body", "details"), renamed("id", "key", { side: "output" })],
    },`;

/** v1 with other words: a step that needs no adapter. */
export const reworded = (version: number, description: string) =>
  V1.replace("1: {", `${version}: {`).replace("Open a ticket.", description);

export const ADAPTER_SOURCE = `import type { TicketV1ToV2, TicketV2ToV1 } from "../../../generated/ticket/types.js";

export const upgrade: TicketV1ToV2 = (args) => ({ title: args.title, details: args.body, queue: "general" });
export const downgrade: TicketV2ToV1 = (result) => ({ id: result.key });
`;

export const ticket = (...versions: string[]) =>
  toolSource("ticket", `versions: { ${versions.join("\n")} },`);

export const twoVersions = () => new Scratch({ [TOOL]: ticket(V1, V2), [ADAPTER]: ADAPTER_SOURCE });

export const codesOf = (problems) =>
  [...new Set<string>(problems.map(({ code }) => code))].toSorted();

export const checkCodes = async (root: string, options = {}) =>
  codesOf((await check(root, options)).problems);

/** The problems with which a command refuses. */
export async function refusal(work: Promise<unknown>) {
  const error = await work.then(
    () => new Error("It was not refused."),
    (thrown) => thrown,
  );
  if (error instanceof ProblemsError) return error.problems;
  throw error;
}

export async function git(cwd: string, ...args: string[]) {
  const identity = ["-c", "user.name=test", "-c", "user.email=test@example.invalid"];
  const outcome = await run("git", [...identity, ...args], cwd, { GIT_CONFIG_GLOBAL: "/dev/null" });
  if (outcome.code !== 0) throw new Error(`git ${args.join(" ")} failed:\n${outcome.output}`);
  return outcome.stdout;
}
