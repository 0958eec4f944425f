import type { GreetArgs } from "./mcp.js";

/** Greets someone by name. A second parameter would be the `Context`. */
export async function greet({ name }: GreetArgs): Promise<string> {
  return `Hello, ${name}!`;
}
