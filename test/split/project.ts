import { Scratch } from "../support/scratch.js";

export const ADAPTER = "definitions/issues/adapters/v1-to-v2.ts";

const V1 = `1: {
  input: Type.Object({
    method: Type.Union([Type.Literal("create"), Type.Literal("comment")]),
    text: Type.String(),
    notify: Type.Optional(Type.Boolean()),
  }),
  output: Type.Object({ id: Type.Integer(), url: Type.Optional(Type.String()) }),
}`;

export const ISSUES = `versions: { ${V1}, 2: {
  input: Type.Object({ title: Type.String(), notify: Type.Optional(Type.Boolean()) }),
  output: Type.Object({ id: Type.Integer(), url: Type.Optional(Type.String()) }),
  changes: [renamed("text", "title"), dropped("method", { as: "create" })],
  splitsInto: { add_comment: 1 },
} },`;

export const ADD_COMMENT = `versions: {
  1: {
    input: Type.Object({ body: Type.String() }),
    output: Type.Object({ comment_id: Type.Integer(), url: Type.Optional(Type.String()) }),
  },
  2: {
    input: Type.Object({ markdown: Type.String() }),
    output: Type.Object({ comment: Type.Integer(), url: Type.Optional(Type.String()) }),
    changes: [renamed("body", "markdown"), renamed("comment_id", "comment", { side: "output" })],
  },
},`;

export const FINISHED = `import type { AddCommentV1ToIssuesV1, IssuesV1ToV2 } from "../../../generated/issues/types.js";

export const upgrade: IssuesV1ToV2 = ({ method, text, ...rest }, sendTo) => {
  if (method === "comment") return sendTo("add_comment", { body: text }, { ignore: ["notify"] });
  return { title: text, ...rest };
};

export const downgradeFromAddComment: AddCommentV1ToIssuesV1 = ({ comment_id, ...more }) =>
  ({ id: comment_id, ...more });
`;

/** `issues` goes on with one job, and gives the other to `add_comment`. */
export function splitProject(files: Record<string, string> = { [ADAPTER]: FINISHED }) {
  return new Scratch({
    "toolpin.config.json": '{ "scheme": "stable" }',
    ...files,
  })
    .tool("issues", ISSUES)
    .tool("add_comment", ADD_COMMENT);
}
