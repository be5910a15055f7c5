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
};

export type Answer = { call: FoundCall; reply: Reply };

/**
 * How one provider spells calls and their results. Its two types stay unexported, so that tsc spells
 * them out in a user's declaration files and does not look for a way to import them.
 */
export type Dialect<Response, Message> = {
  /** `undefined` for a value that is no response of this provider's. */
  calls(response: Response): FoundCall[] | undefined;
  /** Why the response ended early, if it did. */
  cutOff(response: Response): string | undefined;
  /** Is given at least one answer, in call order. */
  messages(answers: Answer[]): Message[];
};

/** `list`, if it is one: a value in another format may hold anything under the same key. */
export function ifList<Item>(list: readonly Item[] | undefined): readonly Item[] | undefined {
  return Array.isArray(list) ? list : undefined;
}

/** A stop reason that is none of the `whole` ones. `null` is that of a stream still under way. */
export function reasonOtherThan(
  whole: string[],
  reason: string | null | undefined,
): string | undefined {
  if (reason === null) return "unfinished";
  return reason === undefined || whole.includes(reason) ? undefined : reason;
}

/** Where providers and frameworks keep a call's arguments. */
const OTHER_ARGUMENT_KEYS = ["input", "args", "parameters", "params"];

/** Read as having no arguments, a call with such a key would run on its defaults alone. */
export function strayArgumentsKey(call: object): string | undefined {
  return OTHER_ARGUMENT_KEYS.find((key) => key in call);
}
