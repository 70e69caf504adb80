// Apart from endpoint.ts, which loads node:http: every command imports this for its flags.
export const DEFAULT_ENDPOINT = 'http://127.0.0.1:11434';
