// cstructsharp as a side of the oracle `cstruct`.

import { parse, serialize } from "cstructsharp";

// How many bytes a definition may read.
const SIZE = 256;

function plain(value) {
  if (Array.isArray(value)) return value.map(plain);
  if (typeof value === "boolean") return Number(value);
  if (typeof value !== "object" || value === null) return value ?? "null";
  if (value.kind === "enum") return value.value;
  if (value.kind === "pointer") return value.address;
  const members = Object.entries(value.kind === "union" ? value.members : value);
  return Object.fromEntries(members.map(([name, member]) => [name, plain(member)]));
}

export async function read(text) {
  const root = [...text.matchAll(/(?:^|\n)struct (\w+)/g)].at(-1)?.[1];
  if (root === undefined || Buffer.byteLength(text) !== text.length) return undefined;
  const given = Buffer.from(text.match(/^\/\/((?: [0-9a-f]{2})*)\n/)?.[1].replaceAll(" ", "") ?? "", "hex");
  const bytes = Buffer.concat([given], Math.max(SIZE, given.length));
  // As dissect.cstruct does, it starts a new unit where the type of a bit-field changes.
  const options = { root, bitfieldPacking: "Msvc" };
  const parsed = await parse(text, bytes, { ...options, dereferencePointers: false });
  if (!parsed.success) throw new Error(parsed.error.message);
  const written = await serialize(text, parsed.data, options);
  return { value: plain(parsed.data), written: written.success ? Buffer.from(written.data).toString("hex") : null };
}
