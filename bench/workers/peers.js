// The first synthetic tool, as each peer's own documentation would have it written.
import { tool } from "@langchain/core/tools";
import { createVersionedEntity, defineVersion } from "verzod";
import { z } from "zod";

const schemaWith = (text, list, person) =>
  z
    .object({
      headline: z.string().min(1).max(200),
      [text]: z.string(),
      priority: z.enum(["low", "medium", "high"]),
      [list]: z.array(z.string()).max(10).optional(),
      [person]: z
        .object({ id: z.number().int().min(1), team: z.string() })
        .strict()
        .optional(),
      due_in_hours_0: z.number().int().min(1).max(720).optional(),
      notify: z.boolean().optional(),
    })
    .strict();

export function peers(newestSchema, version, handler) {
  const step = (schema, up) => defineVersion({ initial: false, schema, up });
  const entity = createVersionedEntity({
    latestVersion: 5,
    versionMap: {
      2: defineVersion({ initial: true, schema: schemaWith("body", "tags", "owner") }),
      3: step(schemaWith("details", "tags", "owner"), ({ body, ...rest }) => ({
        ...rest,
        details: body,
      })),
      4: step(schemaWith("details", "labels", "owner"), ({ tags, ...rest }) => ({
        ...rest,
        labels: tags,
      })),
      5: step(schemaWith("details", "labels", "assignee"), ({ owner, ...rest }) => ({
        ...rest,
        assignee: owner,
      })),
    },
    getVersion: () => version,
  });
  const verzod = async (call) => ({
    result: await handler(entity.safeParse(JSON.parse(call.arguments)).value),
  });

  const wrapped = tool(handler, {
    name: "tool0",
    description: "Open a ticket.",
    schema: newestSchema,
  });
  const langchain = async (call) => ({ result: await wrapped.invoke(JSON.parse(call.arguments)) });
  // LangChain has no versions.
  return version === 5 ? { verzod, langchain } : { verzod };
}
