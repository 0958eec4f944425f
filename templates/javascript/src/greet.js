/**
 * Greets someone by name. A second parameter would be the `Context`.
 * @param {import("./mcp.js").GreetArgs} args
 * @returns {Promise<string>}
 */
export async function greet({ name }) {
  return `Hello, ${name}!`;
}
