import js from '@eslint/js';
import globals from 'globals';
import ts from 'typescript-eslint';

// A folder may import from the rows after its own, and not from its neighbours.
export const LAYERS = [
  ['cli'],
  ['dashboard'],
  ['tools'],
  ['pipelines'],
  ['sources', 'transforms', 'sinks'],
  ['store'],
  ['formats'],
  ['runners'],
  ['contract'],
  ['model'],
];

const UP = String.raw`^(\.\./)+`;
const SDK = { regex: '^apache-beam', message: 'Import the SDK through runners/sdk.ts.' };
const ENTRIES = {
  regex: String.raw`^\..*/index\.js$`,
  message: 'Entries are for callers outside.',
};
const IO = { regex: '^node:(?!util$)', message: 'model/ and contract/ do no I/O.' };

// The audit must be able to disagree with the pipeline. So it, and the modules that it reads
// through, may take only these from the rules, and nothing that runs them.
const SHARED_WITH_AUDIT = 'fates|labels|sorted|text|time/duration';
const AUDIT_APART = {
  regex: [
    String.raw`${UP}model/(?!(${SHARED_WITH_AUDIT})\.js$)`,
    String.raw`${UP}(transforms|runners/(?!heap)|pipelines/(?!connectors))`,
    String.raw`^\.\./(?!\.\./|audit/|history/|causal/)`,
  ].join('|'),
  allowTypeImports: true,
  message: 'The audit shares no windowing or aggregation code with the pipeline.',
};

/** `no-restricted-imports` does not see `import()`. */
function refusing(files, patterns) {
  const dynamic = patterns.map(({ regex, message }) => ({
    selector: `ImportExpression[source.value=/${regex.replaceAll('/', String.raw`\x2f`)}/]`,
    message,
  }));
  return {
    files,
    rules: {
      'no-restricted-imports': ['error', { patterns }],
      'no-restricted-syntax': ['error', ...dynamic],
    },
  };
}

function layerPatterns(folder) {
  const depth = LAYERS.findIndex((row) => row.includes(folder));
  const others = LAYERS.slice(0, depth + 1)
    .flat()
    .filter((other) => other !== folder);
  const upward = {
    regex: `${UP}(${others.join('|')})/`,
    message: 'Imports point down the layers.',
  };
  return [upward, ENTRIES, ...(['model', 'contract'].includes(folder) ? [IO] : [])];
}

export default ts.config(
  { ignores: ['dist', '.cache'] },
  js.configs.recommended,
  { languageOptions: { globals: globals.node } },
  {
    files: ['**/*.ts'],
    ignores: ['examples/**', 'test/**'],
    extends: [ts.configs.recommendedTypeChecked],
    languageOptions: { parserOptions: { projectService: true } },
  },
  { files: ['examples/**/*.ts', 'test/**/*.ts'], extends: [ts.configs.recommended] },
  ...LAYERS.flat().map((folder) =>
    refusing([`${folder}/**/*.ts`], [SDK, ...layerPatterns(folder)]),
  ),
  refusing(['runners/sdk*.ts'], layerPatterns('runners')),
  refusing(['tools/{audit,history,causal}/*.ts'], [SDK, AUDIT_APART, ...layerPatterns('tools')]),
  refusing(
    ['test/**/*.js', 'bench/*.js'],
    [
      {
        regex: String.raw`/dist/(?!(.*/)?index\.js$|dashboard/routes\.js$|browser/)`,
        message: "Use a command, or a folder's index.ts.",
      },
    ],
  ),
);
