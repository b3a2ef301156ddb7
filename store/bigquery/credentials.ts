import type { AuthClient } from 'google-auth-library';
import type { Dataset } from './dataset.js';
import { noCredentials } from './errors.js';

const SCOPES = ['https://www.googleapis.com/auth/bigquery'];

/** The application's default credentials; for another endpoint, a client that adds none. */
export async function credentialsFor({ project, endpoint }: Dataset): Promise<AuthClient> {
  const { GoogleAuth, PassThroughClient } = await import('google-auth-library');
  if (endpoint) return new PassThroughClient();
  try {
    return await new GoogleAuth({ projectId: project, scopes: SCOPES }).getClient();
  } catch (error) {
    throw noCredentials(error);
  }
}
