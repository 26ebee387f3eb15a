import { useState } from 'preact/hooks';
import type { JsonObject } from '../../core/json/value.js';
import { writeJson } from '../../core/json/write.js';
import { percent } from '../../core/wording.js';
import { answerTo, type DecisionReply, SCAN, surenessOf } from '../answers.js';
import type { Asked } from '../form.js';
import { Busy, Notice } from '../parts.js';
import { call } from '../server.js';
import { useTask } from '../use-task.js';
import { conclusionOf, ordersOf, type Run } from './orders.js';

/** Of each order. They differ within the first two. */
const NAMES_SHOWN = 6;

/** Asks a pick-one question again with its options in other orders. A winner that changes is not to be trusted. */
export function OrderTest({ question, stateJson }: { question: Asked; stateJson: string }) {
  const [runs, setRuns] = useState<readonly Run[]>([]);
  const task = useTask([]);
  const { name, json, choices } = question;
  const orders = ordersOf(choices);

  async function test(signal: AbortSignal): Promise<void> {
    const criteria = json.get('criteria') as JsonObject;
    setRuns([]);
    for (const order of orders) {
      const reordered = new Map(json).set('criteria', new Map(order.map((each) => [each, criteria.get(each) ?? null])));
      const body = `{"state": ${stateJson}, "questions": ${writeJson(new Map([[name, reordered]]))}}`;
      const answer = answerTo(question, await call<DecisionReply>(`v1/systemone${SCAN}`, body, signal));
      const share = surenessOf(answer);
      const lead = share - Math.max(...answer.shares.toSpliced(answer.top, 1));
      setRuns((done) => [...done, { order, winner: choices[answer.top] as string, share, lead }]);
    }
  }

  return (
    <div class="order-test">
      <div class="line wraps">
        <button type="button" class="quiet" aria-disabled={task.isBusy} onClick={() => task.start(test)}>
          Does the order of the options matter?
        </button>
        <Busy task={task} share={runs.length / orders.length}>
          {runs.length} of {orders.length}
        </Busy>
      </div>
      {task.error && <Notice kind="error">{task.error}</Notice>}
      {runs.length === orders.length && <Outcome runs={runs} />}
    </div>
  );
}

function Outcome({ runs }: { runs: readonly Run[] }) {
  const { isSteady, words } = conclusionOf(runs);
  return (
    <>
      <Notice kind={isSteady ? 'info' : 'warning'}>{words}</Notice>
      <table>
        <thead>
          <tr>
            <th>Order</th>
            <th>Winner</th>
            <th class="share">Chance</th>
          </tr>
        </thead>
        <tbody>
          {runs.map(({ order, winner, share }, at) => (
            <tr key={at}>
              <td>{[...order.slice(0, NAMES_SHOWN), ...(order.length > NAMES_SHOWN ? ['…'] : [])].join(', ')}</td>
              <td>{winner}</td>
              <td class="share">{percent(share)}</td>
            </tr>
          ))}
        </tbody>
      </table>
    </>
  );
}
