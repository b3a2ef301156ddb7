import assert from 'node:assert/strict';
import { existsSync, readdirSync, readFileSync } from 'node:fs';
import { dirname, join } from 'node:path/posix';
import { test } from 'node:test';
import { ESLint } from 'eslint';
import ts from 'typescript';
import tsEslint from 'typescript-eslint';
import { LAYERS } from '../eslint.config.js';
import { ROOT } from './support/cli.js';

/** Pairs of an importer and what it imports, types included. Nothing in the source imports an entry. */
const imports = LAYERS.flat()
  .flatMap((folder) =>
    readdirSync(join(ROOT, folder), { recursive: true }).map((name) => join(folder, name)),
  )
  .filter((file) => file.endsWith('.ts') && !file.endsWith('/index.ts'))
  .flatMap((file) =>
    ts
      .preProcessFile(readFileSync(join(ROOT, file), 'utf8'))
      .importedFiles.filter(({ fileName }) => fileName.startsWith('.'))
      .map(({ fileName }) => [file, join(dirname(file), fileName).replace(/js$/, 'ts')]),
  );

/** The edges that are left once everything that no cycle can pass through is taken away. */
function cyclesIn(edges) {
  const [starts, ends] = [0, 1].map((side) => new Set(edges.map((edge) => edge[side])));
  const kept = edges.filter(([from, to]) => from !== to && ends.has(from) && starts.has(to));
  if (kept.length < edges.length) return cyclesIn(kept);
  return [...new Set(kept.map((edge) => edge.join(' → ')))];
}

test('no import cycle joins files, or folders', () => {
  assert.deepEqual(cyclesIn(imports), []);
  assert.deepEqual(cyclesIn(imports.map((pair) => pair.map(dirname))), []);
  assert.notDeepEqual(cyclesIn([...imports, imports[0].toReversed()]), []);
});

test('ESLint refuses an import that breaks the layout', async () => {
  const overrideConfig = tsEslint.configs.disableTypeChecked;
  const eslint = new ESLint({ cwd: ROOT, overrideConfig });
  for (const [filePath, source, message] of [
    ['model/time/new.ts', '../../contract/errors.js', /point down/],
    ['model/new.ts', 'node:fs', /no I\/O/],
    ['sources/new.ts', '../transforms/parse.js', /point down/],
    ['transforms/new.ts', 'apache-beam/pvalue', /through runners/],
    ['tools/audit/new.ts', '../../model/time/windows.js', /The audit shares no/],
    ['tools/audit/new.ts', '../../model/measures/combiner.js', /The audit shares no/],
    ['tools/audit/new.ts', '../totals.js', /The audit shares no/],
    ['tools/history/new.ts', '../../model/time/expiry.js', /The audit shares no/],
    ['test/new.js', '../dist/store/tables.js', /index\.ts/],
  ]) {
    for (const code of [`import '${source}';`, `await import('${source}');`]) {
      const [{ messages }] = await eslint.lintText(code, { filePath });
      assert.match(messages[0]?.message ?? '', message, `${filePath}: ${code}`);
    }
  }
});

test('each source file that the guides name exists', () => {
  const guides = ['CONTRIBUTING.md', 'docs/architecture.md'];
  const text = guides.map((name) => readFileSync(join(ROOT, name), 'utf8')).join('');
  const named = [...text.matchAll(/`([a-z]+\/[a-z0-9/.-]*)`/g)].map(([, path]) => path);
  assert.ok(named.length > 50);
  assert.deepEqual(
    named.filter((path) => !existsSync(join(ROOT, path))),
    [],
  );
});
