import { execFile } from 'node:child_process';
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { promisify } from 'node:util';
import ts from 'typescript';
import { routesOf } from '../../dist/dashboard/routes.js';
import * as library from '../../dist/index.js';
import { BIN, ROOT } from './cli.js';

const help = async (...command) =>
  (await promisify(execFile)(process.execPath, [BIN, ...command, '--help'])).stdout;

const matches = (text, pattern) => [...text.matchAll(pattern)].map(([, match]) => match);
const readJson = (name) => JSON.parse(readFileSync(join(ROOT, name), 'utf8'));

/** Every name that a user's program may rely on, one to a line. */
export async function publicInterface() {
  const manifest = readJson('package.json');
  const commands = matches(await help(), /^ {2}latemark (\w+)/gm);
  return [
    ...Object.keys(manifest.bin).map((name) => `bin ${name}`),
    ...Object.keys(manifest.exports).map((path) => `path ${path}`),
    ...(await Promise.all(commands.map(commandLines))).flat(),
    ...Object.keys(library).map((name) => `export ${name}`),
    ...declaredNames().map((name) => `type ${name}`),
    ...new Set(contractKeys(readJson('contract.schema.json'), 'contract ')),
    ...[...routesOf({ refreshMs: 1 }).keys()].map((path) => `route ${path}`),
  ];
}

async function commandLines(command) {
  const entries = (await help(command)).split(/\n(?= {2}(?:-\w, | {4})?-{0,2}[a-z][\w-]* {2})/);
  return entries.slice(1).flatMap((entry) => {
    const [name] = /(?:--)?[a-z][\w-]+(?= {2})/.exec(entry);
    const [type = ''] = matches(entry, /\[(array|boolean|number|string)\]/g);
    const choices = matches(matches(entry, /\[choices:([^\]]+)/g).join(), /"([^"]+)"/g);
    return [type, ...choices].map((detail) => `command ${command} ${name} ${detail}`.trim());
  });
}

function declaredNames() {
  const text = readFileSync(join(ROOT, 'dist/index.d.ts'), 'utf8');
  return ts
    .createSourceFile('index.d.ts', text, ts.ScriptTarget.Latest)
    .statements.flatMap((statement) => statement.exportClause?.elements ?? [])
    .map(({ name }) => name.text);
}

function contractKeys(schema, path) {
  const { properties = {}, additionalProperties: each, anyOf = [], enum: values = [] } = schema;
  const members = { ...properties, ...(typeof each === 'object' && { '*': each }) };
  return [
    ...values.map((value) => `${path}${value}`),
    ...anyOf.flatMap((option) => contractKeys(option, path)),
    ...Object.entries(members).flatMap(([key, member]) => [
      `${path}${key}`,
      ...contractKeys(member, `${path}${key}.`),
    ]),
  ];
}
