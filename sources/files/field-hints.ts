// Where a record hides a field that the contract names, and the key that would bring it out.
import type { Body } from '../../contract/contract.js';
import { isObject, parseExactly, pathTo, valueAt } from '../../formats/json/fields.js';
import { decodeBody } from '../../formats/unpacking/body.js';

type Sample = Record<string, unknown>;

const ENCODINGS = ['json', 'base64'] as const;
const KEY_NAMES = ['key', 'name', 'Key', 'Name'];
const PATH = /^[a-z_]\w*(?:\.[a-z_]\w*)*$/i;
/** A transform's result may even hold a cycle. */
const DEEPEST = 8;

/** The dotted name and the value of each part that is no object. */
export function* leavesOf(record: Sample, prefix = '', depth = 0): Iterable<[string, unknown]> {
  for (const [key, value] of Object.entries(record)) {
    const isBranch = isObject(value) && Object.keys(value).length > 0 && depth < DEEPEST;
    if (isBranch && !(value instanceof Number))
      yield* leavesOf(value, `${prefix}${key}.`, depth + 1);
    else yield [prefix + key, value];
  }
}

/** Empty if the sample shows none of the missing fields. */
export function hintFor(missing: readonly string[], sample: Sample): string {
  const body = envelopeWith(missing, sample);
  if (body) {
    const field = PATH.test(body.field) ? body.field : JSON.stringify(body.field);
    return ` The event is inside ${field}: set events.body to {field: ${field}, encoding: ${body.encoding}}.`;
  }
  const formula = missing.find((name) => /[*+(]| [-/] /.test(name));
  if (formula) {
    return ` If that is an expression, add fields: {name: ${JSON.stringify(formula)}}, and use its name.`;
  }
  const fields = missing.flatMap((name) => fromList(name, sample) ?? []);
  if (fields.length === 0) return '';
  return ` A member of a list needs a computed field. Add fields: {${fields.join(', ')}}, and use that name.`;
}

function envelopeWith(missing: readonly string[], sample: Sample): Body | undefined {
  for (const [field, value] of leavesOf(sample)) {
    for (const encoding of typeof value === 'string' ? ENCODINGS : []) {
      const parsed = parseExactly(decodeBody(value as string, { field, encoding }) ?? '');
      const hasOne = 'record' in parsed && missing.some((name) => pathTo(parsed.record, name));
      if (hasOne) return { field, encoding };
    }
  }
  return undefined;
}

/** An entry of `fields` for a name such as `params.page` or `lines.price`. */
function fromList(name: string, sample: Sample): string | undefined {
  const dot = name.lastIndexOf('.');
  const [list, member] = [name.slice(0, dot), name.slice(dot + 1)];
  const path = dot > 0 && PATH.test(name) ? pathTo(sample, list) : undefined;
  const value = path && valueAt(sample, path);
  const items = Array.isArray(value) ? value.filter(isObject) : [];
  for (const key of KEY_NAMES) {
    const item = items.find((one) => one[key] === member);
    const own = [...leavesOf(item ?? {})].find(([at, held]) => at !== key && held !== null);
    if (own && PATH.test(own[0])) {
      return `${member}: "${list}.filter(p, p.${key} == '${member}')[0].${own[0]}"`;
    }
  }
  if (!items.some((item) => Object.hasOwn(item, member))) return undefined;
  const isAmount = items.every((item) => !Number.isNaN(Number(item[member] ?? 0)));
  return `${member}: "${isAmount ? `sum(${list}.map(x, x.${member}))` : `${list}[0].${member}`}"`;
}
