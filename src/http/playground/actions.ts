import { z } from 'zod';
import { KevError, messageOf } from '../../core/errors.js';
import { DOWNLOADS, LISTS } from '../../core/playground.js';
import { setupSchema } from '../../labelling/labels-file.js';
import type { Exchange } from '../exchange.js';
import { plainReply, type WholeReply } from '../protocol.js';
import { listing } from './results.js';
import type { Sitting } from './sitting.js';
import { UPLOAD } from './uploads.js';

// What a page can ask of its sitting. No request names a path.

/** A page that waits for a change asks again after this long, before any proxy would give up. */
const WAIT_MS = 25_000;

const text = z.string();
const source = z.object({ title: text, source: z.object({ kind: z.enum(['column', 'earlier']), name: text }) });
const change = z.object({
  texts: z.array(z.tuple([text, text])).min(1),
  labels: z.array(z.tuple([text, z.array(text).nullable()])),
  isSkip: z.boolean().optional(),
});

function action<Body>(
  schema: z.ZodType<Body>,
  run: (sitting: Sitting, body: Body, exchange: Exchange) => object | Promise<object | string>,
) {
  return async (sitting: Sitting, exchange: Exchange): Promise<WholeReply> => {
    const json = (await exchange.largeBody(UPLOAD)).toString();
    let body: Body;
    try {
      body = schema.parse(JSON.parse(json));
    } catch (error) {
      const problem =
        error instanceof z.ZodError
          ? `${error.issues[0]?.path.join('.')}: ${error.issues[0]?.message}`
          : messageOf(error);
      throw new KevError('invalid_request', `this is not what the playground sends (${problem}); reload the page`);
    }
    const reply = await run(sitting, body, exchange);
    return typeof reply === 'string' ? { type: 'application/octet-stream', body: reply } : plainReply(reply);
  };
}

const whileWanted = ({ signal, service }: Exchange, ...others: AbortSignal[]) =>
  AbortSignal.any([signal, service.stopping, ...others]);

export const ACTIONS = {
  view: action(z.object({ after: z.number().optional() }), async (sitting, { after }, exchange) => {
    await sitting.changeAfter(after, whileWanted(exchange, AbortSignal.timeout(WAIT_MS)));
    return sitting.view();
  }),
  labels: action(z.object({ changes: z.array(change) }), (sitting, { changes }) => sitting.label(changes)),
  setup: action(setupSchema, (sitting, setup) => sitting.configure(setup)),
  values: action(source, (sitting, { title, source }) => sitting.values(title, source)),
  take: action(source.extend({ meanings: z.array(z.tuple([text, text])) }), (sitting, { title, source, meanings }) =>
    sitting.take(title, source, new Map(meanings)),
  ),
  discard: action(
    z.object({ which: z.union([z.enum(['imported', 'absent']), z.object({ earlier: text })]) }),
    (sitting, { which }) => sitting.discard(which),
  ),
  list: action(z.object({ list: z.enum(LISTS), search: text, count: z.int().min(0) }), (sitting, query) =>
    listing(sitting.work, query),
  ),
  download: action(z.object({ which: z.enum(DOWNLOADS) }), (sitting, { which }, exchange) =>
    sitting.download(which, whileWanted(exchange)),
  ),
  texts: action(z.object({}), (sitting) => sitting.rows.items.map(({ texts }) => texts[0]?.[1])),
};
