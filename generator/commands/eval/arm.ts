// One side of the comparison: its list of tools, and what a run on that list makes of an answer.
import type { ErrorCode, LinkedVersion } from "../../../runtime/call/index.js";
import type { Catalog, ProjectTypes } from "../../../runtime/core/catalog.js";
import { isJsonObject, type Json, type JsonObject } from "../../../runtime/core/json.js";
import { PROVIDERS, type ModelResponse, type ToolList } from "../../../runtime/providers/index.js";
import { openToolbox, type Run } from "../../../runtime/toolbox/index.js";
import type { List } from "./lists.js";

/** A call as the model wrote it, and what became of it. */
export type ReadCall = {
  name: string;
  arguments: unknown;
  id: string | undefined;
  /** The version that the list shows under that name. */
  version: LinkedVersion | undefined;
  /** What a handler would have been given. Absent if the call was refused. */
  lifted?: { tool: string; arguments: JsonObject };
  error?: ErrorCode;
  /** What the model is told, if it is asked again. */
  reply: string;
};

export type Reading = { calls: ReadCall[]; isCutOff: boolean };

const NOT_RUN = JSON.stringify({
  message: "This call was not run, because another call in the same turn was refused.",
  hint: "Send it again if it is still wanted.",
});

const neverRun = (): never => {
  throw new Error("eval runs no handler.");
};

export class Arm {
  readonly #byName: Map<string | undefined, LinkedVersion>;

  private constructor(
    readonly list: List,
    private readonly run: Run<ProjectTypes, undefined, "openai-chat">,
  ) {
    this.#byName = new Map([...list].map(([tool, version]) => [run.names[tool], version]));
  }

  static async open(catalog: Catalog, list: List): Promise<Arm> {
    // Routing and agents have had their say in `list`. Any version may be tried, even one in shadow.
    const toolbox = openToolbox<ProjectTypes, undefined>(
      { ...catalog, routing: {}, agents: {} },
      {
        handlers: Object.fromEntries(catalog.tools.map(({ name }) => [name, neverRun])),
        // So a valid call stops before its schema's refinements, which may reach a database.
        authorize: () => false,
      },
    );
    const pins = Object.fromEntries([...list].map(([tool, { version }]) => [tool, version]));
    return new Arm(list, await toolbox.start({ format: "openai-chat", pins }));
  }

  get tools(): ToolList<"openai-chat"> {
    return this.run.tools;
  }

  get pins(): Record<string, number> {
    return { ...this.run.pins };
  }

  /** Throws if it is no chat completion. */
  async read(completion: JsonObject): Promise<Reading> {
    // `respond` checks the shape for itself.
    const response = completion as unknown as ModelResponse<"openai-chat">;
    const { dialect } = PROVIDERS["openai-chat"];
    const replies = await this.run.respond(response);
    const calls = (dialect.calls(response) ?? []).map((found, index): ReadCall => {
      const call = { name: found.name, arguments: found.arguments, id: found.id };
      const version = this.#byName.get(found.name);
      const reply = replies[index]?.content ?? "{}";
      const { error }: { error?: ErrorCode } = JSON.parse(reply);
      const prepared = error === "not_authorized" ? this.run.prepare(call) : undefined;
      const args: Json = prepared?.ok ? JSON.parse(JSON.stringify(prepared.arguments)) : null;
      return prepared?.ok && isJsonObject(args)
        ? { ...call, version, lifted: { tool: prepared.tool, arguments: args }, reply: NOT_RUN }
        : { ...call, version, error, reply };
    });
    return { calls, isCutOff: dialect.cutOff(response) !== undefined };
  }
}
