/**
 * Greets someone by name. A second parameter would be the context.
 * @param {{ name: string }} args
 * @returns {Promise<string>}
 */
export async function greet({ name }) {
  return `Hello, ${name}!`;
}
