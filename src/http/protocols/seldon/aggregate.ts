import { answersJson, type Distribution } from '../../../core/answers.js';
import { JsonNumber, type JsonObject, type JsonValue } from '../../../core/json/value.js';
import { writeJson } from '../../../core/json/write.js';
import { LIMITS } from '../../../core/limits.js';
import { sum } from '../../../core/probabilities.js';
import { Renderer } from '../../../core/render.js';
import type { FieldPath } from '../../../core/wording.js';
import { type Data, dig, invalidAt, listAt, objectAt, toJson } from '../../rows/json.js';
import { type Meta, metaData, parseBody, payloadOf, readMeta, readTable, tableData } from './message.js';

interface Child {
  readonly message: JsonObject;
  readonly path: FieldPath;
}

type Several<Item> = [Item, ...Item[]];

const MESSAGES = 'seldonMessages';
const CAUTIONS = ['kev_truncated_rows', 'kev_review_rows', 'kev_warnings'];
/** Enough for any probability, and short of a double's noise. */
const MEAN_DIGITS = 12;

/** A combiner: the mean of its children's probabilities, matched by name. Returns the reply's JSON. */
export function aggregateSeldon({ bytes, puid }: { bytes: Uint8Array; puid: string }): string {
  const body = parseBody(bytes);
  // The executor sends a bare list, and SeldonClient wraps it.
  const children = listAt(Array.isArray(body) ? body : dig(body, MESSAGES), [MESSAGES]).map((message, index) => ({
    message: objectAt(message, [MESSAGES, index]),
    path: [MESSAGES, index],
  })) as Child[] as Several<Child>;
  if (children.length === 0) throw invalidAt([MESSAGES], 'is empty; send the replies of at least one child');
  const payload = payloadOf(children[0].message, children[0].path);
  const odd = children.find(({ message, path }) => payloadOf(message, path) !== payload);
  if (odd) throw mismatch(odd.path, 'kind of payload');
  const mean = payload === 'data' ? { data: meanTable(children) } : { jsonData: { answers: meanAnswers(children) } };
  return writeJson(toJson({ meta: metaData(mergedMeta(children, puid)), ...mean }));
}

/** The last child's value wins, but every child's cautions are kept. Metrics are each child's own, and would be counted twice. */
function mergedMeta(children: readonly Child[], puid: string): Meta {
  const metas = children.map(({ message, path }) => readMeta(message, path));
  const merged = (name: 'tags' | 'routing' | 'requestPath') => new Map(metas.flatMap((meta) => [...meta[name]]));
  const tags = merged('tags');
  for (const name of CAUTIONS.filter((each) => tags.has(each))) {
    const items = children.flatMap(({ message, path }) =>
      listAt(dig(message, 'meta', 'tags', name), [...path, 'meta', 'tags', name], []),
    );
    tags.set(name, `[${[...new Set(items.map((item) => writeJson(item)))].join(', ')}]`);
  }
  return {
    puid: metas.findLast((meta) => meta.puid)?.puid ?? puid,
    tags,
    routing: merged('routing'),
    requestPath: merged('requestPath'),
    metrics: [],
  };
}

function meanTable(children: Several<Child>): Data {
  const tables = children.map(({ message, path }) => {
    const at = [...path, 'data'];
    const { items, ...table } = readTable(message.get('data'), at);
    const rows = (items.some(Array.isArray) ? items : [items]).map((row) =>
      listAt(row, at).map((cell) => numberAt(cell, at)),
    );
    return { ...table, rows, path: at };
  });
  const [first] = tables as Several<(typeof tables)[number]>;
  const width = first.names.length || (first.rows[0]?.length ?? 0);
  const aligned = tables.map(({ names, rows, path }) => {
    if (rows.length !== first.rows.length || rows.some((row) => row.length !== width)) throw mismatch(path, 'shape');
    const places = placesOf(first.names, names, path);
    return names.length === 0 ? rows : rows.map((row) => places.map((place) => row[place] as number));
  });
  const means = first.rows.map((_, row) => meanOf(aligned.map((rows) => rows[row] as number[])));
  return tableData(first.encoding, first.names, means);
}

