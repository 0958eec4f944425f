/** Who made the call. */
export interface Caller {
  name: string;
  permissions: string[];
  /** The capabilities that the client declared, as in MCP. */
  capabilities: { [key: string]: unknown };
  /** The verified claims of the caller's JWT, if there is one. */
  claims?: { [key: string]: unknown };
}

/** What the user did with a form. */
export type Elicited<Content = { [key: string]: unknown }> =
  | { action: "accept"; content: Content }
  | { action: "decline" | "cancel"; content?: undefined };

/** A function's second parameter. It may be destructured. */
export interface Context {
  /** What the manifest's `start` function returned. */
  readonly state: State;
  /** Is aborted when the call is cancelled or times out. */
  readonly signal: AbortSignal;
  /** Whether the call was cancelled or has timed out. */
  isCancelled(): boolean;
  /** Resolves when the call is cancelled or times out. */
  cancelled(): Promise<void>;
  /** Reports progress, if the client asked for it. */
  progress(done: number, total?: number, message?: string): void;
  /** Sends a log message. */
  log(
    level: "debug" | "info" | "notice" | "warning" | "error" | "critical" | "alert" | "emergency",
    data: unknown,
  ): void;
  /** Who made the call. */
  caller(): Promise<Caller>;
  /** Calls a tool as the same caller, with the same checks. */
  callTool<Result = unknown>(name: string, args?: object): Promise<Result>;
  /** Shows the user a form. The function may run again from its start, so ask before any side effect. */
  elicit<Content = Record<string, unknown>>(key: string, message: string, schema: object): Promise<Elicited<Content>>;
  /** Asks the client's model, as MCP's `sampling/createMessage`. */
  sample(key: string, params: object): Promise<{ role: string; content: unknown; model: string; stopReason?: string }>;
  /** Lists the client's folders. */
  roots(key: string): Promise<{ uri: string; name?: string }[]>;
  /** Asks the client several things at once. */
  ask<Key extends string>(requests: Record<Key, { method: string; params?: object }>): Promise<Record<Key, unknown>>;
  /** Continues the call as a task. */
  startTask(): Promise<null>;
  /** Notifies the resource's subscribers. */
  resourceChanged(uri: string): void;
  /** Switches an entry on or off for all clients. */
  setEnabled(kind: "tool" | "resource" | "prompt", name: string, enabled: boolean): Promise<unknown>;
  /** Adds text to the resource being read. */
  emit(text: string): void;
  /** Adds bytes to the resource being read. */
  emitBytes(bytes: Uint8Array): void;
}
