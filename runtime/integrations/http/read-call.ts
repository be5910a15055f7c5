import { failure, type CallFailure } from "../../call/index.js";
import { NotJson } from "../../core/json-copy.js";
import { parseEnvelope } from "../../core/json-text/read.js";
import { isRecord } from "../../core/json.js";
import type { SentCall } from "../../toolbox/resolve/resolver.js";

const CALL_FIELDS = ["name", "arguments", "schema_version", "id"];

export async function readCall(
  request: Request,
  maxBytes: number,
): Promise<SentCall | CallFailure> {
  // This is the server's fault, so it goes to the host: no call that the client could send would help.
  if (request.bodyUsed) {
    throw new TypeError(
      "The request's body was read before toolpin got it. In middleware and in the context option, read request.clone() instead.",
    );
  }
  let body: unknown;
  try {
    const text = await readText(request, maxBytes);
    if (text === undefined) {
      const message = `The request is larger than ${maxBytes} bytes.`;
      return failure("arguments_too_large", { message, hint: "Send less in one call." });
    }
    body = parseEnvelope(text);
  } catch (thrown) {
    if (thrown instanceof NotJson) return notACall(thrown.message);
    return notACall("The request body is not JSON in UTF-8.");
  }
  if (!isRecord(body) || typeof body.name !== "string") return notACall("The call has no name.");
  // Misspelt, `arguments` would pass for a call with none, and `schema_version` for no version.
  if (Object.keys(body).some((key) => !CALL_FIELDS.includes(key))) {
    return notACall(`A call has no other fields than ${CALL_FIELDS.join(", ")}.`);
  }
  return {
    name: body.name,
    arguments: body.arguments,
    // `dispatch` refuses whatever is no version.
    schema_version: body.schema_version as number | undefined,
    versionHeader: request.headers.get("tool-schema-version") || undefined,
    id: typeof body.id === "string" || typeof body.id === "number" ? String(body.id) : undefined,
  };
}

/** Undefined as soon as the body is past the limit; the rest is not read. */
async function readText(request: Request, maxBytes: number): Promise<string | undefined> {
  const decoder = new TextDecoder("utf-8", { fatal: true });
  let text = "";
  let size = 0;
  for await (const chunk of request.body ?? []) {
    size += chunk.byteLength;
    if (size > maxBytes) return undefined;
    text += decoder.decode(chunk, { stream: true });
  }
  return text + decoder.decode();
}

function notACall(message: string): CallFailure {
  return failure("invalid_json", {
    message,
    hint: 'Send { "name": "...", "arguments": { ... } }.',
  });
}
