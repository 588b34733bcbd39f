// Compressed bytes in text, for the library in the page, the set-up in a link, and an open file.

/** Far above the library, the largest set-up and the largest file. */
const MOST_BYTES = 64 << 20;

/** The text is in the alphabet for addresses. */
export async function pack(blob: Blob): Promise<string> {
  return toBase64(await collect(blob.stream().pipeThrough(new CompressionStream("deflate"))));
}

/** The format has a checksum, so this fails on text that was cut short or changed. */
export function unpack(text: string): Promise<Blob> {
  return collect(fromBase64(text).stream().pipeThrough(new DecompressionStream("deflate")));
}

function fromBase64(text: string): Blob {
  const binary = atob(text.replaceAll("-", "+").replaceAll("_", "/"));
  const bytes = new Uint8Array(binary.length);
  for (let at = 0; at < bytes.length; at++) bytes[at] = binary.charCodeAt(at);
  return new Blob([bytes]);
}

async function toBase64(blob: Blob): Promise<string> {
  const bytes = new Uint8Array(await blob.arrayBuffer());
  const text = btoa(Array.from(bytes, (byte) => String.fromCharCode(byte)).join(""));
  return text.replaceAll("+", "-").replaceAll("/", "_").replaceAll("=", "");
}

async function collect(stream: ReadableStream<Uint8Array<ArrayBuffer>>): Promise<Blob> {
  const reader = stream.getReader();
  const parts = [];
  let size = 0;
  for (let part = await reader.read(); !part.done; part = await reader.read()) {
    size += part.value.length;
    if (size > MOST_BYTES) throw new Error("it is too large");
    parts.push(part.value);
  }
  return new Blob(parts);
}
