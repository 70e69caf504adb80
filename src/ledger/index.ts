export type { Appended, AppendOptions } from './append-request.ts';
export type { Revocation } from './control.ts';
export type { Justification } from './justification.ts';
export type { SealedEvent, StoredEvent } from './leaf.ts';
export type { Erased, Ledger, RecordingOptions, Rotated } from './ledger.ts';
export type { LedgerReader, ReadAllOptions, SubscribeOptions } from './ledger-reader.ts';
export type { LedgerOptions } from './open-store.ts';
export type { NewEvent } from './recorder.ts';
export type { ScanOptions, SealedSource, SealedView } from './sealed-view.ts';
