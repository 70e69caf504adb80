import { sign } from 'node:crypto';
import type { SigningKey } from './note-key.ts';

export interface DsseEnvelope {
  readonly payloadType: string;
  readonly payload: string;
  readonly signatures: readonly { readonly sig: string }[];
}

/** The bytes that a DSSE signature covers. */
export function preAuthenticationEncoding(payloadType: string, payload: string): Buffer {
  const sized = (text: string): string => `${Buffer.byteLength(text)} ${text}`;
  return Buffer.from(`DSSEv1 ${sized(payloadType)} ${sized(payload)}`);
}

export function signEnvelope(payloadType: string, payload: string, key: SigningKey): DsseEnvelope {
  const sig = sign(null, preAuthenticationEncoding(payloadType, payload), key.privateKey).toString('base64');
  return { payloadType, payload: Buffer.from(payload).toString('base64'), signatures: [{ sig }] };
}
