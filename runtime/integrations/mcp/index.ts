// What the proxy uses of this folder. None of it loads an SDK.
export { declaredAgent } from "../servers/agent.js";
export * from "./json-rpc.js";
export { ParamHeaderCheck, paramHeadersFor, type HeaderReader } from "./param-headers.js";
export { TaskResults, Tasks } from "./tasks.js";
export {
  asMcpResult,
  McpProtocolError,
  McpTools,
  type McpAnswer,
  type McpScheme,
  type McpTool,
} from "./tools.js";
