import { consumersNamed, readCatalog } from '../../store/catalog.js';
import type { Store } from '../../store/store.js';
import { warn } from './terminal.js';

const JSON_STRING = String.raw`"(?:[^"\\]|\\.)*"`;

/** Warns of a `--key` that cannot match a key of several fields. */
export async function hintAtKey(
  store: Store,
  { consumer, key }: { consumer?: string; key?: string },
): Promise<void> {
  if (key === undefined) return;
  for (const stored of consumersNamed(await readCatalog(store), consumer)) {
    const { name, key: fields } = stored.consumer;
    const list = new RegExp(String.raw`^\[${fields.map(() => JSON_STRING).join()}\]$`);
    if (fields.length < 2 || list.test(key)) continue;
    warn(
      `the key of ${name} has ${fields.length} fields. Give --key the value of each, as a JSON list with no spaces: --key '${JSON.stringify(fields)}'`,
    );
  }
}
