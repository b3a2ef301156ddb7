import { isMap, isNode, isPair, isScalar, isSeq, LineCounter, parseDocument, visit } from 'yaml';
import type { Document, Scalar, YAMLError } from 'yaml';
import type * as z from 'zod';
import { messageOf, UsageError } from './errors.js';
import { suggest } from './suggest.js';

export type Path = readonly PropertyKey[];

/** Something wrong at one key of a document. */
export interface Problem {
  path: Path;
  message: string;
  /** Where in the key's text, if it is an expression. */
  offset?: number;
}

export function at(path: Path, message: string): Problem {
  return { path, message };
}

/** A contract or scenario file is wrong. The message has a line for each problem. */
export class DocumentError extends UsageError {
  override readonly name = 'DocumentError';

  constructor(
    readonly file: string,
    readonly problems: readonly { line: number; column?: number; key: string; message: string }[],
  ) {
    super(
      problems
        .map(({ line, column, key, message }) => {
          return `${file}:${line}:${column ? `${column}:` : ''} ${key && `${key}: `}${message}`;
        })
        .join('\n'),
    );
  }
}

/** A YAML or JSON file that can name the line of any of its keys. */
export class SourceDocument {
  readonly value: unknown;
  private readonly lines = new LineCounter();
  private readonly document: Document;
  private readonly text: string;

  constructor(
    text: string,
    readonly file: string,
  ) {
    this.text = text.replace(/^\uFEFF/, '').replace(/\r\n?/g, '\n');
    this.document = parseDocument(this.text, {
      lineCounter: this.lines,
      prettyErrors: false,
      merge: true,
      logLevel: 'error',
    });
    const [error] = this.document.errors;
    if (error) throw this.errorAt(error.pos[0], describeSyntax(error));
    visit(this.document, {
      Scalar: (role, node, ancestors) => {
        // A JavaScript object would take this key for its prototype, and lose it.
        if (role === 'key' && node.value === '__proto__') {
          throw this.errorAt(node.range?.[0] ?? 0, '__proto__ cannot be a name. Choose another.');
        }
        // YAML would take the ! of `where: !voided` for a tag, and drop it.
        if (role === 'value' && node.tag?.startsWith('!') && isExpression(ancestors)) {
          throw this.errorAt(
            node.range?.[0] ?? 0,
            'put an expression that starts with ! in quotes.',
          );
        }
        if (typeof node.value !== 'number') return;
        // 007 and a 19-digit id are codes, which a number would change. So is 1.10 in a filter.
        const isCode = /^(0\d+|-?\d{16,})$/.test(node.source ?? '');
        const isText = isMatchedAsText(ancestors) || isExpression(ancestors);
        if (isCode || role === 'key' || isText) node.value = node.source;
      },
    });
    try {
      this.value = this.document.toJS({ maxAliasCount: 100 });
    } catch (cause) {
      throw this.errorAt(0, `cannot expand its aliases: ${messageOf(cause)}`);
    }
  }

  /** The value at `under`, as `schema` reads it. */
  validate<Schema extends z.ZodType>(schema: Schema, value = this.value, under: Path = []) {
    const result = schema.safeParse(value, { reportInput: true });
    if (result.success) return result.data;
    const problems = result.error.issues.flatMap((issue) => describeIssue(issue, schema));
    throw this.error(problems, under);
  }

  error(problems: readonly Problem[], under: Path = []): DocumentError {
    const located = problems.map(({ path, message, offset }) => ({
      ...this.placeOf([...under, ...path], offset),
      key: [...under, ...path].join('.'),
      message,
    }));
    located.sort((a, b) => a.line - b.line);
    return new DocumentError(this.file, located);
  }

  private errorAt(offset: number, message: string): DocumentError {
    const { line } = this.lines.linePos(offset);
    return new DocumentError(this.file, [{ line: Math.max(line, 1), key: '', message }]);
  }

  /** The line of the deepest part of `path` that is written, or the place of an offset in its text. */
  private placeOf(path: Path, within?: number): { line: number; column?: number } {
    let node: unknown = this.document.contents;
    let offset = 0;
    for (const step of path) {
      const pair = isMap(node)
        ? node.items.find(({ key }) => isScalar(key) && String(key.value) === step)
        : undefined;
      node = isSeq(node) ? node.items[Number(step)] : pair?.value;
      const written = pair?.key ?? node;
      if (isNode(written)) offset = written.range?.[0] ?? offset;
    }
    if (within === undefined || !isScalar(node)) {
      return { line: Math.max(this.lines.linePos(offset).line, 1) };
    }
    const { line, col } = this.lines.linePos(sourceOffset(this.text, node, within));
    return { line, column: col };
  }
}

