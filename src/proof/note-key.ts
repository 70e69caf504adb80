import { createPrivateKey, createPublicKey, type KeyObject, randomBytes } from 'node:crypto';
import { VouchlogError } from '../errors.ts';
import { sha256 } from './sha256.ts';

// Ed25519 keys in the text forms of c2sp.org/signed-note and Go's sumdb/note.

export interface VerifierKey {
  /** `NAME+ID+BASE64` */
  readonly text: string;
  readonly name: string;
  /** Eight hex digits. */
  readonly id: string;
  readonly publicKey: KeyObject;
}

export interface SigningKey {
  /** `PRIVATE+KEY+NAME+ID+BASE64` */
  readonly secret: string;
  readonly verifier: VerifierKey;
  readonly privateKey: KeyObject;
}

const ED25519 = Buffer.of(1);
const PKCS8_PREFIX = Buffer.from('302e020100300506032b657004220420', 'hex');
const KEY = /^([^\s+\p{Cc}]+)\+[0-9a-f]{8}\+(A[A-Za-z0-9+/]{43})$/u;
const PRIVATE = 'PRIVATE+KEY+';

function verifierOf(name: string, publicKey: KeyObject): VerifierKey {
  const typed = Buffer.concat([ED25519, Buffer.from(publicKey.export({ format: 'jwk' }).x as string, 'base64url')]);
  const id = sha256(Buffer.concat([Buffer.from(`${name}\n`), typed])).slice(0, 8);
  return { text: `${name}+${id}+${typed.toString('base64')}`, name, id, publicKey };
}

function signerOf(name: string, seed: Buffer): SigningKey {
  const privateKey = createPrivateKey({ key: Buffer.concat([PKCS8_PREFIX, seed]), format: 'der', type: 'pkcs8' });
  const verifier = verifierOf(name, createPublicKey(privateKey));
  const secret = `${PRIVATE}${name}+${verifier.id}+${Buffer.concat([ED25519, seed]).toString('base64')}`;
  return { secret, verifier, privateKey };
}

function partsOf(text: string): { name: string; bytes: Buffer } | undefined {
  const [, name, base64] = KEY.exec(text) ?? [];
  return name && base64 ? { name, bytes: Buffer.from(base64, 'base64').subarray(1) } : undefined;
}

export function generateSigningKey(name = `vouchlog-${randomBytes(4).toString('hex')}`): SigningKey {
  if (!/^[^\s+\p{Cc}]{1,100}$/u.test(name))
    throw new VouchlogError('invalid-input', 'A key name has 1 to 100 characters, with no space and no "+".');
  return signerOf(name, randomBytes(32));
}

/** Undefined unless the text is a whole verifier key whose id matches. */
export function parseVerifierKey(text: string): VerifierKey | undefined {
  const parts = partsOf(text);
  if (!parts) return undefined;
  const jwk = { kty: 'OKP', crv: 'Ed25519', x: parts.bytes.toString('base64url') };
  const key = verifierOf(parts.name, createPublicKey({ key: jwk, format: 'jwk' }));
  return key.text === text ? key : undefined;
}

export function parseSigningKey(secret: string): SigningKey | undefined {
  const parts = partsOf(secret.slice(PRIVATE.length));
  const key = parts && signerOf(parts.name, parts.bytes);
  return key?.secret === secret ? key : undefined;
}

/** The SPKI form, which cosign and openssl read. */
export function pemOf(key: VerifierKey): string {
  return key.publicKey.export({ format: 'pem', type: 'spki' }).toString();
}
