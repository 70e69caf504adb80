import { VouchlogError } from '../errors.ts';
import { isLoopbackAddress } from '../loopback-server.ts';
import { DEFAULT_ENDPOINT } from './default-endpoint.ts';

/** Reads `--endpoint`. A problem may be recorded, so it repeats nothing of the text that could be a secret. */
export function parseEndpoint(text: string): { url: URL } | { problem: string } {
  const trimmed = text.trim();
  const hasScheme = trimmed.includes('://');
  const written = hasScheme ? trimmed : `http://${trimmed}`;
  if (!URL.canParse(written)) return { problem: `The endpoint is not a URL. Write it like ${DEFAULT_ENDPOINT}.` };
  const url = new URL(written);
  // As in OLLAMA_HOST, a bare address means Ollama's port, not HTTP's.
  if (!hasScheme && !/:\d+\/*$/.test(trimmed)) url.port = '11434';

  if (url.username !== '' || url.password !== '')
    return {
      problem: `The endpoint holds credentials, which a local daemon does not take. Write it like ${DEFAULT_ENDPOINT}.`,
    };
  const port = url.port === '' ? '11434' : url.port;
  if (['localhost', '0.0.0.0', '[::]'].includes(url.hostname))
    return { problem: `${url.hostname} is not a literal loopback address. Write http://127.0.0.1:${port}.` };
  if (!isLoopbackAddress(url.hostname))
    return {
      problem: `The endpoint is not a literal loopback address. Use a daemon on this machine, like ${DEFAULT_ENDPOINT}.`,
    };
  if (url.protocol !== 'http:' || !/^\/*$/.test(url.pathname) || url.search !== '' || url.hash !== '')
    return { problem: `The endpoint must be plain http with no path or query. Write http://${url.hostname}:${port}.` };
  return { url: new URL(url.origin) };
}

/** For callers that have no run to refuse. */
export function requireEndpoint(text: string): URL {
  const endpoint = parseEndpoint(text);
  if ('problem' in endpoint) throw new VouchlogError('invalid-input', endpoint.problem);
  return endpoint.url;
}
