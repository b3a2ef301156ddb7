import { UsageError } from '../../contract/errors.js';
import { quoted } from '../../model/text.js';

/** A dataset, and how to reach it. It is plain JSON, so a graph can carry it. */
export interface Dataset {
  project: string;
  dataset: string;
  /** An emulator's URL. No credentials are looked for, or sent to it. */
  endpoint?: string;
}

// Both parts go into SQL and URLs. An old project's id starts with a domain and a colon.
const PROJECT_AND_DATASET = /^((?:[a-z0-9.-]+:)?[a-z][a-z0-9-]*)\.(\w{1,1024})$/;

/** Reads `PROJECT.DATASET`. */
export function parseDataset(name: string, endpoint = process.env.BIGQUERY_EMULATOR_HOST): Dataset {
  const [, project, dataset] = PROJECT_AND_DATASET.exec(name) ?? [];
  if (project === undefined || dataset === undefined) {
    throw new UsageError(
      `--bigquery takes PROJECT.DATASET, such as my-project.metrics, not ${quoted(name)}.`,
    );
  }
  return endpoint ? { project, dataset, endpoint: parseEndpoint(endpoint) } : { project, dataset };
}

function parseEndpoint(text: string): string {
  const url = text.includes('://') ? text : `http://${text}`;
  if (URL.canParse(url) && /^https?:/.test(url)) return new URL(url).origin;
  throw new UsageError(
    `The BigQuery endpoint ${quoted(text)} is not HOST:PORT or an HTTP URL. Check --bigquery-endpoint and BIGQUERY_EMULATOR_HOST.`,
  );
}

export function datasetName({ project, dataset }: Dataset): string {
  return `${project}.${dataset}`;
}
