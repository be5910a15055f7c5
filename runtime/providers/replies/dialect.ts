import type { Reply } from "./reply.js";

/** A call as it was found in a response. */
export type FoundCall = {
  name: string;
  arguments: unknown;
  id?: string;
  /** OpenAI's namespace or Anthropic's toolset. */
  namespace?: string;
  /** It was made to a kind of tool that toolpin never renders, whatever its name. */
  foreign?: boolean;
  /** The program that made it, in OpenAI's Responses. */
  callerId?: string;
  /** Why its arguments cannot be read, as a sentence for the model. It fails with `invalid_json`. */
  unreadable?: string;
  /** It was streamed with no arguments, which is also how a server that hides a cut-off sends one. */
  mayLackArguments?: boolean;
  /** It came in a kind of stream in which servers send a call twice, with or without an id. */
  mayBeResent?: boolean;
};

export type Answer = { call: FoundCall; reply: Reply };

/**
 * How one provider spells calls and their results. Its two types stay unexported, so that tsc spells
 * them out in a user's declaration files and does not look for a way to import them.
 */
export type Dialect<Response, Message> = {
  /** `undefined` for a value that is no response of this provider's. `namespace` holds the run's tools. */
  calls(response: Response, namespace?: string): FoundCall[] | undefined;
  /** Why the response ended early, if it did. */
  cutOff(response: Response): string | undefined;
  /** The stop reasons after which calls are whole. `earlyStopReason` reads every provider's. */
  normalEnds?: readonly string[];
  /**
   * Builds the response from a stream's events, of which there is at least one; `undefined` if they
   * are not this provider's. If the stream has no proper end, `cutOff` must say so of the response.
   * To publish its types, declare the dialect as `Dialect<...> & { assemble: typeof assemble }`.
   */
  assemble?(events: readonly unknown[]): Response | undefined;
  /** Is given at least one answer, in call order. */
  messages(answers: Answer[]): Message[];
};

/** `list`, if it is one: a value in another format may hold anything under the same key. */
export function ifList<Item>(list: readonly Item[] | undefined): readonly Item[] | undefined {
  return Array.isArray(list) ? list : undefined;
}

/** A stop reason that is none of the `whole` ones. `null` is that of a stream still under way. */
export function reasonOtherThan(
  whole: readonly string[],
  reason: string | null | undefined,
): string | undefined {
  if (reason === null) return "unfinished";
  if (reason === undefined) return undefined;
  return whole.some((word) => spelling(word) === spelling(reason))
    ? undefined
    : reason || "unfinished";
}

/** Proxies and frameworks respell reasons, as `STOP` or `tool-calls`, and a server may send a number. */
function spelling(reason: unknown): string {
  return String(reason).toLowerCase().replaceAll("-", "_");
}

/** Where providers and frameworks keep a call's arguments. */
const OTHER_ARGUMENT_KEYS = ["input", "args", "parameters", "params"];

/** Read as having no arguments, a call with such a key would run on its defaults alone. */
export function strayArgumentsKey(call: object): string | undefined {
  return OTHER_ARGUMENT_KEYS.find((key) => key in call);
}
