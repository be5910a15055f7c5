// From revision 2026-07-28, a client repeats each argument that is marked `x-mcp-header` in an HTTP
// header. Gateways route and authorize on those, so a server must refuse one that the body belies.
import type { LinkedVersion } from "../../call/index.js";
import type { Rename, Scheme } from "../../core/catalog.js";
import { isJsonObject, isRecord, type Json } from "../../core/json.js";
import { formatPath, originOf, readMoves, valueAt, type Path } from "../../core/path.js";
import { OpenDirectory, type Address } from "../../toolbox/resolve/directory.js";
import type { Route, Routes } from "../../toolbox/resolve/routes.js";
import { takeTag, versionIn } from "../../toolbox/resolve/tags.js";
import { HEADER_MISMATCH } from "./json-rpc.js";

/** The JSON-RPC error that goes with status 400. */
export type HeaderMismatch = { code: number; message: string };

/** As the Fetch API's `Headers`. */
export type HeaderReader = { get(name: string): string | null | undefined };

type Marked = { header: string; path: Path };
type Fault = { isMissing: boolean; text: string };

const ENCODED = /^=\?base64\?(.*)\?=$/s;
const SAFE_IN_HEADER = /^[!-~](?:[ -~]*[!-~])?$/;
const DECIMAL = /^-?\d+(?:\.\d+)?$/;

/** The headers that a client sends with these arguments, for a tool with this input schema. */
export function paramHeadersFor(inputSchema: unknown, args: Json): Record<string, string> {
  return Object.fromEntries(
    markedIn(inputSchema).flatMap(({ header, path }) => {
      const value = valueAt(args, path);
      const hasForm = value !== undefined && typeof value !== "object";
      return hasForm ? [[header, encode(String(value))]] : [];
    }),
  );
}

/** Checks a call's headers by the version that the call is in, which need not be the listed one. */
export class ParamHeaderCheck {
  readonly #directory: OpenDirectory;

  constructor(routes: Routes, scheme: Scheme) {
    this.#directory = new OpenDirectory(routes, scheme, true);
  }

  mismatch(name: string, args: Json, headers: HeaderReader): HeaderMismatch | undefined {
    const address = this.#directory.find(name);
    const faults = (address ? versionsOfCall(address, args) : []).map(({ contract }) =>
      faultsIn(contract.input, contract.aliases, args, headers),
    );
    // The client may hold any of these versions, so it owes only a header that they all ask for.
    const isOwed = faults.every((each) => each.length > 0);
    const fault = faults.flat().find(({ isMissing }) => isOwed || !isMissing);
    const message = `Bad Request: the request headers and body disagree: ${fault?.text}.`;
    return fault && { code: HEADER_MISMATCH, message };
  }
}

/** Those that may answer the call and, after a rollback within a major, the one that is listed. */
function versionsOfCall(address: Address, args: Json): LinkedVersion[] {
  const stated = statedRoute(address, args);
  const answering = stated ? [stated] : address.implied;
  const listed = address.tool.default;
  const isRelated = address.allowed?.length !== 1 && !address.readsTag;
  const hasListed = listed && isRelated && answering.some(({ major }) => major === listed.major);
  const routes = new Set(hasListed ? [...answering, listed] : answering);
  return [...routes].flatMap(({ linked }) => linked ?? []);
}

function statedRoute(address: Address, args: Json): Route | undefined {
  const { tool, majors, readsTag } = address;
  const tagged = majors && takeTag(address, args);
  const named = readsTag && isJsonObject(args) ? versionIn(args.schema_version) : undefined;
  const tag = typeof tagged === "object" ? tagged.tag : named;
  return typeof tag === "number" ? (majors?.get(tag) ?? tool.routes.get(tag)) : undefined;
}

function faultsIn(
  inputSchema: unknown,
  aliases: readonly Rename[] | undefined,
  args: Json,
  headers: HeaderReader,
): Fault[] {
  return markedIn(inputSchema).flatMap(({ header, path }): Fault[] => {
    const sent = headers.get(header) ?? undefined;
    const own = valueAt(args, path) ?? undefined;
    const field = formatPath(path);
    if (sent === undefined) {
      const text = `the body has ${field}, but the ${header} header is absent`;
      return own === undefined ? [] : [{ isMissing: true, text }];
    }
    // An alias is listed with no header, but its value reaches the handler as this field's.
    const value = own ?? valueAt(args, originOf(path, readMoves(aliases)) ?? path) ?? undefined;
    if (value === undefined || agrees(sent, value)) return [];
    return [{ isMissing: false, text: `the ${header} header differs from ${field}` }];
  });
}

/** The specification allows the mark only on what a chain of `properties` leads to. */
function markedIn(schema: unknown, path: Path = []): Marked[] {
  if (!isRecord(schema)) return [];
  const { properties, "x-mcp-header": name } = schema;
  const below = Object.entries(isRecord(properties) ? properties : {}).flatMap(([key, child]) =>
    markedIn(child, [...path, key]),
  );
  return typeof name === "string" ? [{ header: `Mcp-Param-${name}`, path }, ...below] : below;
}

function agrees(sent: string, value: Json): boolean {
  if (typeof value === "object") return false;
  const text = ENCODED.test(sent) ? decode(sent) : sent;
  if (text === undefined) return false;
  const isNumeric = typeof value === "number" && DECIMAL.test(text);
  return isNumeric ? Number(text) === value : text === String(value);
}

function encode(text: string): string {
  return SAFE_IN_HEADER.test(text) && !ENCODED.test(text) ? text : inBase64(text);
}

function inBase64(text: string): string {
  const bytes = Array.from(new TextEncoder().encode(text), (byte) => String.fromCharCode(byte));
  return `=?base64?${btoa(bytes.join(""))}?=`;
}

/** Undefined unless it is UTF-8 in canonical Base64. */
function decode(sent: string): string | undefined {
  try {
    const bytes = Uint8Array.from(atob(sent.replace(ENCODED, "$1")), (char) => char.charCodeAt(0));
    const text = new TextDecoder("utf-8", { ignoreBOM: true }).decode(bytes);
    return inBase64(text) === sent ? text : undefined;
  } catch {
    return undefined;
  }
}
