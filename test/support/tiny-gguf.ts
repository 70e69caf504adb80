export interface TinyModel {
  /** Each text is one token. The model emits them in order, then ends. Under `format`, give keys in schema order. */
  say?: string | string[];
  /** Never ends: printable noise until a budget or a deadline stops it. */
  babble?: boolean;
  seed?: number;
}

const WIDTH = 64;
const NOISE_FROM = 32;
const END = 2;
const FIRST_BYTE = 3;
const FIRST_SAID = 260;

// GGUF is little-endian. A metadata value is a type code followed by its encoding.
const u32 = (value) => Buffer.from(Uint32Array.of(value).buffer);
const f32 = (value) => Buffer.from(Float32Array.of(value).buffer);
const u64 = (value) => Buffer.from(BigUint64Array.of(BigInt(value)).buffer);
const text = (value) => Buffer.concat([u64(Buffer.byteLength(value)), Buffer.from(value)]);
const U32 = { code: 4, encode: u32 };
const I32 = { code: 5, encode: u32 };
const F32 = { code: 6, encode: f32 };
const BOOL = { code: 7, encode: (value) => Buffer.of(Number(value)) };
const TEXT = { code: 8, encode: text };
const listOf = ({ code, encode }) => ({
  code: 9,
  encode: (values) => Buffer.concat([u32(code), u64(values.length), ...values.map(encode)]),
});

/** A seeded llama model of 256 KB that real Ollama runs. With no options it ends as early as the grammar allows. */
export function tinyGguf({ say = [], babble = false, seed = 1 }: TinyModel = {}): Buffer {
  const said = [say].flat();
  if (said.length >= NOISE_FROM) throw new Error(`The tiny model says at most ${NOISE_FROM - 1} tokens.`);
  const bytes = Array.from({ length: 256 }, (_, byte) => `<0x${byte.toString(16).toUpperCase().padStart(2, '0')}>`);
  const tokens = ['<unk>', '<s>', '</s>', ...bytes, '▁', ...said.map((token) => token.replaceAll(' ', '▁'))];
  const script = said.map((_, index) => FIRST_SAID + index);
  return encode(metadataFor(tokens), tensorsFor(tokens.length, script, babble, seed));
}

// Channel 0 of every embedding is 1, so column 0 of the output matrix acts as a bias.
// Channel k + 1 marks token k of the script and points at its successor.
function tensorsFor(vocabulary, script, babble, seed) {
  let state = seed >>> 0;
  const random = () => {
    state = (Math.imul(state, 1664525) + 1013904223) >>> 0;
    return state / 2 ** 31 - 1;
  };
  const bias = (token) => {
    if (token === script[0]) return 16;
    if (token === END) return babble ? -8 : 12;
    const byte = token - FIRST_BYTE;
    if (byte < 33 || byte > 126) return -8;
    const closes = { '"': 9, ']': 6, '}': 4, ',': 2 }[String.fromCharCode(byte)] ?? 0;
    return babble ? -closes : closes;
  };
  const embedding = (token, channel) =>
    channel >= NOISE_FROM ? random() * 0.3 : Number(channel === 0 || token === script[channel - 1]);
  const output = (token, channel) => {
    if (channel >= NOISE_FROM) return random() * 0.2;
    if (channel === 0) return bias(token);
    return channel <= script.length && token === (script[channel] ?? END) ? 40 : 0;
  };
  const square = ['attn_q', 'attn_k', 'attn_v', 'attn_output', 'ffn_gate', 'ffn_up', 'ffn_down'];
  return [
    ['token_embd', [WIDTH, vocabulary], embedding],
    ...['attn_norm', 'ffn_norm'].map((name) => [`blk.0.${name}`, [WIDTH], () => 1]),
    ...square.map((name) => [`blk.0.${name}`, [WIDTH, WIDTH], () => random() * 0.03]),
    ['output_norm', [WIDTH], () => 1],
    ['output', [WIDTH, vocabulary], output],
  ];
}

function metadataFor(tokens) {
  const typeOf = (_, token) => (token === 0 ? 2 : token < FIRST_BYTE ? 3 : token < FIRST_BYTE + 256 ? 6 : 1);
  return [
    ['general.architecture', TEXT, 'llama'],
    ['general.file_type', U32, 0],
    ['llama.context_length', U32, 8192],
    ['llama.embedding_length', U32, WIDTH],
    ['llama.feed_forward_length', U32, WIDTH],
    ['llama.block_count', U32, 1],
    ['llama.attention.head_count', U32, 1],
    ['llama.attention.head_count_kv', U32, 1],
    ['llama.attention.layer_norm_rms_epsilon', F32, 1e-5],
    ['llama.rope.dimension_count', U32, WIDTH],
    ['tokenizer.ggml.model', TEXT, 'llama'],
    ['tokenizer.ggml.tokens', listOf(TEXT), tokens],
    ['tokenizer.ggml.scores', listOf(F32), tokens.map(() => 0)],
    ['tokenizer.ggml.token_type', listOf(I32), tokens.map(typeOf)],
    ['tokenizer.ggml.bos_token_id', U32, 1],
    ['tokenizer.ggml.eos_token_id', U32, END],
    ['tokenizer.ggml.add_bos_token', BOOL, true],
    ['tokenizer.ggml.add_space_prefix', BOOL, false],
  ];
}

function encode(metadata, tensors) {
  const head = [Buffer.from('GGUF'), u32(3), u64(tensors.length), u64(metadata.length)];
  for (const [key, type, value] of metadata) head.push(text(key), u32(type.code), type.encode(value));
  // Every tensor is a multiple of 32 bytes long, so the offsets stay aligned.
  let offset = 0;
  const data = tensors.map(([name, shape, weight]) => {
    head.push(text(`${name}.weight`), u32(shape.length), ...shape.map(u64), u32(0), u64(offset));
    const length = shape.reduce((product, side) => product * side);
    const weights = Float32Array.from({ length }, (_, index) => weight(Math.floor(index / WIDTH), index % WIDTH));
    offset += weights.byteLength;
    return Buffer.from(weights.buffer);
  });
  const header = Buffer.concat(head);
  return Buffer.concat([header, Buffer.alloc(-header.length & 31), ...data]);
}
