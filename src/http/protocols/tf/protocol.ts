import { answersJson } from '../../../core/answers.js';
import type { ServedSet } from '../../../core/named-sets.js';
import { anyWarnings } from '../../../core/warnings.js';
import type { Exchange } from '../../exchange.js';
import { httpError } from '../../failure.js';
import type { Protocol, WholeReply } from '../../protocol.js';
import { ALIVE, answerRows, dataReply, plainError, routesAt, uploadOf } from '../../rows/adapter.js';
import { cutRows } from '../../rows/answers.js';
import { checkVersion, SET_VERSION, setNamed } from '../../rows/sets.js';

const PREDICT = ':predict';
const PATHS = ['/v1/models/:name', '/v1/models/:name/versions/:version'];

/** `verb` is the end of the path's last part, which the router does not split off. */
function modelOf({ service, params: { name = '', version } }: Exchange, verb = ''): ServedSet {
  if (!(version ?? name).endsWith(verb)) {
    throw httpError(404, 'invalid_request', `only ${PREDICT} is served; end the path with it`);
  }
  const bare = (part: string): string => part.slice(0, part.length - verb.length);
  const set = setNamed(service.sets, version === undefined ? bare(name) : name);
  checkVersion(version && bare(version));
  return set;
}

function predict(exchange: Exchange): Promise<WholeReply> {
  const { service, signal } = exchange;
  return answerRows(exchange, {
    protocol: tf.name,
    read: async () => service.decoding.call('readTf', await uploadOf(exchange, modelOf(exchange, PREDICT)), signal),
    write: ({ replyKey }, decisions) =>
      dataReply({
        [replyKey]: decisions.map(({ questions }) => answersJson(questions)),
        truncated_rows: cutRows(decisions),
        warnings: anyWarnings(decisions),
      }),
  });
}

/** TensorFlow Serving's clients read the list, and kserve's reads `ready`. */
function modelStatus(exchange: Exchange): WholeReply {
  const status = { version: SET_VERSION, state: 'AVAILABLE', status: { error_code: 'OK', error_message: '' } };
  return dataReply({ name: modelOf(exchange).name, ready: true, model_version_status: [status] });
}

/** TensorFlow Serving's REST API, which is also KServe's V1. */
export const tf: Protocol = {
  name: 'tf',
  prefixes: ['/v1/models/'],
  rootReply: ALIVE,
  errorReply: plainError,
  routes: [...routesAt('GET', PATHS, modelStatus), ...routesAt('POST', PATHS, predict)],
};