function meanAnswers(children: Several<Child>): JsonObject {
  const renderer = new Renderer();
  const all = children.map(({ message, path }) => {
    const at = [...path, 'jsonData', 'answers'];
    const answers = objectAt(dig(message, 'jsonData', 'answers'), at);
    return {
      questions: Array.from(answers, ([id, answer]) => readAnswer(id, answer, [...at, id], renderer)),
      path: at,
    };
  });
  const first = all[0]?.questions ?? [];
  const ids = first.map(({ id }) => id);
  const aligned = all.map(({ questions, path }) => {
    const own = questions.map(({ id }) => id);
    return placesOf(ids, own, path).map((place, index) => {
      const [wanted, { id, type, keys, probabilities }] = [first[index], questions[place]] as [
        Distribution,
        Distribution,
      ];
      if (type !== wanted.type) throw mismatch([...path, id], 'type');
      return placesOf(wanted.keys, keys, [...path, id]).map((option) => probabilities[option] as number);
    });
  });
  return answersJson(
    first.map((question, index) => ({
      ...question,
      needsReview: children.some(({ message }) => dig(message, 'jsonData', 'answers', question.id, 'review') === true),
      probabilities: meanOf(aligned.map((each) => each[index] as number[])),
    })),
  );
}

function readAnswer(id: string, answer: JsonValue, path: FieldPath, renderer: Renderer): Distribution {
  const type = dig(answer, 'type');
  if (type === 'noul') {
    const yes = probabilityAt(dig(answer, type), [...path, type]);
    return { id, type, keys: ['false', 'true'], options: [], probabilities: [1 - yes, yes] };
  }
  if (type !== 'choice' && type !== 'score') throw invalidAt([...path, 'type'], 'must be "noul", "choice" or "score"');
  const at = [...path, 'probabilities'];
  const given = objectAt(dig(answer, 'probabilities'), at);
  if (given.size === 0 || given.size > LIMITS.options) throw invalidAt(at, `must hold 1 to ${LIMITS.options} options`);
  // A protobuf Struct shuffles keys, and a score depends on their order.
  const keys = [...given.keys()].map((key, level) => (type === 'score' ? String(level) : key));
  const probabilities = keys.map((key) => probabilityAt(given.get(key), [...at, key]));
  return {
    id,
    type,
    keys,
    probabilities,
    options: keys.map((key) => renderer.text(dig(answer, 'legend', key) ?? null)),
  };
}

/** Where each of `wanted` is in `names`, which must be the same names in any order. */
function placesOf(wanted: readonly string[], names: readonly string[], path: FieldPath): number[] {
  if (names.length !== wanted.length) throw mismatch(path, 'names');
  if (wanted.every((name, place) => names[place] === name)) return [...wanted.keys()];
  const places = new Map(names.map((name, place) => [name, place]));
  if (new Set(wanted).size < wanted.length || !wanted.every((name) => places.has(name))) throw mismatch(path, 'names');
  return wanted.map((name) => places.get(name) as number);
}

function meanOf(lists: readonly (readonly number[])[]): number[] {
  return (lists[0] ?? []).map((_, place) =>
    Number(sum(lists.map((list) => (list[place] as number) / lists.length)).toPrecision(MEAN_DIGITS)),
  );
}

function numberAt(value: JsonValue | undefined, path: FieldPath): number {
  if (value instanceof JsonNumber && Number.isFinite(Number(value.text))) return Number(value.text);
  throw invalidAt(path, 'lacks a number; send what /predict gave');
}

function probabilityAt(value: JsonValue | undefined, path: FieldPath): number {
  const probability = numberAt(value, path);
  if (probability >= 0 && probability <= 1) return probability;
  throw invalidAt(path, 'must be a number from 0 to 1');
}

function mismatch(path: FieldPath, what: string): Error {
  return invalidAt(
    path,
    `differs from the first message in its ${what}; combine children that answer the same questions`,
  );
}
