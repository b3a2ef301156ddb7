import type { Expression } from './syntax.js';

/** What an expression needs of an event, itself and through the computed fields that it names. */
export interface Usage {
  computed: Set<string>;
  inputs: Set<string>;
  /** The inputs that it tests for being empty, which a file may therefore lack. */
  optional: Set<string>;
  /** These are paths, which go on into lists: `lines.price`. The ones that it reads whole. */
  read: Set<string>;
  /** The ones that it reads as numbers. */
  numbers: Set<string>;
  /** The ones that its value may be, unchanged. */
  passed: string[];
}

const OF_NUMBERS = '+ - * / % -_ number abs floor ceil round sum min max'.split(' ');
const COMPARING = '== != < <= > >= in'.split(' ');

/** `usageOfField` is undefined for a field of the input. */
export function usageOf(
  expression: Expression,
  usageOfField: (name: string, start: number) => Usage | undefined,
): Usage {
  const usage = noUsage();
  const note = (set: Set<string>, paths: Iterable<string>) => {
    for (const path of paths) set.add(path);
  };

  /** Returns the paths that the value may be. */
  function visit(part: Expression, variables: ReadonlyMap<string, string[]>): string[] {
    if (part.kind === 'literal') return [];
    if (part.kind === 'variable') return variables.get(part.name)!;
    if (part.kind === 'field') return visitField(part.name, part.start);
    if (part.kind === 'call') {
      const given = part.args.map((arg) => visit(arg, variables));
      return [...new Set(visitCall(part.name, part.args, given))];
    }
    const items = visit(part.args[0], variables);
    const body = visit(part.args[1], new Map(variables).set(part.variable, items));
    if (part.name === 'map') return body;
    note(usage.read, body);
    return part.name === 'filter' ? items : [];
  }

  function visitField(name: string, start: number): string[] {
    const inner = usageOfField(name, start);
    (inner ? usage.computed : usage.inputs).add(name);
    if (!inner) return [name];
    for (const set of ['computed', 'inputs', 'optional', 'read', 'numbers'] as const) {
      note(usage[set], inner[set]);
    }
    return inner.passed;
  }

  function visitCall(name: string, args: Expression[], given: string[][]): string[] {
    const [first = [], ...rest] = given;
    const literals = args.map((arg) => (arg.kind === 'literal' ? arg.value : undefined));
    const isTest = name === 'has' || (COMPARING.includes(name) && literals.includes(null));
    if (isTest || name === 'coalesce') note(usage.optional, given.flat());
    if (['coalesce', '[,]'].includes(name)) return given.flat();
    if (name === '?:') return (note(usage.read, first), rest.flat());
    if (name === '[]') {
      note(usage.read, rest.flat());
      // Of several paths, the members are not followed: their number could double at each step.
      const isMember = typeof literals[1] === 'string' && first.length === 1;
      return isMember ? [`${first[0]}.${literals[1] as string}`] : first;
    }
    if (name !== 'size' && !isTest) note(usage.read, given.flat());
    const isNumeric = COMPARING.includes(name) && name !== 'in' && args.some(mayBeNumber);
    if (isNumeric || OF_NUMBERS.includes(name)) note(usage.numbers, given.flat());
    return [];
  }

  function mayBeNumber(part: Expression): boolean {
    if (part.kind === 'literal') return ['number', 'bigint'].includes(typeof part.value);
    if (part.kind === 'field') return usage.computed.has(part.name);
    return part.kind === 'call' && OF_NUMBERS.includes(part.name);
  }

  usage.passed = visit(expression, new Map());
  return usage;
}

export function noUsage(): Usage {
  const sets = { computed: new Set<string>(), inputs: new Set<string>() };
  return { ...sets, optional: new Set(), read: new Set(), numbers: new Set(), passed: [] };
}
