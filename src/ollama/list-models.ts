import { Daemon } from './daemon.ts';
import { requireEndpoint } from './endpoint.ts';

const PATIENCE_MS = 30_000;

export type LocalModel = {
  readonly tag: string;
  readonly digest: string;
  readonly bytes: number | null;
  readonly modifiedAt: string;
};

/** What the daemon says that it holds, less the models that run elsewhere. It approves nothing. */
export async function listModels(endpoint: string): Promise<LocalModel[]> {
  const daemon = new Daemon(requireEndpoint(endpoint));
  try {
    return (await daemon.models(AbortSignal.timeout(PATIENCE_MS)))
      .filter(({ remote }) => !remote)
      .map(({ tag, digest, size, modifiedAt }) => ({ tag, digest, bytes: size, modifiedAt }))
      .sort((one, other) => one.tag.localeCompare(other.tag, 'en'));
  } finally {
    daemon.close();
  }
}