/** Quotes, escapes and folded lines set a scalar's characters apart, but keep them in order. */
function sourceOffset(source: string, { value, range, type }: Scalar, within: number): number {
  const [start = 0, end = 0] = range ?? [];
  const written = source.slice(start, end);
  const text = String(value);
  let next = type?.startsWith('BLOCK') ? written.indexOf('\n') + 1 : Number(type !== 'PLAIN');
  for (let index = 0; index <= within && index < text.length; index++) {
    const found = /\s/.test(text[index]!) ? -1 : written.indexOf(text[index]!, next);
    if (found >= 0 && index === within) return start + found;
    if (found >= 0) next = found + 1;
  }
  return start + next;
}

/** Whether a value is that of a computed field, `events.deleted` or `consumers.NAME.where`. */
function isExpression(ancestors: readonly unknown[]): boolean {
  const keys = ancestors.filter(isPair).map(({ key }) => String(key));
  const path = keys.slice(Number(keys[0] === 'contract')).join('\n');
  return /^(?:fields\n.+|events\ndeleted|consumers\n.+\nwhere)$/.test(path);
}

/** Whether a value stands in `consumers.NAME.where` or `watermark.partitions`. */
function isMatchedAsText(ancestors: readonly unknown[]): boolean {
  const keys = ancestors.filter(isPair).map(({ key }) => String(key));
  const isFilter = keys.at(-4) === 'consumers' && keys.at(-2) === 'where';
  return isFilter || (keys.at(-2) === 'watermark' && keys.at(-1) === 'partitions');
}

function describeSyntax({ code, message }: YAMLError): string {
  if (code === 'TAB_AS_INDENT') return 'YAML cannot be indented with tabs. Use spaces.';
  if (code === 'DUPLICATE_KEY') return 'this key is written twice. Remove or rename one.';
  return `not valid YAML or JSON: ${message}`;
}

function describeIssue(issue: z.core.$ZodIssue, root: z.ZodType): Problem[] {
  const { path, input } = issue;
  if (issue.code === 'invalid_union' && path.at(-1) === 'where') {
    // Of a map of values, it is more use to say which is wrong.
    const inner = issue.errors.flat().filter((one) => one.path.length > 0);
    if (inner.length > 0) return inner.map((one) => at([...path, ...one.path], one.message));
  }
  if (issue.code === 'unrecognized_keys') {
    const known = keysAt(root, path);
    return issue.keys.map((key) => ({
      path: [...path, key],
      message: `unknown key. ${suggest(key, known)}`,
    }));
  }
  if (input === undefined && issue.code !== 'custom' && path.length > 0) {
    return [{ path, message: 'is required. Add it.' }];
  }
  if (issue.code === 'invalid_value') {
    const given = typeof input === 'string' ? input : JSON.stringify(input);
    const hint = suggest(given, issue.values.map(String));
    return [{ path, message: `"${given}" is not allowed. ${hint}` }];
  }
  if (issue.code === 'invalid_type' && issue.message.startsWith('Invalid input')) {
    return [{ path, message: `expected ${TYPE_NAMES[issue.expected] ?? issue.expected}.` }];
  }
  return [{ path, message: issue.message }];
}

const TYPE_NAMES: Record<string, string> = {
  object: 'keys with values',
  record: 'names with values',
  array: 'a list',
  boolean: 'true or false',
  string: 'text',
  number: 'a number',
};

/** The keys that the object at `path` accepts. */
function keysAt(schema: z.core.$ZodType, path: Path): string[] {
  const { def } = (schema as z.core.$ZodTypes)._zod;
  if ('innerType' in def) return keysAt(def.innerType, path);
  if (def.type === 'pipe') return keysAt(def.in, path);
  if (def.type === 'union') return def.options.flatMap((option) => keysAt(option, path));
  if (def.type === 'record') return keysAt(def.valueType, path.slice(1));
  if (def.type === 'array') return keysAt(def.element, path.slice(1));
  if (def.type !== 'object') return [];
  const inner = path.length > 0 ? def.shape[String(path[0])] : undefined;
  return inner ? keysAt(inner, path.slice(1)) : Object.keys(def.shape).filter((k) => k[0] !== '$');
}
