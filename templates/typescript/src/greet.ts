interface GreetArgs {
  name: string;
}

/** Greets someone by name. A second parameter would be the context. */
export async function greet({ name }: GreetArgs): Promise<string> {
  return `Hello, ${name}!`;
}
