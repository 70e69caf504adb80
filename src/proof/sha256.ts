import { hash } from 'node:crypto';

/** A SHA-256 as it is always written here. */
export const SHA256_HEX = /^[0-9a-f]{64}$/;

/** As lowercase hex. A string is hashed as UTF-8. */
export function sha256(data: string | Uint8Array): string {
  return hash('sha256', data);
}
