export const addNumbers = async (args) => ({ result: args.a + args.b });

export async function calculateStatistics(args) {
  const sum = args.numbers.reduce((a, b) => a + b, 0);
  return { count: args.numbers.length, sum, mean: sum / args.numbers.length };
}

export const echoText = async (args) => args.text;
