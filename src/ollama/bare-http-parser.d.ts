// The package ships no types.
declare module 'bare-http-parser' {
  type Part =
    | { readonly type: 1 }
    | { readonly type: 2; readonly version: string; readonly code: number; readonly headers: Record<string, string> }
    | { readonly type: 3; readonly data: Buffer }
    | { readonly type: 4 };

  export default class HTTPParser {
    static readonly constants: { readonly REQUEST: 1; readonly RESPONSE: 2; readonly DATA: 3; readonly END: 4 };
    /** Throws at the first byte that is not HTTP. It keeps `data`, and yields views of it. */
    push(data: Buffer): Generator<Part>;
    /** The stream has ended. Throws if that cuts a message short. */
    end(): Generator<Part>;
    /** Takes out the bytes that were pushed but not yet parsed. */
    drain(): Buffer;
  }
}
