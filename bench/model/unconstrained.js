// llama-server's chat endpoint holds a call to its schema with a grammar, so the model cannot leave
// out a tag there. Its plain completion endpoint shows what the model writes when it is free to.
const CALL_MARKER = "<|tool_call|>";

async function post(url, body) {
  const response = await fetch(url, { method: "POST", body: JSON.stringify(body) });
  if (!response.ok) throw new Error(`${url} answered ${response.status}: ${await response.text()}`);
  return response.json();
}

/** Reads Granite's format: the marker, and then a JSON list of `{ name, arguments }`. */
function callsIn(text) {
  const start = text.indexOf(CALL_MARKER);
  if (start === -1) return [];
  try {
    return JSON.parse(text.slice(start + CALL_MARKER.length)).filter(({ name }) => name);
  } catch {
    return [];
  }
}

/** A Chat completion that holds `calls`, or `text` if there are none. */
export function completion(calls, text) {
  const tool_calls = calls.map((call, index) => ({
    id: `call_${index}`,
    type: "function",
    function: { name: call.name, arguments: JSON.stringify(call.arguments ?? {}) },
  }));
  const choice =
    calls.length > 0
      ? { finish_reason: "tool_calls", message: { role: "assistant", content: "", tool_calls } }
      : { finish_reason: "stop", message: { role: "assistant", content: text } };
  return { object: "chat.completion", choices: [choice] };
}

/** With `mustCall`, the answer is begun with the marker, and the rest is still the model's own. */
export async function askUnconstrained(settings, request, { seed, mustCall = false }) {
  const { origin, temperature, maxTokens } = settings;
  const opening = mustCall ? CALL_MARKER : "";
  const { prompt } = await post(`${origin}/apply-template`, request);
  const { content } = await post(`${origin}/completion`, {
    prompt: prompt + opening,
    temperature,
    seed,
    n_predict: maxTokens,
    preserved_tokens: [CALL_MARKER],
  });
  return completion(callsIn(opening + content), content);
}
