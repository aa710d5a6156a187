// Serves one function of a JavaScript module as a side. The arguments are the file and the function.

import { existsSync } from "node:fs";
import { relative } from "node:path";
import { createInterface } from "node:readline";
import { fileURLToPath, pathToFileURL } from "node:url";

const PROTOCOL = 1;
// Answers are held back no longer than this many milliseconds, so that a slow batch is not a hang.
const PATIENCE = 10;

// What the function prints goes to standard error.
const write = process.stdout.write.bind(process.stdout);
process.stdout.write = process.stderr.write.bind(process.stderr);

// JSON, with the numbers that it lacks.
function encode(value) {
  if (Object.is(value, -0)) return "-0.0";
  if (typeof value === "number" || typeof value === "bigint") return String(value);
  if (value === null || typeof value !== "object") return JSON.stringify(value) ?? "null";
  if (typeof value.toJSON === "function" && !Buffer.isBuffer(value)) return encode(value.toJSON());
  if (value[Symbol.iterator] && !(value instanceof Map)) return `[${Array.from(value, encode)}]`;
  const entries = value instanceof Map ? [...value] : Object.entries(value);
  return `{${entries.map(([key, it]) => `${JSON.stringify(String(key))}:${encode(it)}`)}}`;
}

// Integers that a number cannot hold become BigInts.
function decode(line, mark) {
  const tokens = /"[^"\\]*(?:\\.[^"\\]*)*"|NaN|-?Infinity|-?\d[\d.e+-]*/g;
  const isOdd = (it) => /^-?[NI]/.test(it) || (/^-?\d+$/.test(it) && !Number.isSafeInteger(+it));
  const hidden = line.replace(tokens, (token) => (isOdd(token) ? `"${mark}${token}"` : token));
  return JSON.parse(hidden, (_, value) => {
    if (typeof value !== "string" || !value.startsWith(mark)) return value;
    const token = value.slice(mark.length);
    return /\d/.test(token) ? BigInt(token) : Number(token);
  });
}

// A message can quote half of a surrogate pair, which no Rust string holds.
const readable = (text) => Buffer.from(String(text)).toString();

function panic(error) {
  const frames = [...String(error.stack).matchAll(/^\s+at .*?((?:file:\/\/)?\/[^\s()]+):(\d+):\d+\)?$/gm)];
  // A stack overflows anywhere in the cycle.
  if (error instanceof RangeError) frames.sort();
  const [, file, line] = frames[0] ?? [];
  const path = file && relative("", file.startsWith("file:") ? fileURLToPath(file) : file);
  const place = path && !path.includes("[eval") ? `${path}:${line}` : "";
  return encode({ panic: { message: readable(error), place } });
}

// The engine throws these for mistakes in a program. Node's own rejections have a code.
const isMistake = (error) =>
  error instanceof ReferenceError ||
  (error instanceof TypeError && !error.code) ||
  (error instanceof RangeError && error.message.includes("call stack")) ||
  error?.name === "AssertionError";

function failed(error) {
  return isMistake(error) ? panic(error) : encode({ error: readable(error?.message ?? error) });
}

function succeeded(value) {
  try {
    return value === undefined ? '"abstain"' : `{"ok":${encode(value)}}`;
  } catch (error) {
    return panic(error);
  }
}

function answer(side, given) {
  try {
    const value = side(given);
    return typeof value?.then === "function" ? value.then(succeeded, failed) : succeeded(value);
  } catch (error) {
    return failed(error);
  }
}

function giveUp(message) {
  console.error(message);
  process.exit(1);
}

const [file, name] = process.argv.slice(1);
const requests = createInterface({ input: process.stdin })[Symbol.asyncIterator]();
const { mark, input } = JSON.parse((await requests.next()).value);
// Waiting for the pipe, since a function that hangs later would keep the rest from being written.
const send = (lines) =>
  new Promise((done) => write(lines.splice(0).map((line) => `${mark}${line}\n`).join(""), done));

if (!existsSync(file)) giveUp(`there is no file ${file}`);
const exported = await import(pathToFileURL(file)).catch(async (error) => {
  const [, module] = /^Cannot find (?:module|package) '([^./][^']*)'/.exec(error.message) ?? [];
  if (!module) throw error;
  await send([encode({ missing: `Node has no module \`${module}\`` })]);
  process.exit(0);
});
const side = exported[name] ?? exported.default?.[name];
if (typeof side !== "function") giveUp(`${file} exports no function \`${name}\``);
await send([encode({ protocol: PROTOCOL })]);

for await (const request of requests) {
  const lines = [];
  let due = performance.now() + PATIENCE;
  for (const given of input === "typed" ? decode(request, mark) : JSON.parse(request)) {
    const line = answer(side, input === "bytes" ? Buffer.from(given, "hex") : given);
    lines.push(typeof line === "string" ? line : await line);
    if (performance.now() > due) {
      await send(lines);
      due = performance.now() + PATIENCE;
    }
  }
  await send(lines);
}
process.exit(0);
