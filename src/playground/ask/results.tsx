import { useState } from 'preact/hooks';
import { percent } from '../../core/wording.js';
import { type Answer, answerTo, type DecisionReply, FEW_CHOICES, shownOrder } from '../answers.js';
import type { Asked } from '../form.js';
import { Bar, Notice } from '../parts.js';
import { OrderTest } from './order-test.js';

const LIKELIEST_SHOWN = 5;

export interface Decided {
  /** The request, which tells whether these answers are still the form's. */
  readonly body: string;
  readonly stateJson: string;
  readonly questions: readonly Asked[];
  readonly reply: DecisionReply;
}

export function Results({ decided, isStale }: { decided: Decided; isStale: boolean }) {
  const { stateJson, questions, reply, body } = decided;
  return (
    <>
      {isStale && (
        <Notice kind="warning">Out of date: the text or the questions have changed. Press Decide again.</Notice>
      )}
      <div class={isStale ? 'stack stale' : 'stack'} key={body}>
        {/^"(\s|\\[nrt])*"$/.test(stateJson) && (
          <Notice kind="warning">The text is empty, so these answers come from the questions’ wording alone.</Notice>
        )}
        {reply.warnings?.map((warning) => (
          <Notice key={warning} kind="warning">
            Warning: {warning}
          </Notice>
        ))}
        {questions.map((question) => (
          <article key={question.key} class="card answer">
            <AnswerView question={question} answer={answerTo(question, reply)} />
            {question.type === 'choice' && !isStale && <OrderTest question={question} stateJson={stateJson} />}
          </article>
        ))}
      </div>
    </>
  );
}

function AnswerView({ question, answer }: { question: Asked; answer: Answer }) {
  const [showsAll, setShowsAll] = useState(false);
  const { title, type, choices } = question;
  const { shares, top, isTaught, needsReview, passage } = answer;
  const hasMany = type === 'choice' && choices.length > FEW_CHOICES;
  const places = shownOrder(question, answer).slice(0, hasMany && !showsAll ? LIKELIEST_SHOWN : undefined);
  return (
    <>
      <h3 dir="auto">{title}</h3>
      <p class="verdict">
        <bdi class="winner">{choices[top]}</bdi>
        {isTaught && <span class="chip good">taught</span>}
        {needsReview && <span class="chip unsure">a person should check this</span>}
      </p>
      <div class="shares">
        {places.map((at) => (
          <div key={at} class={at === top ? 'top' : undefined}>
            <bdi>{choices[at]}</bdi>
            <Bar share={shares[at] as number} />
            <span class="share">{percent(shares[at] as number)}</span>
          </div>
        ))}
      </div>
      {hasMany && (
        <button type="button" class="quiet" aria-expanded={showsAll} onClick={() => setShowsAll(!showsAll)}>
          {showsAll ? 'Show only the likeliest' : `Show all ${choices.length} options`}
        </button>
      )}
      {passage !== undefined && (
        <figure class="passage">
          <figcaption>The deciding passage</figcaption>
          <blockquote dir="auto">{passage}</blockquote>
        </figure>
      )}
    </>
  );
}
